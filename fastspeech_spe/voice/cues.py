"""Timed words → subtitles: the cheapest way to cut them, where each flaw has a cost."""

import textwrap
from dataclasses import dataclass, replace
from itertools import accumulate

from fastspeech_spe.text.english.reader import looseness
from fastspeech_spe.tokens import GAP
from fastspeech_spe.voice.speech import WordTime

LINE = 42  # characters, of which a cue has at most two
SHORTEST, LONGEST, LINGER = 1.0, 7.0, 0.3  # seconds on the screen; and after its last word
READING = 17  # characters a second
WINDOW = 200  # items that are cut at once

# The costs of a break, in a cue's cost of 2. Those between bare words go by their looseness.
_CLAUSE, _BETWEEN_WORDS, _AFTER_ABBREVIATION, _IN_A_WORD = 1.0, (16.0, 10.0, 7.0, 4.0), 20.0, 30.0
_CUE, _SENTENCE_WITHIN, _BLOCK_WITHIN = 2.0, 3.0, 10.0


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    lines: tuple[str, ...]


@dataclass
class _Item:
    """Written text that is never parted. `cost` is that of a break after it."""

    text: str
    start: float
    end: float
    last: WordTime
    cost: float = 0.0


def _break_cost(item: _Item, following: WordTime) -> float:
    if item.text[-1] == "\n" or item.last.after not in (GAP, ","):
        return 0.0
    if item.last.after == ",":
        return _CLAUSE if item.text[-1] == " " or not item.text[-1].isascii() else 4 * _CLAUSE
    if item.text.endswith(". "):
        return _AFTER_ABBREVIATION
    if item.text[-1] != " " and item.text[-1] < "\u0e00":  # later scripts need no spaces
        return _IN_A_WORD
    return _BETWEEN_WORDS[looseness(item.last.text, following.text)]


def _fitted(item: _Item) -> list[_Item]:
    """One that is longer than a line, such as an address, in parts that share its time."""
    if len(item.text.rstrip()) <= LINE:
        return [item]
    parts = textwrap.wrap(item.text.rstrip(), LINE - 1, drop_whitespace=False)
    parts[-1] += item.text[len(item.text.rstrip()) :]
    pace = (item.end - item.start) / sum(map(len, parts))
    edges = [item.start + pace * count for count in accumulate(map(len, parts), initial=0)]
    costs = [*[_BETWEEN_WORDS[1]] * (len(parts) - 1), item.cost]
    spans = zip(parts, edges, edges[1:], costs, strict=False)
    return [_Item(text, start, end, item.last, cost) for text, start, end, cost in spans]


class Cues:
    """`add` words as they come, then `finish`. Each returns the cues that are settled."""

    def __init__(self) -> None:
        self._items: list[_Item] = []
        self._open: _Item | None = None  # to which further words may belong

    def add(self, words: list[WordTime]) -> list[Cue]:
        for word in words:
            if self._open and not word.caption.strip():
                self._open.end, self._open.last = word.end, word
            elif word.caption.strip():
                if self._open:
                    self._items += _fitted(replace(self._open, cost=_break_cost(self._open, word)))
                self._open = _Item(word.caption, word.start, word.end, word)
        return self._settle(self._open.start, 3) if self._open and len(self._items) > WINDOW else []

    def finish(self, seconds: float) -> list[Cue]:
        """`seconds` is the length of the audio."""
        self._items += _fitted(self._open) if self._open else []
        return self._settle(seconds, 0)

    def _settle(self, until: float, kept: int) -> list[Cue]:
        """All cues but the last `kept`, which later words may change."""
        items, starts = self._items, [*(item.start for item in self._items), until]
        spans = _cheapest(items, starts)
        spans = spans[: len(spans) - kept]
        self._items = items[spans[-1][2] :] if spans else items
        cues = []
        for first, cut, past in spans:
            parts = (items[first:cut], items[cut:past])
            lines = tuple(" ".join("".join(i.text for i in part).split()) for part in parts if part)
            needed = max(SHORTEST, sum(map(len, lines)) / READING)
            end = max(items[past - 1].end + LINGER, starts[first] + needed)
            cues.append(Cue(starts[first], min(end, starts[past]), lines))
        return cues


def _cheapest(items: list[_Item], starts: list[float]) -> list[tuple[int, int, int]]:
    """For each cue: its first item, the first of its second line, and one past its last."""
    left = [0, *accumulate(len(item.text) for item in items)]
    right = [0, *(at + len(item.text.rstrip()) for at, item in zip(left, items, strict=False))]
    best: list[tuple[float, int, int]] = [(0.0, 0, 0)]  # by `past`: the cost, `first` and `cut`
    for past in range(1, len(items) + 1):
        options, within = [], 0.0
        lowest = past  # of the items at which a last line may start
        for first in reversed(range(past)):
            length = right[past] - left[first]
            if length <= LINE:
                lines, cut, lowest = 0.0, past, first
            else:
                lines, cut = _two_lines(items, left, right, first, lowest, past)
            if cut < 0:
                break
            if first < past - 1:
                within += _cost_within(items[first], starts[first + 1])
            shown, spoken = starts[past] - starts[first], items[past - 1].end - starts[first]
            hurry = 60 * max(1 - shown / SHORTEST, 0) + 25 * (shown < SHORTEST)
            hurry += 3 * max(length / READING - shown, 0) + 3 * max(spoken + LINGER - LONGEST, 0)
            options.append((best[first][0] + _CUE + lines + within + hurry, first, cut))
        cost, first, cut = min(options)
        best.append((cost + items[past - 1].cost, first, cut))
    spans, past = [], len(items)
    while past:
        spans.append((*best[past][1:], past))
        past = best[past][1]
    return spans[::-1]


def _cost_within(item: _Item, following: float) -> float:
    """Of keeping an item in one cue with the next, which starts at `following`."""
    ending = _BLOCK_WITHIN if item.text[-1] == "\n" else _SENTENCE_WITHIN * (not item.cost)
    return ending + 20 * max(following - item.end - 1, 0)


def _two_lines(
    items: list[_Item], left: list[int], right: list[int], first: int, lowest: int, past: int
) -> tuple[float, int]:
    """The cost of the best place to begin a second line, and that place; -1 if there is none."""
    best = (float("inf"), -1)
    for cut in range(lowest, past):
        if (upper := right[cut] - left[first]) > LINE:
            break
        uneven = abs(upper - (right[past] - left[cut])) / LINE
        best = min(best, (0.3 * items[cut - 1].cost + 2 * uneven, cut))
    return best
