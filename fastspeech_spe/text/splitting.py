"""Cutting text of any length into pieces that a voice can speak, as it arrives."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate

from fastspeech_spe.text.characters import cut_point
from fastspeech_spe.text.emphasis import is_open
from fastspeech_spe.text.markup import LONGEST_MARKUP, MARKUP
from fastspeech_spe.tokens import GAP, Word

LONGEST_PASSAGE = 2000  # written characters that are read at once
LONGEST_PIECE = 150  # spoken characters; LJSpeech's clips reach 187
FIRST_PIECE = 70  # past this, the text's first piece ends at a clause mark if it has one
SHORTEST_PART = 25  # of a sentence that is cut

Naturalness = Callable[[Word, Word], int]  # these two are a `Reader`'s
MayGoOn = Callable[[str, str], bool]

# A sentence's end that is seen to be followed by a word, and so by no request for a pause.
_END = (
    r"""(?:(?:(?<![\w.'])(\w{1,40}+)\.|[?!।؟])["'”’)*]{0,4}\s|[。！？](?!\*)|\n[ \t\r]{0,40}\n)"""
    r"""\s{0,40}+(?=["'“‘„«¿¡*]{0,4}([^\W_]))"""
)


def _sentence_end(window: str, start: int, may_go_on: MayGoOn) -> int:
    for end in re.compile(_END).finditer(window, start):
        goes_on = end[1] and may_go_on(end[1], end[2]) and end[0].count("\n") < 2
        if not (goes_on or is_open(window[: end.end()])):
            return end.end()
    return 0


def _forced_end(window: str) -> int:
    """Where to cut a passage that has no sentence end: between plain words, outside markup."""
    # A long word in place of markup keeps every position, and offers no place to cut.
    plain = re.sub(MARKUP, lambda match: "0" * len(match[0]), window)[:-LONGEST_MARKUP]
    for place in (r"[a-z]{3}\s(?=[a-z]{3})", r"[^\W\d][,;]\s", r"\s(?=\S)"):
        if found := re.match(rf"(?s).{{{len(window) // 2},}}{place}", plain):
            return found.end()
    return cut_point(window, len(window) - 1)


def passages(chunks: Iterable[str], may_go_on: MayGoOn) -> Iterator[tuple[str, bool, bool]]:
    """Stretches that can be read alone, and whether a sentence, and the text, ends with each.

    The cuts depend on the text alone, not on its chunks.
    """
    held, searched = "", 0
    for chunk in chunks:
        for start in range(0, len(chunk), LONGEST_PASSAGE):
            held += chunk[start : start + LONGEST_PASSAGE]
            while True:
                end = _sentence_end(held[:LONGEST_PASSAGE], searched, may_go_on)
                if not end and len(held) < LONGEST_PASSAGE:
                    searched = max(0, len(held) - 100)  # no match of _END is longer
                    break
                cut = end or _forced_end(held[:LONGEST_PASSAGE])
                yield held[:cut], bool(end), False
                held, searched = held[cut:], 0
    yield held, True, True


def _length(word: Word) -> int:
    # A character from U+2E80 on is a whole syllable, which takes about as long as three letters.
    return 1 + max(len(word.tokens), len(word.text) * (3 if word.text[0] >= "\u2e80" else 1))


def _best_cut(words: list[Word], whole: bool, naturalness: Naturalness) -> int:
    ends = list(accumulate(map(_length, words)))
    ideal = ends[-1] / 2 if whole else LONGEST_PIECE

    def rank(cut: int) -> tuple[bool, bool, int, float]:
        left = ends[cut - 1]
        roomy = min(left, ends[-1] - left) >= SHORTEST_PART
        natural = naturalness(words[cut - 1], words[cut])
        return left <= LONGEST_PIECE, roomy, natural, -abs(left - ideal)

    return max(range(1, len(words)), key=rank)


def _early_cut(words: list[Word]) -> int:
    ends = list(accumulate(map(_length, words)))
    for cut, (word, end) in enumerate(zip(words, ends, strict=True), 1):
        if word.after != GAP and SHORTEST_PART <= end <= min(
            LONGEST_PIECE, ends[-1] - SHORTEST_PART
        ):
            return cut
    return 0


def group(words: Iterable[Word], naturalness: Naturalness) -> Iterator[list[Word]]:
    """Sentences, and parts of those that are too long."""
    held: list[Word] = []
    size, first = 0, True
    for word in words:
        held.append(word)
        size += _length(word)
        whole = word.after in ".?!" or word.pause > 0 or word.rest > 0
        while len(held) > 1:
            cut = _early_cut(held) if first and size > FIRST_PIECE else 0
            if not cut and size > LONGEST_PIECE * (1 if whole else 2):
                cut = _best_cut(held, whole, naturalness)
            if not cut:
                break
            yield held[:cut]
            held, first = held[cut:], False
            size = sum(map(_length, held))
        if whole:
            yield held
            held, size, first = [], 0, False
    if held:
        yield held
