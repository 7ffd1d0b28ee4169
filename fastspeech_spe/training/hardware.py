"""How a step runs on this machine: its precision, its kernels, and what is compiled."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import torch
from torch import Tensor

from fastspeech_spe.config import TrainConfig
from fastspeech_spe.devices import pick_device
from fastspeech_spe.training.length import Length

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
COMPILE_FROM = Length(10_000, 300)  # a shorter run would not repay the wait


@dataclass(frozen=True)
class Hardware:
    """The defaults are the plain path, by which `trial` checks each of the others."""

    device: torch.device
    dtype: torch.dtype = torch.float32  # of matrix products; the weights stay fp32
    fused: bool = False  # FlashAttention over the packed rows
    compiled: bool = False
    graphed: bool = False  # a step's kernels are recorded once, and replayed as a CUDA graph

    @staticmethod
    def choose(config: TrainConfig, length: Length | None = None) -> "Hardware":
        """The fastest path that this machine should have. A resumed run decides alike."""
        device = pick_device(config.device)
        dtype = DTYPES.get(config.precision) or _fastest_dtype(device)
        on_gpu = device.type == "cuda"
        ampere = on_gpu and torch.cuda.get_device_capability(device)[0] >= 8
        # PyTorch's builds for Windows leave FlashAttention out.
        flash = ampere and torch.backends.cuda.is_flash_attention_available()
        repays = config.compile == "auto" and ampere and length and length.reaches(COMPILE_FROM)
        compiled = config.compile == "always" or bool(repays)
        return Hardware(device, dtype, flash and dtype != torch.float32, compiled, on_gpu)

    def __str__(self) -> str:
        on_gpu = self.device.type == "cuda"
        parts = {
            torch.cuda.get_device_name(self.device) if on_gpu else self.device.type: True,
            str(self.dtype).removeprefix("torch."): True,
            f"threads: {torch.get_num_threads()}": self.device.type == "cpu",
            "fused attention": self.fused,
            "compiled": self.compiled,
            "CUDA graph": self.graphed,
        }
        return ", ".join(part for part, used in parts.items() if used)

    def autocast(self) -> torch.autocast:
        mixed = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype, mixed, cache_enabled=False)

    def has_room(self, size: int) -> bool:
        """Whether so many bytes of corpus should live on a GPU, beside the model."""
        return self.device.type == "cuda" and size < torch.cuda.mem_get_info(self.device)[0] / 4

    def synchronize(self) -> None:
        """Wait for the device, so that a clock tells the truth."""
        torch.get_device_module(self.device).synchronize()

    def send(self, value: Any) -> Any:
        """Copy the tensors in a batch to the device, without waiting for it."""

        def send(tensor: Tensor) -> Tensor:
            pinned = self.device.type == "cuda" and tensor.is_cpu
            return (tensor.pin_memory() if pinned else tensor).to(self.device, non_blocking=pinned)

        return value if self.device.type == "cpu" else map_tensors(send, value)


def map_tensors(function: Callable[[Tensor], Any], value: Any) -> Any:
    """A copy of nested dataclasses, with `function` applied to each tensor."""
    if is_dataclass(value) and not isinstance(value, type):
        mapped = {f.name: map_tensors(function, getattr(value, f.name)) for f in fields(value)}
        return replace(value, **mapped)
    return function(value) if isinstance(value, Tensor) else value


def _fastest_dtype(device: torch.device) -> torch.dtype:
    if device.type == "cuda":
        generation = torch.cuda.get_device_capability(device)[0]
        return DTYPES["bf16" if generation >= 8 else "fp16" if generation == 7 else "fp32"]
    # Without these instructions bf16 is emulated, and slower than fp32.
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
