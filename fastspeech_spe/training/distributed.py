"""The processes that train together under torchrun. Alone, a process is rank 0 of 1."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor, nn


def world_size() -> int:
    return dist.get_world_size() if dist.is_available() and dist.is_initialized() else 1


def rank() -> int:
    return dist.get_rank() if world_size() > 1 else 0


def is_main() -> bool:
    """The main process prepares, validates and writes; the others only compute gradients."""
    return rank() == 0


@contextmanager
def process_group(device: torch.device) -> Iterator[None]:
    if device.type == "cuda":
        torch.cuda.set_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or world_size() > 1:
        yield
        return
    # The long timeout is for the others' wait while the main process downloads and prepares.
    backend = "cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo"
    dist.init_process_group(backend, timeout=timedelta(hours=3))
    try:
        yield
        dist.barrier()  # a process that exits while gloo still holds its last tensor may abort
    finally:
        dist.destroy_process_group()


def all_max(*values: float) -> list[float]:
    """The largest of each value over all processes. It goes by the CPU, so no GPU is waited for."""
    if world_size() == 1:
        return list(values)
    shared = torch.tensor(values, dtype=torch.float64)
    dist.all_reduce(shared, dist.ReduceOp.MAX)
    return shared.tolist()


def barrier() -> None:
    all_max(0)


def average(values: Tensor) -> None:
    if world_size() > 1:
        dist.all_reduce(values.div_(world_size()))


def broadcast(module: nn.Module) -> None:
    if world_size() > 1:
        for weight in module.parameters():
            dist.broadcast(weight.data, 0)
