"""A log-mel from a file: a `.npy` array, or audio."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from tokenize import TokenError

import numpy as np

from fastspeech_spe.audio.io import stream_audio
from fastspeech_spe.audio.level import PEAK
from fastspeech_spe.audio.mel import compress, filter_bank, linear_mel, stream_windows
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError

FRAME_BYTES = 4 * MEL.bands
BLOCK = 1 << 15  # frames, or six minutes: a longer recording's mel waits in a temporary file
PLAUSIBLE = (-1000, 80)  # above this, the magnitude overflows a float32


@dataclass(frozen=True)
class LongMel:
    """A (bands, frames) log-mel that stays on disk. `mel[:, a:b]` reads those frames."""

    shape: tuple[int, int]
    _read: Callable[[int, int], np.ndarray]

    def __getitem__(self, index: tuple[slice, slice]) -> np.ndarray:
        start, stop, step = index[1].indices(self.shape[1])
        return self._read(start, max(start, stop))[index[0], ::step]


def read_mel(path: Path) -> np.ndarray:
    """The (bands, frames) log-mel in a `.npy` file, or that of an audio file at a peak of 0.95."""
    with open_mel(path) as mel:
        return mel[:, :]


@contextmanager
def open_mel(path: Path) -> Iterator[LongMel]:
    """As `read_mel`, in memory that does not grow with the length."""
    with SpooledTemporaryFile(BLOCK * FRAME_BYTES) as spool:
        mel = _of_array(path) if path.suffix.lower() == ".npy" else _of_audio(path, spool)
        if not mel.shape[1]:
            raise UserError(f"{path} is too short: it has no whole frame.")
        yield mel


def _of_audio(path: Path, spool: SpooledTemporaryFile) -> LongMel:
    peak = 0.0

    def measured() -> Iterator[np.ndarray]:
        nonlocal peak
        for block in stream_audio(path):
            peak = max(peak, float(np.abs(block).max(initial=0)))
            yield block

    def read(start: int, stop: int) -> np.ndarray:
        spool.seek(start * FRAME_BYTES)
        rows = np.frombuffer(spool.read((stop - start) * FRAME_BYTES), np.float32)
        gain = PEAK / peak if peak > 1e-30 else 1
        return compress(np.multiply(rows.reshape(-1, MEL.bands).T, gain, order="C"))

    # Magnitudes are kept, since the gain is known only at the end.
    for frames in stream_windows(measured()):
        spool.write(linear_mel(frames, filter_bank()).tobytes("F"))
    return LongMel((MEL.bands, spool.tell() // FRAME_BYTES), read)


def _of_array(path: Path) -> LongMel:
    def read(start: int, stop: int) -> np.ndarray:
        # Mapped anew, or the pages that were read would stay in memory.
        part = _map(path)[:, start:stop]
        return np.array(part, np.float32 if part.itemsize <= 4 else np.float64)

    frames = _map(path).shape[1]
    for start in range(0, frames, BLOCK):
        part = read(start, start + BLOCK)
        if not np.isfinite(part).all():
            raise UserError(f"{path} holds values that are not numbers (NaN or infinity).")
        for value in (part.min(), part.max()):
            if not PLAUSIBLE[0] <= value <= PLAUSIBLE[1]:
                raise UserError(f"{path} holds {value:.3g}. A log-mel lies about from -12 to 2.")
    return LongMel((MEL.bands, frames), read)


def _map(path: Path) -> np.ndarray:
    try:
        mel = np.lib.format.open_memmap(path, "r")  # never unpickles
    except (ValueError, TypeError, SyntaxError, TokenError, OverflowError) as error:
        raise UserError(
            f"{path} is damaged, or is not a .npy array of numbers ({error})."
        ) from None
    mel = mel[0] if mel.ndim == 3 and len(mel) == 1 else mel  # a batch of one
    if mel.ndim != 2 or MEL.bands not in mel.shape or mel.dtype.kind != "f":
        raise UserError(
            f"{path} holds {mel.dtype} values of shape {mel.shape}. "
            f"A log-mel is floats of shape ({MEL.bands}, frames)."
        )
    return mel if len(mel) == MEL.bands else mel.T
