"""A piece of text as a voice's tokens, and where its syllables and stresses lie."""

import re
import unicodedata
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from fastspeech_spe.edits import Edit
from fastspeech_spe.phones import Phone, features
from fastspeech_spe.tokens import Span, Word, token_sequence, word_spans
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.voice.questions import AUXILIARIES, is_english

VOWEL, SONORANT, OBSTRUENT = "V", "S", "O"
LETTERS = {VOWEL: "aeiouyæøœıαεηιουωаеиоуыэюяіє", SONORANT: "lmnrwλμνρлмнр"}
# These take no accent of their own. In other languages, espeak-ng leaves such words unstressed.
WEAK = AUXILIARIES | frozenset("""
    a an the and or but of to for from with at by in as than about be been i me my you your he him
    his she her it its we us our they them their there one yet please
""".split())  # fmt: skip  # noqa: SIM905


@cache
def _sound(token: str, is_phone: bool) -> str:
    if is_phone:
        sonorant = features(token).get("sonorant", 0) >= 1
        return VOWEL if Phone.of(token).syllabic else SONORANT if sonorant else OBSTRUENT
    letter = unicodedata.normalize("NFD", token)[0]
    return next((kind for kind, letters in LETTERS.items() if letter in letters), OBSTRUENT)


class Piece:
    """A sentence, or a part of one, that is spoken at once."""

    def __init__(self, words: list[Word], info: VoiceInfo) -> None:
        """Tokens that the voice never heard give way to their stand-ins."""
        self.words = [replace(w, tokens=sum(map(info.stand_ins, w.tokens), ())) for w in words]
        self.tokens = [info.stand_ins(token)[0] for token in token_sequence(self.words)]
        self.ids = [info.ids[token] for token in self.tokens]
        self.info, self.spans = info, word_spans(self.words)

    def no_edits(self) -> np.ndarray:
        return np.zeros((len(self.tokens), len(Edit)), np.float32)

    @property
    def owners(self) -> list[int]:
        """Each token's word. A pause goes with the word before it."""
        return [0, *(i for i, word in enumerate(self.words) for _ in range(len(word.tokens) + 1))]

    @cached_property
    def sounds(self) -> str:
        """A letter for each token's class of sound; a space for a pause."""
        is_phone, parts = self.info.token_kind == "phones", []
        for word in self.words:
            sounds = "".join(_sound(token, is_phone) for token in word.tokens)
            silent = re.search(r"[aeiouy][^aeiouy]+(e)[ds]?$", "".join(word.tokens))
            if silent and not is_phone and is_english(self.info.language):
                at = silent.start(1)
                sounds = sounds[:at] + sounds[at - 1] + sounds[at + 1 :]
            parts.append(sounds)
        return f" {' '.join(parts)} "

    def stress(self, index: int) -> Span:
        """The tokens of a word's stressed vowel; the whole word, if it has no vowel."""
        start, end = self.spans[index]
        vowels = [at for at in range(start, end) if self.sounds[at] == VOWEL]
        for mark in "ˈˌ":
            if marked := [at for at in vowels if self.tokens[at][0] == mark]:
                return marked[-1], marked[-1] + 1
        runs = [run.span() for run in re.compile(f"{VOWEL}+").finditer(self.sounds, start, end)]
        return runs[-2:][0] if runs else (start, end)

    def is_weak(self, index: int) -> bool:
        word = self.words[index]
        if is_english(self.info.language):
            return word.text in WEAK
        return self.info.token_kind == "phones" and not any("ˈ" in t for t in word.tokens)
