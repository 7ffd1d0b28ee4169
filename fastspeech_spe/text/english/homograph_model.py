"""Chooses a homograph's reading from its sentence. `data/homographs/train.py` trains it.

Two LSTMs read up to the word from either side, and a tagger tells its part of speech. A reading's
score is the chance of its parts of speech, plus weights of its own on the tagger's hidden layer,
on the sentence's topic, and on the words beside it.
"""

import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from fastspeech_spe.files import bundled, check_version
from fastspeech_spe.text.english.homographs import CLASSES, Reading, readings

VERSION = 1
WEIGHTS = "data/weights/homographs.safetensors"
REACH = 10  # words and marks on each side
EDGE, UNKNOWN = "", "-"
FREQUENT = 150  # the vocabulary's first words, which say nothing of a topic
NEIGHBOUR_SLOTS = 1 << 16
_HALF = np.array(0.5, np.float32)  # numpy would convert a plain number at each use


class Evidence(NamedTuple):
    classes: np.ndarray  # (len(CLASSES),), chances
    features: np.ndarray  # (hidden + 3 × embedding,): then the topic, and the words on each side
    neighbours: list[str]


def row_of(token: str, vocabulary: dict[str, int]) -> int:
    """An unknown word is known by its ending."""
    word = token.lower()
    if word in vocabulary:
        return vocabulary[word]
    return vocabulary.get(f"-{word[-3:]}") or vocabulary.get(f"-{word[-2:]}") or vocabulary[UNKNOWN]


def is_capitalized(token: str) -> bool:
    """Shouting tells nothing about a word."""
    return token[:1].isupper() and not token[1:].isupper()


def slots(reading: Reading, neighbours: list[str]) -> list[int]:
    return [zlib.crc32(f"{reading.name} {n}".encode()) % NEIGHBOUR_SLOTS for n in neighbours]


@cache
def class_mask(reading: Reading) -> np.ndarray:
    return np.array([name in reading.classes for name in CLASSES], np.float32)


class HomographModel:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "np") as file:
            check_version(path, int(file.metadata()["version"]), VERSION)
            words, trained = (file.metadata()[key].split("\n") for key in ("words", "readings"))
            names = file.keys()
            self.weights = {name: file.get_tensor(name) for name in names}
        for name in self.weights.keys() - {"words", "own", "neighbours"}:  # those are read by row
            self.weights[name] = self.weights[name].astype(np.float32)
        self.vocabulary = dict(zip(words, range(len(words)), strict=True))
        self.trained = dict(zip(trained, range(len(trained)), strict=True))

    def evidence(self, tokens: Sequence[str], at: int) -> Evidence:
        """`tokens` are a sentence's words, in their written case, and its marks."""
        weights = self.weights
        left, right = tokens[max(0, at - REACH) : at], tokens[at + 1 : at + 1 + REACH]
        left, right = [EDGE, *left][-REACH:], [*right, EDGE][:REACH]
        tokens, at = [*left, tokens[at], *right], len(left)
        rows = [row_of(token, self.vocabulary) for token in tokens]
        plain = weights["words"][rows] * weights["scale"]  # (tokens, embedding)
        x = plain + weights["case"][[int(is_capitalized(token)) for token in tokens]]
        sides = self.states(x[:at], x[:at:-1])
        hidden = np.maximum(np.concatenate([*sides, x[at]]) @ weights["mix"] + weights["mixed"], 0)
        logits = hidden @ weights["tags"]
        chances = np.exp(logits - logits.max()) @ weights["classes"]
        telling = [i for i, row in enumerate(rows) if row >= FREQUENT and i != at]
        topic = plain[telling].sum(0) / max(1, len(telling)) ** 0.5
        features = np.concatenate([hidden, topic, plain[at - 1], plain[at + 1]])
        near = [EDGE, *(token.lower() for token in tokens), EDGE][at - 1 : at + 4]
        neighbours = [
            f"{near[1]} _",
            f"_ {near[3]}",
            f"{near[0]} {near[1]} _",
            f"_ {near[3]} {near[4]}",
        ]
        neighbours.append(f"capital {is_capitalized(tokens[at])} {at == 1}")
        return Evidence(chances / chances.sum(), features, neighbours)

    def states(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Both LSTMs' last states, (2, width). They step together, and the shorter starts late."""
        inputs, recurrent, bias = (self.weights[name] for name in ("input", "recurrent", "bias"))
        steps, width = max(len(left), len(right)), recurrent.shape[1]
        # A gate far below 0 is shut, so a state stays 0 until its first word.
        gates = np.full((steps, 2, 1, 4 * width), -50, np.float32)
        for side, x in enumerate((left, right)):
            # As vectors, too small for BLAS to share among threads, which a busy machine holds up.
            gates[steps - len(x) :, side] = x[:, None] @ inputs[side] + bias[side]
        state = cell = np.zeros((2, 1, width), np.float32)
        for step in gates:
            opened = np.tanh(step + state @ recurrent)
            new = opened[..., 3 * width :]
            opened = opened[..., : 3 * width] * _HALF + _HALF  # sigmoids: their weights are halved
            cell = opened[..., :width] * new + opened[..., width : 2 * width] * cell
            state = opened[..., 2 * width :] * np.tanh(cell)
        return state[:, 0]

    def choose(self, tokens: Sequence[str], at: int) -> Reading:
        weights, (classes, features, neighbours) = self.weights, self.evidence(tokens, at)
        shared = features @ weights["shared"]  # (len(CLASSES),), by a reading's first class

        def score(reading: Reading) -> float:
            total = weights["trust"][0] * np.log(classes @ class_mask(reading) + 1e-4)
            total += shared[CLASSES.index(reading.classes[0])]
            if (row := self.trained.get(reading.name)) is not None:
                own = weights["own"][row].astype(np.float32)
                total += features @ own[:-1] + own[-1]
                total += weights["neighbours"][slots(reading, neighbours)].sum()
            return total

        return max(readings()[tokens[at].lower()], key=score)


@cache
def bundled_model() -> HomographModel:
    return HomographModel(bundled(WEIGHTS))
