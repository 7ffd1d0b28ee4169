"""How much fine detail an image holds, beside the true one. A log-mel is such an image."""

import numpy as np

LEVELS = 3


def power_ratios(reference: np.ndarray, other: np.ndarray, levels: int = LEVELS) -> np.ndarray:
    """The power of `other`'s Haar detail bands over `reference`'s, by level, the finest first.

    1 is ideal, and less is smoother than the truth. Axes after the second are colour channels.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return _detail_powers(other, levels) / _detail_powers(reference, levels)


def wdpr(reference: np.ndarray, other: np.ndarray, levels: int = LEVELS) -> np.ndarray:
    """The SPE paper's wavelet decomposition power ratio by level, the finest first; 0 is ideal."""
    return np.abs(1 - power_ratios(reference, other, levels))


def _detail_powers(image: np.ndarray, levels: int = LEVELS) -> np.ndarray:
    """The sum of squares of each level's three detail bands. An odd side repeats its last line."""
    coarse, powers = np.asarray(image, np.float64), []
    for _ in range(levels):
        even = [(0, size % 2 * (axis < 2)) for axis, size in enumerate(coarse.shape)]
        coarse = np.pad(coarse, even, "edge")
        corners = np.stack([coarse[row::2, column::2] for row in (0, 1) for column in (0, 1)])
        mean = corners.mean(0)
        # The transform is orthonormal, so the details hold all but each 2 × 2 block's mean.
        powers.append(np.square(corners - mean).sum())
        coarse = 2 * mean
    return np.array(powers)
