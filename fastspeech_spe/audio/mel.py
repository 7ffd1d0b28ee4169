"""HiFi-GAN's log-mel: librosa's filter bank over numpy's FFT, twice as fast as librosa's STFT."""

from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastspeech_spe.config import MEL
from fastspeech_spe.files import bundled

BLOCK = 128  # frames transformed at a time, so that they stay in the processor's cache
GROUP = 8  # bands
KEPT_BANKS = "data/weights/filter-banks.npz"  # written by data/make_filter_banks.py


def make_filter_bank(bands: int, n_fft: int) -> np.ndarray:
    from librosa.filters import mel

    bank = mel(
        sr=MEL.sample_rate,
        n_fft=n_fft,
        n_mels=bands,
        fmin=MEL.fmin,
        fmax=MEL.fmax,
        dtype=np.float64,
    )
    return np.abs(bank).astype(np.float32)  # no -0: a corpus's fingerprint covers these bytes


def bank_name(bands: int, n_fft: int) -> str:
    return f"{MEL.sample_rate}-{MEL.fmin:g}-{MEL.fmax:g}-{bands}-{n_fft}"


@cache
def filter_bank(bands: int = MEL.bands, n_fft: int = MEL.n_fft) -> np.ndarray:
    """Slaney's triangles of equal area, shape (bands, n_fft // 2 + 1).

    The ones that we use are kept: importing librosa takes longer than an hour of mels, and an ONNX
    voice speaks without it.
    """
    with np.load(bundled(KEPT_BANKS)) as kept:
        name = bank_name(bands, n_fft)
        return kept[name] if name in kept else make_filter_bank(bands, n_fft)


@cache
def hann(length: int = MEL.n_fft) -> np.ndarray:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def windows(audio: np.ndarray, length: int = MEL.n_fft) -> np.ndarray:
    """A view of shape (len // hop, length). Row i is centred on sample (i + 1/2) * hop."""
    if len(audio) < MEL.hop:
        return np.zeros((0, length), np.float32)
    padded = np.pad(np.asarray(audio, np.float32), (length - MEL.hop) // 2, mode="reflect")
    return sliding_window_view(padded, length)[:: MEL.hop]


def stream_windows(blocks: Iterable[np.ndarray], length: int = MEL.n_fft) -> Iterator[np.ndarray]:
    """The rows of `windows`, for audio that comes in blocks of any lengths."""
    margin = -(-(length - MEL.hop) // (2 * MEL.hop))  # rows at each end that hold padding
    held, done = np.zeros(0, np.float32), 0  # `done` rows of `held` were given already
    for block in blocks:
        held = np.concatenate([held, block], dtype=np.float32)
        ready = len(held) // MEL.hop - margin
        if ready > margin:
            yield windows(held, length)[done:ready]
            held, done = held[(ready - margin) * MEL.hop :], margin
    yield windows(held, length)[done:]


def linear_mel(frames: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """Rows of `windows` → magnitudes of shape (bands, frames)."""
    mel = np.empty((len(bank), len(frames)), np.float32)
    # Scaling up here and down in the FFT keeps numpy in float32, which is six times faster.
    window = hann(frames.shape[1]) * frames.shape[1]
    groups = list(_groups(bank))
    for start in range(0, len(frames), BLOCK):
        rows = slice(start, start + BLOCK)
        spectra = np.abs(np.fft.rfft(frames[rows] * window, norm="forward")).T
        for bands, bins in groups:
            mel[bands, rows] = bank[bands, bins] @ spectra[bins]
    return mel


def _groups(bank: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """A few bands, and the bins that they cover. A product of the whole bank is mostly zeros, and
    large enough to wake BLAS's threads, which then spin on the cores that a voice needs."""
    for first in range(0, len(bank), GROUP):
        covered = bank[first : first + GROUP].max(0) > 0
        past = len(covered) - covered[::-1].argmax()
        yield slice(first, first + GROUP), slice(covered.argmax(), past)


def compress(mel: np.ndarray) -> np.ndarray:
    """Magnitudes → the log-mel, in place."""
    return np.log(np.maximum(mel, np.float32(MEL.floor), out=mel), out=mel)


def log_mel(
    audio: np.ndarray,
    bands: int = MEL.bands,
    n_fft: int = MEL.n_fft,
    *,
    bank: np.ndarray | None = None,
) -> np.ndarray:
    """Shape (bands, len // hop), float32. The defaults are the mel that voices are trained on.

    `bank`, such as a voice's or a prepared corpus's, takes the place of `bands` and `n_fft`.
    """
    bank = filter_bank(bands, n_fft) if bank is None else bank
    return compress(linear_mel(windows(audio, 2 * (bank.shape[1] - 1)), bank))


def stream_log_mel(
    blocks: Iterable[np.ndarray], bank: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """Pieces that, joined along their frames, are the `log_mel` of the joined blocks."""
    bank = filter_bank() if bank is None else bank
    for frames in stream_windows(blocks, 2 * (bank.shape[1] - 1)):
        yield compress(linear_mel(frames, bank))
