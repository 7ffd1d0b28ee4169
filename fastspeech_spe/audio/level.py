"""Loudness: the peak, each frame's energy, and where the sound starts and ends."""

import numpy as np

from fastspeech_spe.audio.mel import hann, windows
from fastspeech_spe.config import MEL

PEAK = 0.95
SILENCE_DB = -100.0
MARGIN = 3  # frames of silence left at each end: 35 ms, and the part of a frame before the sound


def peak_normalize(audio: np.ndarray) -> np.ndarray:
    peak = np.abs(audio).max(initial=0)
    return (audio / peak * PEAK if peak else audio).astype(np.float32)


def soft_clip(audio: np.ndarray, knee: float = 0.9, ceiling: float = 0.99) -> np.ndarray:
    """Round off what rises above `knee`, so that it stays below `ceiling`."""
    inside, room = np.clip(audio, -knee, knee), ceiling - knee
    return inside + room * np.tanh((audio - inside) / room)


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(np.maximum(power, 10 ** (SILENCE_DB / 10)))


def frame_energy(audio: np.ndarray) -> np.ndarray:
    """Mean power under each mel frame's window, in dB; a full-scale sine gives -3."""
    weights = hann() ** 2
    return _decibels(np.einsum("ij,j->i", windows(np.square(audio)), weights / weights.sum()))


def sound_span(audio: np.ndarray, top_db: float = 40) -> slice:
    """The samples to keep, a whole number of frames: all but the silence at the two ends."""
    frames = len(audio) // MEL.hop
    if not frames:
        return slice(0, 0)
    # The variance within 3 ms, not the power, so that a DC offset or rumble counts as silence.
    level = _decibels(audio[: frames * MEL.hop].reshape(frames, 4, -1).var(axis=2).mean(axis=1))
    top = level.max()
    # Hiss is silence too. The cap spares soft speech in a clip that has no pause to measure.
    hiss = np.percentile(level[level >= min(top, SILENCE_DB + 1)], 5)
    audible = level > np.clip(hiss + 6, top - top_db, top - 25)
    # Soft sound must last three frames, which a click of the lips does not.
    lasting = np.convolve(np.convolve(audible, np.ones(3)) == 3, np.ones(3))[2:-2] > 0
    loud = np.flatnonzero(lasting | (level > top - 25))
    # A click or a breath that stands a quarter of a second clear of the speech is not its edge.
    bursts = np.split(loud, np.flatnonzero(np.diff(loud) > 0.25 / MEL.frame_seconds) + 1)
    spoken = [b for b in bursts if len(b) > 4 and level[b].max() > top - 25] or bursts
    first, last = max(0, spoken[0][0] - MARGIN), min(frames, spoken[-1][-1] + 1 + MARGIN)
    return slice(int(first) * MEL.hop, int(last) * MEL.hop)
