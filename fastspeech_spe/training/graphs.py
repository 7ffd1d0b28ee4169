"""CUDA graphs. A step is hundreds of kernels, which Python launches slower than they run."""

import gc
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from fastspeech_spe.training.hardware import map_tensors

EAGER_CALLS = 2  # in which libraries choose their kernels, and optimizers make their state


class Graphed:
    """Calls `function`, then records it and only replays it. Shapes must never change.

    Each replay returns the same tensors, filled anew.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.calls = function, 0
        self.graph = torch.cuda.CUDAGraph()

    def __call__(self, argument: Any) -> Any:
        self.calls += 1
        if self.calls <= EAGER_CALLS:
            return self.function(argument)
        if self.calls == EAGER_CALLS + 1:
            gc.collect()  # an earlier graph that was freed while recording would spoil this one
            self.argument = map_tensors(Tensor.clone, argument)
            with torch.cuda.graph(self.graph, capture_error_mode="thread_local"):
                self.result = self.function(self.argument)
        for recorded, new in zip(_tensors(self.argument), _tensors(argument), strict=True):
            recorded.copy_(new)
        self.graph.replay()
        return self.result


def _tensors(value: Any) -> list[Tensor]:
    found: list[Tensor] = []
    map_tensors(found.append, value)
    return found
