"""A thing to train: the acoustic model, or the vocoder. It owns its step and its optimizers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fastspeech_spe.config import Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.training import distributed
from fastspeech_spe.training.graphs import Graphed
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.optimizer import Optimizer, rate_at

Losses = dict[str, Tensor]


@dataclass
class Validation:
    score: float  # higher is better; it chooses the weights that a run keeps
    scalars: dict[str, float]
    spectrograms: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)
    audio: dict[str, np.ndarray] = field(default_factory=dict)


class Task(ABC):
    name: str  # for the progress bar, the TensorBoard tags and the checkpoint's file name
    batch_setting: str  # the setting to lower when memory runs out
    config: Config
    module: nn.Module  # all that a checkpoint holds
    optimizers: list[Optimizer]
    blocks: list[nn.Module]  # what is compiled. Blocks repeat, so that is far quicker than a model
    steps_per_epoch: float

    @abstractmethod
    def batch(self, step: int) -> tuple[Any, int]:
        """This process's batch, on the device, and the step's real frames over all processes.

        It depends on the seed and `step` alone, so that a run can resume.
        """

    @abstractmethod
    def gradients(self, batch: Any) -> Losses:
        """Forward and backward: set each optimizer's gradient, and return the losses by name."""

    @abstractmethod
    def validate(self) -> Validation:
        """Called in eval mode, without gradients."""

    @abstractmethod
    def save(self, path: Path) -> None:
        """Write the voice or the vocoder, with the present weights."""

    def header(self) -> dict[str, Any]:
        """What a checkpoint must say beside its weights."""
        return {}

    def suited(self, hardware: Hardware) -> Hardware:
        """`hardware`, less what this task cannot use."""
        return hardware

    def use(self, hardware: Hardware) -> None:
        """Take this path from now on."""
        self.hardware, self._compiled = hardware, {}
        if hardware.compiled:
            self._compiled = {b: torch.compile(b.forward, dynamic=False) for b in self.blocks}
        record: Callable = Graphed if hardware.graphed else lambda function: function
        self.backward, self._update = record(self._backward), record(self._descend)

    def step(self, batch: Any, step: int, share: float) -> Losses:
        """`share` is how much of the run is done."""
        # Seeded afresh, so that a resumed run has no random state to restore.
        torch.manual_seed((self.config.seed * 1_000_003 + step) * 1009 + distributed.rank())
        losses = self.backward(batch)
        for optimizer in self.optimizers:
            distributed.average(optimizer.gradient)
        self._update(self.hardware.send(torch.tensor(rate_at(self.config.train, step, share))))
        return losses

    def _backward(self, batch: Any) -> Losses:
        with _replaced_forwards(self._compiled):
            return {name: loss.detach() for name, loss in self.gradients(batch).items()}

    def _descend(self, rate: Tensor) -> None:
        for optimizer in self.optimizers:
            optimizer.update(rate, self.hardware.dtype)


@contextmanager
def _replaced_forwards(forwards: dict[nn.Module, Callable]) -> Iterator[None]:
    """Only within a step: validating has other shapes, and each would be compiled anew."""
    for module, forward in forwards.items():
        module.forward = forward
    try:
        yield
    finally:
        for module in forwards:
            del module.forward


def validation_clips(store: Store, most: int) -> list[Clip]:
    """Evenly spread over the validation split, and so over its speakers."""
    clips = store.split("validation")
    if not clips:
        raise UserError(f"{store.folder} has no validation clips, and training needs some.")
    return clips[:: math.ceil(len(clips) / most)]
