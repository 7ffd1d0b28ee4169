"""The text as a reader should see it: each written item with the punctuation that goes with it."""

import re
import unicodedata
from functools import lru_cache

from fastspeech_spe.text.draft import compiled
from fastspeech_spe.text.markup import shown
from fastspeech_spe.tokens import Span

_UNSEEN = r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\ufeff\ud800-\udfff]"
_MARKER = r"^\s*(?:(?:#+|[-*+•])\s+|[>|]\s*)*"  # of a heading, an item or a quotation
MOST_PUNCTUATION = 12  # characters on one side of an item


def _opens(char: str) -> bool:
    return unicodedata.category(char) in ("Ps", "Pi") or char in "¿¡"


def one_line(text: str) -> str:
    return compiled(r"\s+").sub(" ", compiled(_UNSEEN).sub("", shown(text)))


def part_gap(gap: str) -> tuple[str, str]:
    """What of the text between two items ends the first, and what begins the second."""
    return _part_gap(gap) if len(gap) < 100 else _part_gap.__wrapped__(gap)


@lru_cache(maxsize=1024)
def _part_gap(gap: str) -> tuple[str, str]:
    first, *others = shown(gap).split("\n")
    if others:
        ending, opening = one_line(f"{first} "), re.sub(_MARKER, "", one_line(others[-1]))
    else:
        gap = one_line(first)
        cut = gap.rfind(" ") + 1 or len(gap.rstrip("([“‘«¿¡「『（"))
        if gap.endswith(" ") and gap[-3:-2] == " " and _opens(gap[-2]):  # as French writes «
            cut -= 2
        ending, opening = gap[:cut], gap[cut:]
    if len(ending) > MOST_PUNCTUATION:
        ending = ending[:MOST_PUNCTUATION].rstrip() + " "
    return ending, opening[-MOST_PUNCTUATION:]


def item_text(written: str) -> str:
    return written if written.isalnum() else one_line(written)


def captions(text: str, spans: list[Span]) -> list[str]:
    """For each word of a passage. The first word of an item has its whole caption."""
    if not spans:
        return []
    found, first = [""] * len(spans), 0
    opening = part_gap("\n" + text[: spans[0][0]])[1]
    for index, following in enumerate([*spans[1:], (len(text), -1)], 1):
        if following != spans[first]:
            start, end = spans[first]
            ending, next_opening = part_gap(text[end : following[0]] + "\n" * (following[1] < 0))
            found[first] = opening + item_text(text[start:end]) + ending
            first, opening = index, next_opening
    return found
