"""A log-mel from a file: a `.npy` array, or audio."""

from pathlib import Path

import numpy as np

from fastspeech_spe.audio.io import read_audio
from fastspeech_spe.audio.level import peak_normalize
from fastspeech_spe.audio.mel import log_mel
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError


def read_mel(path: Path) -> np.ndarray:
    """The (bands, frames) log-mel in a `.npy` file, or that of an audio file at a peak of 0.95."""
    if path.suffix.lower() == ".npy":
        mel = _read_array(path)
    else:
        mel = log_mel(peak_normalize(read_audio(path)))
    if not mel.size:
        raise UserError(f"{path} is too short to score: it has no whole frame.")
    return mel


def _read_array(path: Path) -> np.ndarray:
    try:
        mel = np.lib.format.open_memmap(path, "r")  # never unpickles
    except ValueError as error:
        raise UserError(f"{path} is not a .npy array of numbers ({error}).") from None
    mel = mel[0] if mel.ndim == 3 and len(mel) == 1 else mel  # a batch of one
    if mel.ndim != 2 or MEL.bands not in mel.shape or mel.dtype.kind != "f":
        raise UserError(
            f"{path} holds {mel.dtype} values of shape {mel.shape}. "
            f"A log-mel is floats of shape ({MEL.bands}, frames)."
        )
    if not np.isfinite(mel).all():
        raise UserError(f"{path} holds values that are not numbers (NaN or infinity).")
    return np.array(mel if len(mel) == MEL.bands else mel.T)
