"""Forced alignment by a hidden Markov model that is trained on the corpus itself.

Each state is a Gaussian over cepstra. Its mean is drawn towards that of a broader group, as far as
its own frames are few: state in context, state, unit, class of sound. So one recipe serves a
single clip and a day of speech.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from unidecode import unidecode

from fastspeech_spe import phones
from fastspeech_spe.alignment.chain import SILENCE, STATES, Chain, durations_from_starts
from fastspeech_spe.alignment.hmm import occupancy
from fastspeech_spe.audio import log_mel
from fastspeech_spe.progress import progress_bar

BANDS, WINDOW, CEPSTRA = 32, 512, 13  # half the mel's window keeps edges sharp
SIZE = 3 * CEPSTRA
# Neighbouring frames tell much the same, so each counts for a share of an independent one.
FRAME_WEIGHT = 0.12
ROUNDS, WHITEN_AT, CONTEXT_AT = 11, 3, 8
MEAN_PRIOR, VARIANCE_PRIOR = 20, 50  # in frames
ADAPTATIONS, MAP_PRIOR = 3, 200  # rounds and frames, in `align_to_example`
# Where training starts. For each class of sound: its loudness and its lean to low frequencies, in
# standard deviations, and the letters that a romanised character of that class begins with.
CLASSES = {
    "silence": (-2.0, -0.3, ""),
    "vowel": (0.7, 0.2, "aeiou"),
    "sonorant": (0.2, 0.7, "lmnrwy"),
    "sibilant": (0.0, -1.7, "cjsxz"),
    "obstruent": (-0.9, -0.3, "bdfghkpqtv"),
    "unknown": (0.0, 0.0, ""),
}


def features(audio: np.ndarray) -> np.ndarray:
    """Shape (frames, SIZE): cepstra less the clip's mean, their slope, and its slope."""
    # The floor makes digital silence look like any quiet room.
    found = cepstra(np.maximum(log_mel(audio, BANDS, WINDOW).T, -9))
    return with_slopes(found - found.mean(axis=0))


def cepstra(bands: np.ndarray) -> np.ndarray:
    """Shape (frames, BANDS) → (frames, CEPSTRA)."""
    return bands @ np.cos(np.outer(np.arange(BANDS) + 0.5, np.arange(CEPSTRA)) * np.pi / BANDS)


def with_slopes(x: np.ndarray) -> np.ndarray:
    parts = [x]
    for _ in range(2):
        wide = parts[-1][np.clip(np.arange(-2, len(x) + 2), 0, len(x) - 1)]
        parts.append(wide[3:-1] - wide[1:-3] + 2 * (wide[4:] - wide[:-4]))
    return np.hstack(parts, dtype=np.float32)


@dataclass(frozen=True)
class Alignment:
    durations: np.ndarray  # frames, for each token
    misfit: float  # how much likelier a frame is, in nats, if it may be any sound at all


def sound_class(unit: str, is_phone: bool) -> str:
    """A key of CLASSES. A phone's follows from its features, a character's from its spelling."""
    if unit == SILENCE.unit:
        return "silence"
    if is_phone:
        found = phones.features(unit)
        marks = {"vowel": "syllabic", "sonorant": "sonorant", "sibilant": "sibilant"}
        return next((name for name in marks if found.get(marks[name], 0) >= 1), "obstruent")
    letter = unidecode(unit).strip().lower()[:1] or "?"
    return next((name for name, row in CLASSES.items() if letter in row[2]), "unknown")


def _numbered(keys: Sequence[Hashable]) -> tuple[dict, np.ndarray]:
    """A number for each distinct key, and the keys as those numbers."""
    numbers: dict = {}
    return numbers, np.array([numbers.setdefault(key, len(numbers)) for key in keys])


def _sums(rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return np.stack([np.bincount(groups, column) for column in rows.T], axis=1)


def _average(
    sums: np.ndarray, count: np.ndarray, groups: np.ndarray, prior: np.ndarray, weight: float
) -> np.ndarray:
    """For each state, the average over its group's frames and `weight` frames of `prior`."""
    return (_sums(sums, groups)[groups] + weight * prior) / (_sums(count, groups)[groups] + weight)


def _weights(means: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """A row for each Gaussian, whose product with (1, x, x²) is the log density of x."""
    bias = -0.5 * (means**2 / variances + np.log(variances)).sum(axis=1, keepdims=True)
    return np.hstack([bias, means / variances, -0.5 / variances], dtype=np.float32)


def _posterior(terms: np.ndarray, weights: np.ndarray, chain: Chain) -> np.ndarray:
    """Shape (frames, states)."""
    scores = terms @ (FRAME_WEIGHT * weights.T)
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -20, out=scores), out=scores)
    return occupancy(scores, chain.moves, chain.starts, chain.ends)


class Aligner:
    """Trained by Baum-Welch on `clips`, each its `features` and tokens. `parallel` is a `map`."""

    def __init__(
        self, clips: Sequence[tuple[np.ndarray, Sequence[str]]], parallel: Callable = map
    ) -> None:
        frames, chains = [x for x, _ in clips], [Chain(tokens) for _, tokens in clips]
        self._states, numbers = _numbered([state for chain in chains for state in chain.states])
        own_states = np.split(numbers, np.cumsum([len(chain.states) for chain in chains]))[:-1]
        # The groups that each state belongs to, from broad to narrow.
        # A character is one code point; a stressed vowel is more.
        is_phone = any(len(token) > 1 for _, tokens in clips for token in tokens)
        order = list(CLASSES)
        classes = np.array([order.index(sound_class(s.unit, is_phone)) for s in self._states])
        units = _numbered([state.unit for state in self._states])[1]
        self._plain_states, plain = _numbered([state[:2] for state in self._states])
        alone = np.arange(len(plain))

        # The features have no mean; the first projection gives them unit variance.
        moments = np.sum([x.T.astype(float) @ x for x in frames], axis=0) / sum(map(len, frames))
        self._projection = np.diag(1 / np.sqrt(np.diag(moments) + 1e-6))
        seeds = np.pad(np.array([row[:2] for row in CLASSES.values()]), ((0, 0), (0, SIZE - 2)))[
            classes
        ]
        self._weights = _weights(seeds, np.ones_like(seeds))
        with progress_bar("Training the aligner", ROUNDS) as update:
            for done in range(1, ROUNDS + 1):
                counted = np.vstack(list(parallel(self._count, frames, chains, own_states)))
                count, first, second = np.split(_sums(counted, numbers), (1, 1 + SIZE), axis=1)
                means = seeds
                for groups in (classes, units, plain):
                    means = plain_means = _average(first, count, groups, means, MEAN_PRIOR)
                if done >= CONTEXT_AT:
                    means = _average(first, count, alone, means, MEAN_PRIOR)
                scatter = second - 2 * means * first + count * means**2
                variances = np.ones_like(means) * (scatter.sum(axis=0) / count.sum() + 1e-3)
                if done > WHITEN_AT:
                    variances = _average(scatter, count, plain, variances, VARIANCE_PRIOR)
                elif done == WHITEN_AT:
                    turn = self._whiten(moments, means, count, first)
                    seeds, means, variances = seeds @ turn, means @ turn, np.ones_like(means)
                self._weights = _weights(means, variances)
                update(done)
        # For states that training never met: the state without its context, or else any sound.
        firsts = np.unique(plain, return_index=True)[1]
        broad = _weights(np.zeros((1, SIZE)), np.full((1, SIZE), 2.0))
        self._plain_weights = np.vstack([_weights(plain_means, variances)[firsts], broad])

    def _whiten(
        self, moments: np.ndarray, means: np.ndarray, count: np.ndarray, first: np.ndarray
    ) -> np.ndarray:
        """Turn the features so that, within a state, they are uncorrelated and of unit variance."""
        explained = means.T @ first + first.T @ means - (count * means).T @ means
        within = count.sum() * self._projection.T @ moments @ self._projection - explained
        prior = 4 * SIZE
        values, vectors = np.linalg.eigh((within + prior * np.eye(SIZE)) / (count.sum() + prior))
        turn = vectors / np.sqrt(values) @ vectors.T
        self._projection = self._projection @ turn
        return turn

    def _terms(self, x: np.ndarray) -> np.ndarray:
        x = x @ self._projection.astype(np.float32)
        return np.hstack([np.ones((len(x), 1), np.float32), x, x * x])

    def _count(self, x: np.ndarray, chain: Chain, numbers: np.ndarray) -> np.ndarray:
        """For each of the chain's states, the sums of (1, x, x²) over its frames."""
        terms = self._terms(x)
        return _posterior(terms, self._weights[numbers], chain).T @ terms

    def align(self, x: np.ndarray, tokens: Sequence[str]) -> Alignment:
        chain, terms = Chain(tokens), self._terms(x)
        plain = np.array([self._plain_states.get(state[:2], -1) for state in chain.states])
        known = np.array([self._states.get(state, -1) for state in chain.states])
        weights = np.where(known[:, None] < 0, self._plain_weights[plain], self._weights[known])
        path, durations = _decided(_posterior(terms, weights, chain), chain)
        # Without context, since a rare context learns whatever a wrong transcript puts under it.
        return Alignment(durations, _misfit(terms @ self._plain_weights.T, plain[path]))


def _misfit(scores: np.ndarray, path: np.ndarray) -> float:
    return float((scores.max(axis=1) - scores[np.arange(len(path)), path]).mean())


def _decided(posterior: np.ndarray, chain: Chain) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's median state, whose edges err less than the best path's; each token's frames."""
    path = (posterior.cumsum(axis=1) >= 0.5).argmax(axis=1)
    starts = np.searchsorted(np.sort(chain.owners[path]), np.arange(len(chain.spoken)))
    return path, durations_from_starts(starts, chain.spoken, len(path))


def align_to_example(
    audio: np.ndarray, tokens: Sequence[str], example: np.ndarray, durations: np.ndarray
) -> Alignment:
    """For one recording, which is too little to train on.

    The states start as in `example`: another voice that says the same tokens, in known `durations`.
    """
    chain, ours, theirs = Chain(tokens), features(audio), features(example)
    ours, theirs = (x / (x.std(axis=0) + 1e-3) for x in (ours, theirs))
    places = np.outer(durations, (np.arange(STATES) + 0.5) / STATES)
    places[~chain.spoken] = -1  # a pause opens with the end of the last sound
    places += (durations.cumsum() - durations)[:, None]
    seeds = theirs[places.ravel().astype(int).clip(0, len(theirs) - 1)]
    silent = np.array([state == SILENCE for state in chain.states])
    seeds[silent] = ours[np.argsort(ours[:, 0])[: 2 + len(ours) // 25]].mean(axis=0)
    terms = np.hstack([np.ones((len(ours), 1), np.float32), ours, ours * ours])
    means, variances, prior = seeds, np.full_like(seeds, 0.7), MAP_PRIOR * np.eye(SIZE)
    for _ in range(ADAPTATIONS):
        posterior = _posterior(terms, _weights(means, variances), chain)
        # One linear map from the example's voice to this one, drawn towards the identity.
        matched = posterior @ seeds
        means = seeds @ np.linalg.solve(matched.T @ matched + prior, matched.T @ ours + prior)
        means[silent] = seeds[silent]
        variances[:] = (ours - posterior @ means).var(axis=0) + 0.05
    weights = _weights(means, variances)
    path, found = _decided(_posterior(terms, weights, chain), chain)
    return Alignment(found, _misfit(terms @ weights.T, path))
