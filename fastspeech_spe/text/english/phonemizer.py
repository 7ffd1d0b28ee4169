"""English words to ARPAbet."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from fastspeech_spe.errors import UserError
from fastspeech_spe.text.characters import GIVEN, LETTER, bare, lower
from fastspeech_spe.text.english.dictionary import letter_names, look_up
from fastspeech_spe.text.english.pronunciation import (
    HOMOGRAPHS,
    from_stem,
    homograph,
    inflect,
    pronounce,
)
from fastspeech_spe.text.notation import as_arpabet, is_vowel
from fastspeech_spe.text.phonemizer import Phonemizer
from fastspeech_spe.tokens import GAP, Tokens, Word

_IN_CONTEXT = HOMOGRAPHS | {"a", "the"}
_NEVER_AFTER_ARTICLE = ("", "and", "or", "is", "was", "to", "in", "of", "for", "the", "has")


class English(Phonemizer):
    def pronounce(self, words: list[Word]) -> list[Word]:
        spoken = [word if word.tokens else _alone(word) for word in words]
        for index, word in enumerate(spoken):
            if word.text in _IN_CONTEXT and not words[index].tokens:
                spoken[index] = replace(word, tokens=_in_context(words, spoken, index))
        return spoken

    def given(self, phones: str, word: str) -> Tokens:
        return as_arpabet(phones)

    def possessive(self, tokens: Tokens) -> Tokens:
        return inflect(tokens, "'s")

    def respelled(self, parts: list[str]) -> Tokens:
        named = LETTER * all(len(part) == 1 for part in parts)
        return sum((_alone(Word(part + named, ())).tokens for part in parts), ())

    def listed(self, written: str, entry: Callable[[str], Tokens]) -> Tokens:
        if written == f"A{LETTER}":  # an entry for "a" means the article
            return ()
        written, text = bare(written), lower(bare(written))

        def stem_entry(stem: str) -> Tokens:
            shared = len(stem) - (not text.startswith(stem))  # "tries" has all but the y of "try"
            return entry(written[:shared] + stem[shared:])

        # An entry's plural follows it, and so does any form that the dictionary lacks.
        derived = text.endswith("s") or not look_up(text)
        return entry(written) or (from_stem(text, stem_entry) if derived else ())


class LexiconOnly(English):
    """For a language that has no phones but those that a lexicon gives it."""

    def pronounce(self, words: list[Word]) -> list[Word]:
        for word in words:
            if not word.tokens:
                raise _no_phones(lower(word.text))
        return words

    def respelled(self, parts: list[str]) -> Tokens:
        raise _no_phones(parts[0])


def _no_phones(text: str) -> UserError:
    return UserError(
        f"'{text}' has no English phones. Give it some in a lexicon, or train a voice in its "
        "language (such as --set data.language=de) or on characters (--set data.tokens=characters)."
    )


@lru_cache(maxsize=16384)
def _alone(word: Word) -> Word:
    text = lower(bare(word.text))
    if not re.fullmatch("[a-z']+", text):
        raise _no_phones(text)
    if LETTER in word.text and text in ("a", "a's"):
        return replace(word, text=text, tokens=letter_names("a") + ("Z",) * (text != "a"))
    tokens, guessed = pronounce(text)
    return replace(word, text=text, tokens=tokens, guessed=guessed)


def _in_context(written: list[Word], spoken: list[Word], index: int) -> Tokens:
    word = spoken[index]
    previous = spoken[index - 1].text if index and spoken[index - 1].after == GAP else ""
    following = written[index + 1].text if word.after == GAP and index + 1 < len(spoken) else ""
    if word.text == "the":
        return ("DH", "IY0") if following and is_vowel(spoken[index + 1].tokens[0]) else word.tokens
    if word.pause and word.after == ",":
        following = GIVEN  # the sentence goes on, with a word that tells nothing
    if word.text == "a":
        # A capital amid lower case is the letter: "plan A works".
        capital = written[index].text == "A" and previous and following.islower()
        return letter_names("a") if capital or following in _NEVER_AFTER_ARTICLE else word.tokens
    return homograph(word.text, previous, following.lower())
