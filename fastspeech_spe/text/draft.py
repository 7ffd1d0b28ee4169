"""A text that is being rewritten, and that remembers where each part of it came from."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Literal

from fastspeech_spe.tokens import Span

Edit = tuple[int, int, str]  # a span, and what takes its place

compiled = lru_cache(maxsize=1024)(re.compile)  # at first use: a plain sentence needs few patterns


class Draft:
    """`offset` is where `text` starts in the whole source."""

    def __init__(self, text: str, offset: int = 0) -> None:
        self.text, self._source, self._offset = text, text, offset
        # For each round of edits: their new starts, new ends, old starts and old ends.
        self._rounds: list[tuple[tuple[int, ...], ...]] = []

    def edit(self, edits: Iterable[Edit]) -> None:
        """Make `edits`, which are in order and do not overlap."""
        parts, places, done, shift = [], [(0, 0, 0, 0)], 0, 0
        for start, end, new in edits:
            parts += [self.text[done:start], new]
            places.append((start + shift, start + shift + len(new), start, end))
            done, shift = end, shift + len(new) - (end - start)
        if parts:
            last = len(self.text) + 1
            places.append((last + shift, last + shift, last, last))
            self._rounds.append(tuple(zip(*places, strict=True)))
            self.text = "".join(parts) + self.text[done:]

    def sub(self, pattern: str, reading: str | Callable[[re.Match[str]], str]) -> None:
        """As `re.sub`. A match is one item, less any words at its ends that stay as they were."""
        edits = []
        for match in compiled(pattern).finditer(self.text):
            new = match.expand(reading) if isinstance(reading, str) else reading(match)
            if new != match[0]:
                edits.append(_narrowed(match.start(), match[0], new))
        if edits:
            self.edit(edits)

    def translate(self, table: Mapping[int, str]) -> None:
        text = self.text
        if uneven := {char for char in set(text) if len(table[ord(char)]) != 1}:
            self.edit((i, i + 1, table[ord(c)]) for i, c in enumerate(text) if c in uneven)
        self.text = text.translate(table)

    def normalize(self, form: Literal["NFC", "NFKC"]) -> None:
        """As `unicodedata.normalize`, a letter and its marks at a time."""
        text, normal = self.text, unicodedata.normalize
        if unicodedata.is_normalized(form, text):
            return
        edits, start = [], 0
        for end in range(1, len(text) + 1):
            following = normal(form, text[end : end + 1])
            if following and unicodedata.combining(following[0]):
                continue
            new = normal(form, text[start:end])
            if normal(form, text[start : end + 1]) == new + following:
                edits += [(start, end, new)] * (new != text[start:end])
                start = end
        self.edit(edits)

    def sources(self, spans: list[Span]) -> list[Span]:
        """Where ordered spans of the text came from. Those that meet in one item share its span."""
        for starts, ends, old_starts, old_ends in reversed(self._rounds):
            earlier = []
            for start, end in spans:
                i, j = bisect_right(ends, start), bisect_left(starts, end) - 1
                earlier.append(
                    (
                        old_starts[i] - (starts[i] - start if starts[i] > start else 0),
                        old_ends[j] + (end - ends[j] if end > ends[j] else 0),
                    )
                )
            spans = earlier
        if self._rounds:
            spans = self._shared(spans)
        if offset := self._offset:
            return [(start + offset, end + offset) for start, end in spans]
        return spans

    def _shared(self, spans: list[Span]) -> list[Span]:
        items: list[list[int]] = []  # a start, an end, and how many spans share them
        for start, end in spans:
            while start < end and self._source[start].isspace():
                start += 1
            while start < end and self._source[end - 1].isspace():
                end -= 1
            # A word that a rule added has no source of its own, and joins a neighbour.
            if items and (start < items[-1][1] or start == end or items[-1][0] == items[-1][1]):
                first, last, count = items[-1]
                items[-1] = [first, max(last, end), count + 1]
            else:
                items.append([start, end, 1])
        return [(start, end) for start, end, count in items for _ in range(count)]


def _narrowed(start: int, old: str, new: str) -> Edit:
    while (size := old.find(" ") + 1) and new.startswith(old[:size]):
        start, old, new = start + size, old[size:], new[size:]
    while (space := old.rfind(" ")) >= 0 and new.endswith(old[space:]):
        old, new = old[:space], new[: space - len(old)]
    return start, start + len(old), new
