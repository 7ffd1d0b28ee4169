"""From words to tokens: the interface, and characters. English and espeak-ng have folders."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

from fastspeech_spe.errors import UserError
from fastspeech_spe.text.characters import bare, character_tokens, lower
from fastspeech_spe.tokens import Tokens, Word


class Phonemizer(ABC):
    @abstractmethod
    def pronounce(self, words: list[Word]) -> list[Word]:
        """The words of a passage, each with its tokens and its text as spoken.

        One that has tokens already, from the lexicon or inline, stays as it is and only gives
        context. The others come with their text as the `Reader` wrote it.
        """

    @abstractmethod
    def given(self, phones: str, word: str) -> Tokens:
        """The tokens for the `phones`, in ARPAbet or IPA, that a user gave `word`."""

    @abstractmethod
    def possessive(self, tokens: Tokens) -> Tokens:
        """`tokens` with 's."""

    def respelled(self, parts: list[str]) -> Tokens:
        """The tokens for a lexicon's respelling."""
        return sum((word.tokens for word in self.pronounce([Word(p, ()) for p in parts])), ())

    def listed(self, written: str, entry: Callable[[str], Tokens]) -> Tokens:
        """A word's tokens from the lexicon, which `entry` looks in; empty if it has none."""
        return entry(bare(written))


class Characters(Phonemizer):
    """A word's tokens are its characters, in lower case."""

    def pronounce(self, words: list[Word]) -> list[Word]:
        numbered = [w.text for w in words if not w.tokens and any(map(str.isdigit, w.text))]
        # Where most syllables end in a digit, as in "ni3 hao3", the digits are tones.
        tonal = 2 * len(numbered) > len(words)
        for written in numbered:
            if not (tonal and re.fullmatch(r"(?:[A-Za-zÀ-ɏ]+\d)+", written)):
                raise UserError(
                    f"'{written}' has digits, which a voice on characters cannot read. "
                    "Write it in words, or respell it in a lexicon."
                )
        return [word if word.tokens else self._spelled(word) for word in words]

    def _spelled(self, word: Word) -> Word:
        text = lower(bare(word.text))
        return replace(word, text=text, tokens=character_tokens(text))

    def given(self, phones: str, word: str) -> Tokens:
        raise UserError(
            f"This voice reads characters, so it cannot take phones for '{word}'. Respell the word."
        )

    def possessive(self, tokens: Tokens) -> Tokens:
        return (*tokens, *"'s")
