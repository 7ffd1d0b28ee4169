"""Choosing the device."""

import os
import shutil
import warnings
from functools import cache

import torch

from fastspeech_spe.errors import UserError

INSTALL = "pytorch.org/get-started names a build that can use it"


def pick_device(name: str = "auto") -> torch.device:
    return choose_device(name)[0]


def choose_device(name: str = "auto") -> tuple[torch.device, str]:
    """The device, and why. "auto" is a CUDA GPU that this torch can run on, else the CPU.

    Under torchrun, each process takes its own GPU.
    """
    own = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    if name == "auto" and not torch.cuda.is_available():
        unseen = f"torch {torch.__version__} cannot use this machine's NVIDIA card; {INSTALL}"
        why = unseen if shutil.which("nvidia-smi") else "there is no CUDA GPU"
        return torch.device("cpu"), f"the CPU, as {why}"
    if name == "auto" and (fault := _fault(own)):
        return torch.device("cpu"), f"the CPU, as {fault}"
    chosen = own if name in ("auto", "cuda") else name
    present = ["cpu", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))]
    present += ["mps"] * torch.backends.mps.is_available()
    if chosen not in present:
        raise UserError(
            f"There is no device '{chosen}' here. Choose from: auto, {', '.join(present)}."
        )
    label = chosen
    if chosen.startswith("cuda"):
        if fault := _fault(chosen):
            raise UserError(f"Cannot use {chosen}: {fault}.")
        label += f" ({torch.cuda.get_device_name(chosen)})"
    return torch.device(chosen), f"{label}, as {'it is there' if name == 'auto' else 'asked'}"


@cache
def _fault(device: str) -> str:
    """Run a kernel: torch sees every card, but each build leaves out the older ones."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the same news, in ten lines
            torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        cause = str(error).partition("\n")[0]
        mend = f"; {INSTALL}" * ("kernel image" in cause)
        return f"torch {torch.__version__} cannot run on {device} ({cause}){mend}"
    return ""
