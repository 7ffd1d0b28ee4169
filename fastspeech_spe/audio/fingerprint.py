"""Knowing a recording by its sound, under any name, level, format or silence at its ends.

As in Haitsma and Kalker's audio fingerprints, each bit says whether the difference between two
bands rises or falls from one stretch of time to the next. Here the stretches hold equal shares of
the clip's sound, so that they do not move with its ends.
"""

from collections.abc import Iterable, Sequence

import numpy as np

BANDS = slice(4, 69, 4)  # 17 of the mel's, from 150 Hz to 5 kHz, which codecs keep
STRETCHES = 9
DIGITS = 32  # hexadecimal: 16 × 8 bits
# Bits in which two copies may differ. An MP3 or added hiss changed up to 8, and no two of ARCTIC's
# 1,132 clips, nor two takes of one word, were nearer than 23.
NEAR = 12


def fingerprint(mel: np.ndarray) -> str:
    """Of a (frames, bands) log-mel."""
    bands = mel[:, BANDS].astype(np.float32)
    magnitudes = np.exp(bands - bands.max())
    loudness = magnitudes.sum(1)
    shares = (loudness.cumsum() - loudness / 2) / loudness.sum()
    centres = (np.arange(STRETCHES)[:, None] + 0.5) / STRETCHES
    weights = np.maximum(1 - STRETCHES * np.abs(shares - centres), 0) * loudness
    spectra = weights @ np.log(magnitudes + 0.003) / (weights.sum(1, keepdims=True) + 1e-9)
    return np.packbits(np.diff(np.diff(spectra, axis=0), axis=1) > 0).tobytes().hex()


def among(fingerprints: Sequence[str], known: Iterable[str]) -> list[bool]:
    """Whether each is of a recording in `known`, whose entries of other lengths are left aside."""
    exact = {text for text in known if len(text) == DIGITS}
    halves = _words("".join(exact)).reshape(-1, 2).T.copy()

    def is_near(text: str) -> bool:
        first, second = np.bitwise_count(halves ^ _words(text)[:, None])
        return bool((first + second <= NEAR).any())

    return [text in exact or is_near(text) for text in fingerprints]


def _words(text: str) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(text), np.uint64)
