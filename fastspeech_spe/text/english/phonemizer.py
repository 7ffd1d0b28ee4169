"""English words to ARPAbet."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache

from fastspeech_spe.errors import UserError
from fastspeech_spe.text.characters import ALTERED, GIVEN, LETTER, bare, lower
from fastspeech_spe.text.english.dictionary import letter_names, look_up
from fastspeech_spe.text.english.homographs import readings
from fastspeech_spe.text.english.pronunciation import altered, from_stem, inflect, pronounce
from fastspeech_spe.text.notation import as_arpabet, is_vowel
from fastspeech_spe.text.phonemizer import Phonemizer
from fastspeech_spe.tokens import GAP, Tokens, Word

_NEVER_AFTER_ARTICLE = ("", "and", "or", "is", "was", "to", "in", "of", "for", "the", "has")


class English(Phonemizer):
    def pronounce(self, words: list[Word]) -> list[Word]:
        spoken = [word if word.tokens else _alone(word.text, word.after) for word in words]
        homographs, unsure = readings(), set()
        for index in [i for i, w in enumerate(spoken) if w.text in homographs or words[i].pause]:
            if not (word := words[index]).tokens:
                spoken[index] = replace(spoken[index], pause=word.pause)
                if spoken[index].text in homographs and ALTERED not in word.text:
                    unsure.add(index)
        for tokens, owners in sentences(words) if unsure else ():
            for at, index in enumerate(owners):
                if index in unsure:
                    spoken[index] = _said_as(spoken[index], _homograph(tokens, at))
        for index in [i for i, word in enumerate(spoken) if word.text in ("a", "the")]:
            if not words[index].tokens:
                spoken[index] = _said_as(spoken[index], _article(words, spoken, index))
        return spoken

    def given(self, phones: str, word: str) -> Tokens:
        return as_arpabet(phones)

    def possessive(self, tokens: Tokens) -> Tokens:
        return inflect(tokens, "'s")

    def respelled(self, parts: list[str]) -> Tokens:
        named = LETTER * all(len(part) == 1 for part in parts)
        return sum((_alone(part + named, GAP).tokens for part in parts), ())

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
def _alone(written: str, after: str) -> Word:
    text = lower(bare(written))
    if not re.fullmatch("[a-z']+", text):
        raise _no_phones(text)
    if LETTER in written and text in ("a", "a's"):
        return Word(text, letter_names("a") + ("Z",) * (text != "a"), after)
    tokens, guessed = (altered(text), False) if written.endswith(ALTERED) else pronounce(text)
    return Word(text, tokens, after, guessed)


def sentences(words: list[Word]) -> Iterator[tuple[list[str], list[int]]]:
    """Each sentence's words and marks, and the index in `words` of each; -1 for a mark."""
    tokens, owners = [], []
    for index, word in enumerate(words):
        tokens.append(bare(word.text))
        owners.append(index)
        last = index + 1 == len(words)
        if word.after != GAP or last:
            tokens.append("." if last and word.after in (GAP, ",") else word.after)
            owners.append(-1)
            if tokens[-1] != ",":
                yield tokens, owners
                tokens, owners = [], []


def _said_as(word: Word, phones: Tokens) -> Word:
    if phones == word.tokens:
        return word
    return Word(word.text, phones, word.after, pause=word.pause)


def _homograph(tokens: list[str], at: int) -> Tokens:
    only, *others = readings()[tokens[at].lower()]
    if not others:
        return only.phones
    from fastspeech_spe.text.english.homograph_model import bundled_model

    return bundled_model().choose(tokens, at).phones


def _article(written: list[Word], spoken: list[Word], index: int) -> Tokens:
    word = spoken[index]
    following = written[index + 1].text if word.after == GAP and index + 1 < len(spoken) else ""
    if word.text == "the":
        return ("DH", "IY0") if following and is_vowel(spoken[index + 1].tokens[0]) else word.tokens
    if word.pause and word.after == ",":
        following = GIVEN  # the sentence goes on, with a word that tells nothing
    # A capital amid lower case is the letter: "plan A works".
    amid = index > 0 and spoken[index - 1].after == GAP and following.islower()
    letter = (written[index].text == "A" and amid) or following in _NEVER_AFTER_ARTICLE
    return letter_names("a") if letter else word.tokens
