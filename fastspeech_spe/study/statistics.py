"""Paired differences with 95% intervals, on plain arrays. docs/comparing.md gives the method."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import stdtrit

ALPHA = 0.05
LEAST_P = 1e-30
BETTER, WORSE, SAME, UNKNOWN = "better", "worse", "not distinguishable", "cannot tell"


@dataclass(frozen=True)
class Difference:
    mean: float
    low: float = math.nan  # the interval and p are NaN where the data cannot give them
    high: float = math.nan
    p: float = math.nan


def paired_difference(arm: ArrayLike, baseline: ArrayLike) -> Difference:
    """`arm` minus `baseline`, both of shape (seeds, utterances), or for a paired t-test (pairs,).

    Seeds and utterances are crossed random effects: the interval is about what other seeds would
    give on other utterances. It needs two of each.
    """
    if np.shape(arm) != np.shape(baseline) or np.ndim(arm) not in (1, 2):
        raise ValueError(f"Cannot pair scores of shapes {np.shape(arm)} and {np.shape(baseline)}.")
    with np.errstate(invalid="ignore"):
        differences = np.asarray(arm, float) - np.asarray(baseline, float)
        mean = float(differences.mean())
    if min(differences.shape) < 2 or not math.isfinite(mean):
        return Difference(mean)
    margin = _margins(differences)
    low, high = mean - margin(ALPHA), mean + margin(ALPHA)
    if abs(mean) <= margin(1):  # no difference at all
        return Difference(mean, low, high, 1.0)
    if abs(mean) >= margin(LEAST_P):
        return Difference(mean, low, high, LEAST_P)
    # p is the level at which the interval would end at zero.
    log_p = brentq(lambda log_p: margin(math.exp(log_p)) - abs(mean), math.log(LEAST_P), 0)
    return Difference(mean, low, high, math.exp(log_p))


def _margins(table: np.ndarray) -> Callable[[float], float]:
    """The half-width of the grand mean's interval, as a function of the level.

    By Banerjee's rule, each mean square of a two-way analysis of variance is weighted by its own
    Student's t. Satterthwaite's pooled t errs up to 8% of the time at three seeds.
    """
    if table.ndim == 1:
        squares, freedoms = [table.var(ddof=1), 0, 0], [len(table) - 1, 1, 1]
    else:
        seeds, utterances = table.shape
        by_seed, by_utterance = table.mean(1, keepdims=True), table.mean(0, keepdims=True)
        freedoms = [utterances - 1, seeds - 1, (seeds - 1) * (utterances - 1)]
        squares = [
            seeds * by_utterance.var(ddof=1),
            utterances * by_seed.var(ddof=1),
            ((table - by_seed - by_utterance + table.mean()) ** 2).sum() / freedoms[2],
        ]

    def margin(alpha: float) -> float:
        utterance, seed, residual = stdtrit(freedoms, alpha / 2) ** 2 * squares
        return math.sqrt((utterance + max(seed - residual, 0)) / table.size)

    return margin


def holm(p_values: Sequence[float]) -> list[float]:
    """The p-values corrected for their number, in the same order. A NaN stays, and counts."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)
    corrected = np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(corrected, 1).tolist()


def verdict(mean: float, p: float, higher_is_better: bool = True) -> str:
    """A difference in plain words. `p` is its own p-value, or that value after `holm`."""
    if math.isnan(p):
        return UNKNOWN
    if p >= ALPHA:
        return SAME
    return BETTER if (mean > 0) == higher_is_better else WORSE
