"""The text that was read: its words, their sounds, and where each stands."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import groupby, pairwise

import numpy as np
from unidecode import unidecode

from fastspeech_spe.errors import UserError
from fastspeech_spe.phones import Phone, to_ipa
from fastspeech_spe.segment.texts import Paragraph
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.tokens import GAP, Span, Tokens, Word

# What follows a word, from no place to cut, to a place that no clip may span.
JOINED, SPACE, CLAUSE, SENTENCE, UNREADABLE = range(5)
# Characters are searched for as the sounds that their romanised letters mostly have.
LETTERS = str.maketrans("cgqxy", "kɡksi")
OPENING = re.compile(r"""(?:[«‹¿¡(\[{„‚“‘「『（]\s?|(?<!\S)["'*_»]+(?!\s))*$""")


class Script:
    def __init__(self, paragraphs: Sequence[Paragraph], front_end: FrontEnd, phones: bool) -> None:
        """`phones` says that the front end's tokens are phones, and not characters."""
        self._paragraphs = paragraphs
        self._firsts: list[int] = []  # each paragraph's first word
        self._spans: list[Span] = []  # in its paragraph, with the punctuation that belongs to it
        self.sounds: list[Tokens] = []
        after: list[int] = []
        guessed: list[bool] = []
        for paragraph in paragraphs:
            self._firsts.append(len(after))
            for offset, part, words in _readable(paragraph.text, front_end):
                is_last = offset + len(part) == len(paragraph.text)
                self._spans += [(offset + a, offset + b) for a, b in _written(part, words)]
                after += [_between(part, *pair) for pair in pairwise(words)]
                after.append(SENTENCE if is_last else UNREADABLE)
                guessed += [word.guessed for word in words]
                self.sounds += [_sounds(word.tokens, phones) for word in words]
        self.after, self.guessed = np.array(after, int), np.array(guessed, bool)

    def __len__(self) -> int:
        return len(self.sounds)

    def _paragraph(self, word: int) -> int:
        return bisect_right(self._firsts, word) - 1

    def place(self, word: int) -> str:
        return self._paragraphs[self._paragraph(word)].place(self._spans[word][0])

    def text(self, words: Sequence[int] | np.ndarray) -> str:
        """As written, on one line. Words that do not follow each other get "…" between them."""
        text, following = "", -1
        for (number, _), group in groupby(
            enumerate(words), lambda n: (self._paragraph(n[1]), n[1] - n[0])
        ):
            own = [word for _, word in group]
            part = self._paragraphs[number].text[self._spans[own[0]][0] : self._spans[own[-1]][1]]
            if text and own[0] != following:
                text += " …"
            elif text[-1:].isalnum() and part[:1].isupper():  # a heading ends here
                text += "."
            text, following = f"{text} {part.strip()}", own[-1] + 1
        return " ".join(text.split())


def _readable(text: str, front_end: FrontEnd) -> Iterator[tuple[int, str, list[Word]]]:
    """The stretches between the items that the front end refuses: offset, text and words."""

    def read(part: str) -> list[Word]:
        return [word for piece in front_end.pieces(part) for word in piece]

    def is_refused(item: str) -> bool:
        with suppress(UserError):
            return any(map(str.isalnum, item)) and not front_end.words(item)
        return True

    with suppress(UserError):
        yield 0, text, read(text)
        return
    start = 0
    refused = [item.span() for item in re.finditer(r"[^\s，、。]+", text) if is_refused(item[0])]
    for stop, following in [*refused, (len(text), 0)]:
        with suppress(UserError):  # no words lie between two of them
            yield start, text[start:stop], read(text[start:stop])
        start = following


def _written(text: str, words: list[Word]) -> list[Span]:
    starts, stops = [0], []
    for word, following in pairwise(words):
        gap = text[word.source[1] : following.source[0]]
        opening = OPENING.search("." + gap[-20:])
        starts.append(following.source[0] - (len(opening[0]) if opening else 0))
        stops.append(max(word.source[1], starts[-1]))
    return list(zip(starts, [*stops, len(text)], strict=True))


def _between(text: str, word: Word, following: Word) -> int:
    if word.source == following.source or text[word.source[1] : following.source[0]] == "-":
        return JOINED
    return SPACE if word.after == GAP else CLAUSE if word.after == "," else SENTENCE


@lru_cache(16384)
def _sounds(tokens: Tokens, phones: bool) -> Tokens:
    if phones:
        return tuple(Phone.of(to_ipa(token)).sound for token in tokens) or ("ə",)
    letters = re.sub("[^a-z]", "", unidecode("".join(tokens)).lower()).translate(LETTERS)
    return tuple(letter for letter, _ in groupby(letters)) or ("ə",)
