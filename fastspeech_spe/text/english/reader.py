"""English's reading rules, behind the front end's interface."""

import re
from collections.abc import Container

from fastspeech_spe.text.characters import split_words
from fastspeech_spe.text.draft import Draft
from fastspeech_spe.text.english.abbreviations import may_abbreviate
from fastspeech_spe.text.english.normalization import rewrite, symbol_name
from fastspeech_spe.text.english.say_as import READINGS, character_name
from fastspeech_spe.text.reader import Reader, SayAs
from fastspeech_spe.text.rules import word_set
from fastspeech_spe.tokens import GAP, Word

_CONJUNCTIONS = word_set("""
    and but or nor so yet because although though while whereas when where which who whom whose that
    if unless until since as after before
""")
_PREPOSITIONS = word_set("to in on at by for from with without into through during about")
_BINDING = _CONJUNCTIONS | _PREPOSITIONS | word_set("a an the of my his her its our their")


class EnglishReader(Reader):
    def split(self, draft: Draft, lexicon: Container[str] = ()) -> list[tuple[str, str]]:
        rewrite(draft, lexicon)
        return split_words(draft.text)

    def is_word(self, written: str) -> bool:
        return bool(re.fullmatch("[A-Za-z]+(?:'[A-Za-z]+)*", written))

    def symbol_name(self, char: str) -> str:
        return symbol_name(char)

    def character_name(self, char: str) -> str:
        return character_name(char)

    def say_as(self, text: str, asked: SayAs) -> str:
        return READINGS.get(asked.kind, super().say_as)(text, asked)

    def may_go_on(self, word: str, following: str) -> bool:
        return may_abbreviate(word)

    def naturalness(self, word: Word, following: Word) -> int:
        if word.after != GAP:
            return super().naturalness(word, following)
        return looseness(word.text, following.text)


def looseness(word: str, following: str) -> int:
    """Of two words with no mark between them, from 0 ("of" "it") to 3 ("go" "and")."""
    if word in _BINDING:
        return 0
    return 1 + 2 * (following in _CONJUNCTIONS) + (following in _PREPOSITIONS)
