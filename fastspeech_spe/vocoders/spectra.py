"""Short-time spectra in torch, on the frames of `audio.log_mel`."""

import torch
import torch.nn.functional as F
from torch import Tensor

from fastspeech_spe.config import MEL

SILENT_POWER = 1e-6


def stft(audio: Tensor, size: int = MEL.n_fft, hop: int = MEL.hop) -> Tensor:
    """(..., samples) → complex (..., samples // hop, size // 2 + 1). The ends are zero-padded."""
    frames = F.pad(audio, ((size - hop) // 2,) * 2).unfold(-1, size, hop)
    return torch.fft.rfft(frames * torch.hann_window(size, device=audio.device))


def magnitude(spectrum: Tensor) -> Tensor:
    """Never under that of silence, so that its logarithm and gradient are finite."""
    real, imag = torch.view_as_real(spectrum).square().unbind(-1)
    return (real + imag + SILENT_POWER).sqrt()


def magnitude_to_mel(magnitude: Tensor, filter_bank: Tensor) -> Tensor:
    return (magnitude @ filter_bank.T).clamp(min=MEL.floor).log()


def overlap_add(frames: Tensor, before: int) -> Tensor:
    """(..., frames, n_fft) → (..., frames * hop). Frame i starts at i * hop - before."""
    parts = frames.unflatten(-1, (-1, MEL.hop)).unbind(-2)
    total = F.pad(parts[0], (0, 0, 0, len(parts) - 1))
    for i, part in enumerate(parts[1:], 1):
        total = total + F.pad(part, (0, 0, i, len(parts) - 1 - i))
    return total.flatten(-2).narrow(-1, before, frames.shape[-2] * MEL.hop)
