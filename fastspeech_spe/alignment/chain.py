"""A transcript as a chain of states: three for each token, where a pause's may be jumped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastspeech_spe.alignment.hmm import REACH
from fastspeech_spe.phones import Phone, to_ipa
from fastspeech_spe.tokens import GAP, PAUSES

STATES = 3
STAY, SKIP = 0.6, 1e-3
PAUSE_AT_SPACE, PAUSE_AT_MARK = 0.02, 0.5  # the chance of silence after a word


class State(NamedTuple):
    unit: str  # the token without its stress or tone; GAP is silence
    position: int
    context: str  # the unit before a first state or after a last one; a middle one's own token


SILENCE = State(GAP, 0, "")


def _unit(token: str) -> str:
    return GAP if token in PAUSES else Phone.of(token).sound


class Chain:
    """`tokens` starts and ends with a pause, and has one between any two words."""

    def __init__(self, tokens: Sequence[str]) -> None:
        tokens = [to_ipa(token) for token in tokens]
        self.spoken = np.array([token not in PAUSES for token in tokens])
        units = [_unit(token) for token in tokens]
        self.states = [SILENCE] * STATES
        for i, token in enumerate(tokens[1:], 1):
            if token in PAUSES:
                # A pause opens with the dying away of the last sound, which belongs to its token.
                self.states += [State(units[i - 1], 2, GAP), SILENCE, SILENCE]
                continue
            before = units[i - 2] if tokens[i - 1] == GAP else units[i - 1]
            after = units[i + 2] if tokens[i + 1] == GAP and i + 2 < len(tokens) else units[i + 1]
            self.states += [State(units[i], *own) for own in enumerate((before, token, after))]
        pauses = np.flatnonzero(~self.spoken)[1:]
        self.owners = np.arange(len(self.states)) // STATES  # the token of each state
        self.owners[STATES * pauses] -= 1

        moves = np.zeros((REACH + 1, len(tokens), STATES))
        moves[0], moves[1], moves[2] = STAY, 1 - STAY, SKIP
        inner = pauses[:-1]
        chance = np.array([PAUSE_AT_SPACE if tokens[i] == GAP else PAUSE_AT_MARK for i in inner])
        moves[1, inner, 0] *= chance
        moves[2, inner] = moves[2, inner + 1, 0] = 0
        moves[REACH, inner + 1, 0] = (1 - STAY) * (1 - chance)
        self.moves = moves.reshape(REACH + 1, -1)
        self.starts, self.ends = np.zeros((2, len(self.states)))
        self.starts[:4] = self.ends[:-5:-1] = 1, 0.3, 0.3, 0.01


def fits(spoken_tokens: int, frames: int) -> bool:
    """Whether a path exists: a move may skip one state, never two."""
    return frames >= 2 * spoken_tokens + 2


def durations_from_starts(starts: np.ndarray, spoken: np.ndarray, frames: int) -> np.ndarray:
    """The nearest durations that sum to `frames` and give each spoken token a frame."""
    edges = np.concatenate([[0], starts[1:], [frames]])
    # Less the frames that the spoken tokens must have, the edges need only never fall.
    needed = np.concatenate([[0], np.cumsum(spoken)])
    spare = np.maximum.accumulate(np.clip(edges - needed, 0, frames - needed[-1]))
    return np.diff(spare + needed).astype(int)
