"""Guesses the phones of a word that no dictionary has. `data/train_letter_to_sound.py` trains it.

Each letter gets one sound: no phone, one or two. Residual convolutions read the letters; the sounds
are then chosen from the last letter to the first, since English stress counts from the end.
`encode` and `score` take numpy or torch as `xp`, so that training runs the code that speaks.
"""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from fastspeech_spe.files import bundled, check_version
from fastspeech_spe.text.english.dictionary import Phones

VERSION = 1
WEIGHTS = "data/weights/letter-to-sound.safetensors"
LETTERS = " 'abcdefghijklmnopqrstuvwxyz"  # the space stands beyond a word's ends
REACH = 4  # letters on each side that the first layer sees
BLOCKS = 4
MOST_VOWELS = 4  # that the history tells apart

# The last three sounds (0 before any), then 2 × the vowels so far, + 1 after a primary stress.
History = tuple[int, int, int, int]
NO_HISTORY: History = (0, 0, 0, 0)


def letter_windows(word: str) -> list[list[int]]:
    ids = [0] * REACH + [LETTERS.index(letter) for letter in word] + [0] * REACH
    return [ids[start : start + 2 * REACH + 1] for start in range(len(word))]


def remember(history: History, sound: int, phones: str) -> History:
    vowels, stressed = divmod(history[3], 2)
    vowels = min(MOST_VOWELS, vowels + sum(map(str.isdigit, phones)))
    return sound, history[0], history[1], 2 * vowels + (stressed or "1" in phones)


def _normed(x: Any) -> Any:
    return x * ((x * x).mean(-1)[..., None] + 1e-5) ** -0.5


def encode(xp: Any, weights: Mapping[str, Any], windows: Any) -> Any:
    """(letters, ..., 2 × REACH + 1), of words laid end to end, to (letters, ..., hidden)."""
    x = weights["letters"][windows].reshape(*windows.shape[:-1], -1) @ weights["input"]
    has_left, has_right = windows[..., REACH - 1, None] > 0, windows[..., REACH + 1, None] > 0
    for block in range(BLOCKS):
        y = _normed(x)
        y = xp.concatenate([xp.roll(y, 1, 0) * has_left, y, xp.roll(y, -1, 0) * has_right], -1)
        x = x + (y @ weights[f"mix{block}"]).clip(min=0) @ weights[f"back{block}"]
    return _normed(x) @ weights["read"]


def score(xp: Any, weights: Mapping[str, Any], encoded: Any, histories: Any) -> Any:
    """(letters, hidden) and (letters, 4) to the logits of each letter's sound."""
    sounds = weights["sounds"][histories[:, :3]].reshape(len(histories), -1)
    past = xp.concatenate([sounds, weights["stress"][histories[:, 3]]], 1)
    return (encoded + past @ weights["recall"]).clip(min=0) @ weights["output"]


class LetterToSound:
    def __init__(self, path: Path) -> None:
        with safe_open(path, "np") as file:
            check_version(path, int(file.metadata()["version"]), VERSION)
            self.sounds: list[str] = json.loads(file.metadata()["sounds"])
            names = file.keys()
            self.weights = {name: file.get_tensor(name).astype(np.float32) for name in names}

    def __call__(self, word: str) -> Phones:
        """The phones of a word made of LETTERS. Where there is a vowel, one has primary stress."""
        # The extra axis makes each product a vector's, too small for BLAS to share among threads.
        # On a busy machine, waiting for them takes ten times as long as the arithmetic.
        encoded = encode(np, self.weights, np.array(letter_windows(word))[:, None])
        history, phones = NO_HISTORY, ""
        for letter in encoded[::-1]:
            sound = int(score(np, self.weights, letter, np.array([history])).argmax())
            phones = f"{self.sounds[sound]} {phones}"
            history = remember(history, sound, self.sounds[sound])
        if "1" not in phones:
            phones = phones.replace("2" if "2" in phones else "0", "1", 1)
        return tuple(phones.replace("1", "2", phones.count("1") - 1).split())


@cache
def bundled_model() -> LetterToSound:
    return LetterToSound(bundled(WEIGHTS))
