"""What each phone sounds like: at first in any voice, and then in the reader's.

As in the aligner, a state is one Gaussian, and leans on a broader one as far as its frames are few.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from fastspeech_spe.alignment.aligner import MEAN_PRIOR, SIZE
from fastspeech_spe.files import bundled
from fastspeech_spe.phones import nearest

SEED = "data/weights/phone-models.npz"  # written by data/make_phone_models.py
TRANSFORM_PRIOR, COVARIANCE_PRIOR, SPREAD_PRIOR = 200, 1000, 250  # in frames
PAIRS = np.triu_indices(SIZE)


@dataclass(frozen=True)
class Examples:
    """Frames whose states are known, in the order of their times."""

    times: np.ndarray
    features: np.ndarray
    states: np.ndarray  # 3 * unit + position; unit 0 is silence
    contexts: np.ndarray  # the unit before a first state, or after a last one

    def where(self, keep: np.ndarray) -> "Examples":
        return Examples(*(own[keep] for own in vars(self).values()))

    @staticmethod
    def join(parts: Sequence["Examples"]) -> "Examples":
        return Examples(*map(np.concatenate, zip(*(vars(p).values() for p in parts), strict=True)))


def sums(x: np.ndarray, groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """How many rows each group has, shape (count, 1), and their sum."""
    totals = np.stack([np.bincount(groups, column, count) for column in x.T], axis=1)
    return np.bincount(groups, minlength=count)[:, None], totals


def whitening(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return (vectors / np.sqrt(values) @ vectors.T).astype(np.float32)


def spreads(apart: np.ndarray, states: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each state's covariance, from the rows of `apart` that are its own and from `prior`."""
    own = (apart[states == state] for state in range(len(prior)))
    pairs = zip(own, SPREAD_PRIOR * prior, strict=True)
    return np.stack([(x.T @ x + before) / (len(x) + SPREAD_PRIOR) for x, before in pairs])


@cache
def _seed() -> dict[str, np.ndarray]:
    with np.load(bundled(SEED)) as seed:
        return dict(seed)


def known_units() -> list[str]:
    """Those that the first models have, besides silence."""
    return _seed()["units"][1:].tolist()


class PhoneModels:
    """For `units`, of which the first is silence. `examples` adapt them to a reader."""

    def __init__(self, units: Sequence[str], examples: Examples | None = None) -> None:
        seed, known = _seed(), known_units()
        like = [0, *(1 + known.index(nearest(unit, known)) for unit in units[1:])]
        rows = (3 * np.array(like)[:, None] + np.arange(3)).ravel()
        means, spread = seed["means"][rows], seed["spreads"][rows].astype(float)
        self.units, self._examples, self._whiten = units, examples, whitening(seed["covariance"])
        if examples:
            count, totals = sums(examples.features, examples.states, len(means))
            means = _transformed(means, count, totals)
            means = (totals + MEAN_PRIOR * means) / (count + MEAN_PRIOR)
            apart = examples.features - means[examples.states].astype(np.float32)
            scatter = apart.T @ apart + COVARIANCE_PRIOR * seed["covariance"]
            self._whiten = whitening(scatter / (len(apart) + COVARIANCE_PRIOR))
            self._apart = apart @ self._whiten
            spread = spreads(self._apart, examples.states, (spread + np.eye(SIZE)) / 2)
            keys = examples.states * len(units) + examples.contexts
            self._keys, self._groups = np.unique(keys, return_inverse=True)
            self._count, self._totals = sums(self._apart, self._groups, len(self._keys))
        self._means = (means @ self._whiten).astype(np.float32)
        self._precisions = np.linalg.inv(spread).astype(np.float32)
        # A state's log density is linear in a frame's features and in their products.
        self._linear = np.einsum("sij,sj->is", self._precisions, self._means)
        self._quadratic = (self._precisions * (np.eye(SIZE) / 2 - 1))[:, *PAIRS].T.astype("f4")
        sizes = np.einsum("is,si->s", self._linear, self._means) + np.linalg.slogdet(spread)[1]
        self._bias = (-sizes / 2).astype(np.float32)

    def residuals(self, features: np.ndarray, states: np.ndarray) -> np.ndarray:
        """How frames differ from their states, in standard deviations."""
        return features @ self._whiten - self._means[states]

    def scores(self, features: np.ndarray) -> np.ndarray:
        """Log densities, shape (frames, states)."""
        x = np.ascontiguousarray((features @ self._whiten).T)
        return (x[PAIRS[0]] * x[PAIRS[1]]).T @ self._quadratic + x.T @ self._linear + self._bias

    def gains_in_context(self, features: np.ndarray, start: int, keys: np.ndarray) -> np.ndarray:
        """What to add to `scores`, shape (frames, keys). A key is `state * len(units) + context`.

        The frames, which begin at `start`, are left out of what was learnt: a rare context would
        fit whatever it had been shown.
        """
        if not self._examples:
            return np.zeros((len(features), len(keys)), np.float32)
        own = slice(*np.searchsorted(self._examples.times, (start, start + len(features))))
        count, totals = sums(self._apart[own], self._groups[own], len(self._keys))
        at = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        shifts = (self._totals[at] - totals[at]) / (self._count[at] - count[at] + MEAN_PRIOR)
        shifts = (shifts * (self._keys[at] == keys)[:, None]).astype(np.float32)
        states = keys // len(self.units)
        pulls = np.einsum("kij,kj->ki", self._precisions[states], shifts)
        offsets = np.einsum("ki,ki->k", pulls, self._means[states] + shifts / 2)
        return features @ (self._whiten @ pulls.T) - offsets


def _transformed(means: np.ndarray, count: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """By the one affine map that brings them nearest to the frames (MLLR), so unheard ones move."""
    inputs = np.hstack([means / means.std(axis=0), np.full((len(means), 1), 10)])
    moments = inputs.T @ (count * inputs) + TRANSFORM_PRIOR * np.eye(SIZE + 1)
    return means + inputs @ np.linalg.solve(moments, inputs.T @ (totals - count * means))
