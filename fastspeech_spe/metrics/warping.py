"""Dynamic time-warping of one log-mel onto another's frames."""

import numpy as np

from fastspeech_spe.errors import UserError

BLOCK = 2**21  # cells of the cost table held at once: the whole table can be gigabytes
MAX_CELLS = 10**9  # two recordings of six minutes; time grows with the product of the lengths


def time_warp(reference: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`other` on the frames of `reference`. Both have shape (bands, frames)."""
    return other[:, matching_frames(reference, other)]


def matching_frames(reference: np.ndarray, other: np.ndarray) -> np.ndarray:
    """For each frame of `reference`, the index of the frame of `other` that falls on it.

    Where several fall on one, the middle one stands for them: their mean would be smoother than
    what was synthesized, and would score better.
    """
    rows, columns = warping_path(reference, other).T
    frames = np.arange(reference.shape[1])
    first, past = np.searchsorted(rows, frames), np.searchsorted(rows, frames, "right")
    return columns[(first + past - 1) // 2]


def warping_path(reference: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The pairs of frames, shape (steps, 2), whose Euclidean distances have the least sum."""
    ours, theirs = np.asarray(reference.T, np.float64), np.asarray(other.T, np.float64)
    if len(ours) * len(theirs) > MAX_CELLS:
        raise UserError(
            f"{len(ours):,} frames against {len(theirs):,} are too many to time-warp: the limit "
            "is about six minutes each. Cut them into sentences, or score them without warping."
        )
    rows = 1 + BLOCK // len(theirs)
    starts = range(0, len(ours), rows)
    tops = [np.r_[0, np.full(len(theirs), np.inf)]]  # the table's row above each block
    for start in starts[:-1]:
        tops.append(_costs(tops[-1], ours[start : start + rows], theirs)[-1].copy())
    path, column = [], len(theirs)
    for start, top in zip(reversed(starts), reversed(tops), strict=True):
        table = _costs(top[: column + 1], ours[start : start + rows], theirs[:column])
        row = len(table) - 1
        while row:
            path.append((start + row - 1, column - 1))
            moves = (row - 1, column - 1), (row - 1, column), (row, column - 1)
            row, column = min(moves, key=table.__getitem__)
    return np.array(path[::-1])


def _costs(top: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The least cost of reaching each pair, below the row `top` and right of a column of inf."""
    distances = ours @ (-2 * theirs.T)
    distances += (ours**2).sum(1)[:, None]
    distances += (theirs**2).sum(1)
    np.sqrt(np.maximum(distances, 0, out=distances), out=distances)
    table = np.full((len(ours) + 1, len(top)), np.inf)
    table[0] = top
    for above, row, distance in zip(table, table[1:], distances, strict=False):
        # A path enters the row at some column, then runs along it: so a running minimum of the
        # entry costs, less the distances before each, gives the whole row at once.
        along = distance.cumsum()
        entry = np.minimum(above[:-1], above[1:]) + distance
        row[1:] = along + np.minimum.accumulate(entry - along)
    return table
