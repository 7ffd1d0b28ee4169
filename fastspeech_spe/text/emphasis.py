"""`*Emphasis*` and `**strong emphasis**`, as Markdown writes them."""

import re
from collections.abc import Iterator

from fastspeech_spe.text.draft import Draft, compiled
from fastspeech_spe.tokens import Span

LONGEST_EMPHASIS = 400  # characters
STRONG = 2
MOST_STRESSED = 3  # words; type sets more apart to the eye, and no reader would stress them all

# An asterisk inside a word is no mark, unless the script puts no spaces between its words.
_SPACED = r"[^\W\u0e00-\u109f\u1780-\u17ff\u2e80-\U0003ffff]"


def _marks(text: str) -> Iterator[tuple[int, int, int]]:
    """Where each emphasis opens and closes, and with how many asterisks; -1 if it is left open."""
    opened: list[list[int]] = []  # where a run of asterisks starts, and how many are unused
    for run in re.finditer(r"\*+|\n\s*\n", text):
        (start, end), count = run.span(), len(run[0])
        opened = [o for o in opened if start - o[0] <= LONGEST_EMPHASIS and run[0][0] == "*"]
        if count > 3 or run[0][0] != "*":
            continue
        left, right = text[start - 1 : start], text[end : end + 1]
        closes = left.strip() and not compiled(_SPACED).match(right)
        if opened and closes and re.search(r"[^\s*.]", text[opened[-1][0] : start]):
            while opened and count:
                used = min(count, opened[-1][1])
                opened[-1][1] -= used
                yield sum(opened[-1]), end - count, used
                count -= used
                if not opened[-1][1]:
                    opened.pop()
        elif right.strip() and not compiled(rf"{_SPACED}|[)\]]").match(left):
            opened.append([start, count])
    yield from ((at, -1, count) for at, count in opened if len(text) - at <= LONGEST_EMPHASIS)


def is_heard(marked: str) -> bool:
    """Whether italic or bold type asks for stress. It does not on a passage, or on a title."""
    words = marked.split(maxsplit=MOST_STRESSED)
    capitals = [word for word in words if word.lstrip("\"'“‘(")[:1].isupper() and word != "I"]
    is_title = len(capitals) > 1 and words[-1] in capitals and not marked.isupper()
    return len(words) <= MOST_STRESSED and len(marked) <= 20 * MOST_STRESSED and not is_title


def is_open(text: str) -> bool:
    """Whether `text` ends in an emphasis that may yet be closed."""
    return "*" in text[-LONGEST_EMPHASIS:] and any(end < 0 for _, end, _ in _marks(text))


def take_emphasis(draft: Draft) -> list[tuple[Span, int]]:
    """Remove the asterisks that mark emphasis. Returns the source and level of those heard."""
    if "*" not in draft.text:
        return []
    pairs = [pair for pair in _marks(draft.text) if pair[1] >= 0]
    heard = [(a + n, b, n) for a, b, n in pairs if is_heard(draft.text[a + n : b].replace("*", ""))]
    found = [(draft.sources([(a, b)])[0], min(n, STRONG)) for a, b, n in heard]
    draft.edit(sorted((at, at + n, "") for a, b, n in pairs for at in (a, b)))
    return found
