"""Blocks → words, each with its style, its place in the source and the silence around it."""

import re
from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate, groupby

import numpy as np

from fastspeech_spe.documents.blocks import PLAIN, Block, Break, Cast, Phrase, Run, Style
from fastspeech_spe.errors import UserError
from fastspeech_spe.text import FrontEnd, lines
from fastspeech_spe.text.captions import MOST_PUNCTUATION, item_text, one_line, part_gap
from fastspeech_spe.text.characters import LETTER
from fastspeech_spe.text.front_end import changed, extend_last
from fastspeech_spe.text.markup import LONGEST_PAUSE, MARKUP, escaped, pause_seconds
from fastspeech_spe.text.pasted import FOOTNOTE_MARK
from fastspeech_spe.text.reader import Reader, SayAs
from fastspeech_spe.tokens import GAP, Anchor, Chapter, Lead, Span, Word

Styled = tuple[Word, tuple[Phrase, ...]]
NO_SILENCE = 1e-6  # seconds: a pause of 0 would leave the usual one
_SPACES = str.maketrans(dict.fromkeys(f"\n\r\t\f\x85\u2028\u2029{LETTER}", " "))


def read_blocks(blocks: Iterable[Block], front_end: FrontEnd, cast: Cast) -> Iterator[Word]:
    return _shaped(_Joiner(front_end).words(blocks), cast)


def _without_note_marks(runs: list[Run]) -> list[Run]:
    """Those that are typed, such as "so.[2]"."""
    text = "".join(
        run.text if run.said is None and not run.code else "\0" * len(run.text) for run in runs
    )
    marks = [found.span() for found in re.finditer(FOOTNOTE_MARK, text)][::-1]
    if not marks:
        return runs
    kept, at = [], 0
    for run in runs:
        start, end = 0, len(run.text)
        while marks and marks[-1][0] < at + end:
            kept.append(run.part(start, max(marks[-1][0] - at, 0)))
            start = min(marks[-1][1] - at, end)
            if marks[-1][1] > at + end:
                break
            marks.pop()
        kept.append(run.part(start, end) if start else run)
        at += end
    return kept


class _Texts:
    """A block as it is said and as it is shown, and the way from one to the next to the source."""

    def __init__(self, block: Block, reader: Reader) -> None:
        self.runs = runs = _without_note_marks(
            [r for r in block.runs if r.text or r.said or r.event is not None]
        )
        shown = [run.text.translate(_SPACES) for run in runs]
        said = []
        for run, text, following in zip(runs, shown, [*shown[1:], ""], strict=False):
            if isinstance(run.said, SayAs):
                reading = escaped(reader.say_as(text, run.said)).strip()
                said.append(f" {reading}" if following[:1] in ("'", "’") else f" {reading} ")
            else:
                said.append(text if run.said is None else run.said.replace(LETTER, " "))
        self.shown, self.said = "".join(shown), "".join(said)
        self.shown_at = [0, *accumulate(map(len, shown))]
        self.said_at = [0, *accumulate(map(len, said))]
        if (safe := escaped(self.said)) != self.said:
            edges = zip(runs, self.said_at, self.said_at[1:], strict=False)
            self.said = "".join((safe if run.literal else self.said)[a:b] for run, a, b in edges)

    def take_events(self) -> deque[tuple[int, Run]]:
        """Each with its place in what is said. A typed pause is one, so it may come first."""
        places = zip(self.said_at, self.runs, strict=False)
        events = [(at, run) for at, run in places if run.event is not None]

        def take(match: re.Match[str]) -> str:
            if match["phones"]:
                return match[0]
            pause = Break(pause_seconds(match))
            events.append((match.start(), Run("", self.locate(match.span())[1], event=pause)))
            return " " * len(match[0])

        if re.search(r"[\[<]", self.said):
            self.said = re.sub(MARKUP, take, self.said)
        return deque(sorted(events, key=lambda event: event[0]))

    def locate(self, said: Span) -> tuple[Span, Span, Style]:
        """Where a word is shown, where it is in the source, and its style."""
        first, last = (
            bisect_right(self.said_at, said[0]) - 1,
            bisect_left(self.said_at, said[1]) - 1,
        )
        (shown_start, start), (shown_end, end) = (
            self._edge(first, said[0], 0),
            self._edge(last, said[1], 1),
        )
        style = self.runs[first].style
        if last > first:
            emphases = (run.style.emphasis for run in self.runs[first : last + 1])
            style = style._replace(emphasis=max(emphases, key=abs))
        return (shown_start, shown_end), (start, max(start, end)), style

    def _edge(self, index: int, said: int, side: int) -> tuple[int, int]:
        run, within = self.runs[index], said - self.said_at[index]
        if run.said is not None:
            return self.shown_at[index + side], run.source[side]
        return self.shown_at[index] + within, run.source_of(within, within)[side]


@dataclass
class _Item:
    """The words that share a written item, and the events among and after them."""

    shown: Span
    source: Span
    members: list[tuple[Word, Style] | Run] = field(default_factory=list)
    caption: str = ""

    def take_in(self, shown: Span, source: Span) -> bool:
        """Grow by a word, if it overlaps. Words that we added share the source of the next."""
        is_added = self.source[0] == self.source[1]
        if not (is_added or shown[0] < self.shown[1] or source[0] < self.source[1]):
            return False
        self.shown = self.shown[0], max(self.shown[1], shown[1])
        self.source = source if is_added else (self.source[0], max(self.source[1], source[1]))
        return True


def _items(block: Block, front_end: FrontEnd) -> Iterator[_Item]:
    """The first has no words: only the events that come before any."""
    texts = _Texts(block, front_end.reader)
    first = item = _Item((0, 0), (0, 0))
    try:
        events = texts.take_events()
        for word in front_end.decoded(texts.said):
            while events and events[0][0] <= word.source[0]:
                item.members.append(events.popleft()[1])
            shown, source, style = texts.locate(word.source)
            if item is first or not item.take_in(shown, source):
                gap = texts.shown[item.shown[1] : shown[0]]
                ending, opening = ("", one_line(gap).lstrip()) if item is first else part_gap(gap)
                item.caption += item_text(texts.shown[slice(*item.shown)]) + ending
                yield item
                item = _Item(shown, source, caption=opening[-MOST_PUNCTUATION:])
            item.members.append((word, style))
    except UserError as error:
        raise block.origin.error(_fault(block, item.source[1], error), error) from None
    ending = part_gap(texts.shown[item.shown[1] :])[0].rstrip() + ("\n" if block.rest else " ")
    item.caption += item_text(texts.shown[slice(*item.shown)]) + ending
    item.members += [run for _, run in events]
    yield item


def _fault(block: Block, read_to: int, error: UserError) -> int:
    """Where what the message quotes is in the source; failing that, how far the block was read."""
    start, end = max(read_to, block.runs[0].source[0]), block.runs[-1].source[1]
    quoted = re.findall("'([^']+)'", str(error))
    places = (
        block.origin.text.find(text.strip("/"), max(start - 200, 0), end) for text in quoted[::-1]
    )
    return next((at for at in places if at >= 0), start)


class _Joiner:
    """Holds each word back until the next, since the breaks and rests between are its own."""

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._held: list[Word] = []  # one word, once there is any
        self._phrases: tuple[Phrase, ...] = ()
        self._lead, self._marks, self._chapters = Lead(), list[Anchor](), 0

    def words(self, blocks: Iterable[Block]) -> Iterator[Styled]:
        title = None
        for block in blocks:
            title, origin = title if block.chapter is None else block.chapter, block.origin
            opens = True
            for item in _items(block, self._front_end) if block.runs else ():
                caption, written = item.caption, origin.text[slice(*item.source)]
                for member in item.members:
                    if isinstance(member, Run):
                        try:
                            self._take(member.event)
                        except UserError as error:
                            raise origin.error(member.source[0], error) from None
                        continue
                    if opens:
                        self._open(block, title)
                        title, opens = None, False
                    yield from ((word, self._phrases) for word in self._held)
                    word = changed(
                        member[0],
                        source=item.source,
                        written=written,
                        caption=caption,
                        file=origin.file,
                    )
                    self._hold(word, member[1])
                    caption = ""
            if block.runs and opens and block.heading:
                continue
            self._rest(block.rest)
        self._anchor_marks()
        yield from ((changed(word, rest=0.0), self._phrases) for word in self._held)

    def _open(self, block: Block, title: str | None) -> None:
        if title is not None:
            self._chapters += 1
            self._rest(lines.CHAPTER)
            self._lead = replace(self._lead, chapter=Chapter(self._chapters, title))
        elif block.heading and self._held:
            self._lead = lines.BEFORE_HEADING

    def _hold(self, word: Word, style: Style) -> None:
        if style != PLAIN:
            word = changed(word, **{name: getattr(style, name) for name in Style._fields[:-1]})
        if self._marks or self._lead != Lead():
            marks = (replace(mark, seconds=mark.seconds - self._lead.pause) for mark in self._marks)
            word = changed(
                word, marks=tuple(marks), lead=None if self._lead == Lead() else self._lead
            )
            self._lead, self._marks = Lead(), []
        self._held, self._phrases = [word], style.phrases

    def _rest(self, seconds: float) -> None:
        if self._held and seconds > self._held[0].rest:
            self._held = [changed(self._held[0], rest=seconds)]

    def _anchor_marks(self) -> None:
        """To the end of the held word, since silence and not a word follows them."""
        if self._held and self._marks:
            word = self._held[0]
            marks = (Anchor(mark.name, word.pause, from_end=True) for mark in self._marks)
            self._held, self._marks = [changed(word, marks=(*word.marks, *marks))], []

    def _take(self, event: Break | str | None) -> None:
        if not isinstance(event, Break):
            self._marks.append(Anchor(event or "", self._lead.pause))
        elif not self._held:
            pause = self._lead.pause + (event.pause or event.rest or 0)
            if pause > LONGEST_PAUSE:
                raise UserError(f"The breaks before the first word last over {LONGEST_PAUSE:g} s.")
            self._lead = replace(self._lead, pause=pause)
        elif event.pause or event.rest is not None:
            self._anchor_marks()
            extend_last(self._held, ",", event.pause or 0)
            self._rest(event.rest or 0)
        elif (word := self._held[0]).after == ",":
            self._held = [changed(word, after=GAP)]
        elif word.after != GAP:
            self._held = [changed(word, pause=word.pause or NO_SILENCE)]


def _shaped(words: Iterable[Styled], cast: Cast, depth: int = 0) -> Iterator[Word]:
    """Give each phrase its contour and its length, the innermost first."""
    for phrases, group in groupby(words, lambda styled: styled[1][depth : depth + 1]):
        if not phrases:
            yield from (word for word, _ in group)
            continue
        shaped, phrase = list(_shaped(group, cast, depth + 1)), phrases[0]
        if phrase.contour:
            ends = np.cumsum([len(word.tokens) for word in shaped])
            middles = (ends - np.diff(ends, prepend=0) / 2) / ends[-1]
            shares, targets = zip(*phrase.contour, strict=True)
            heights = np.interp(middles, shares, targets).tolist()
            shaped = [changed(w, pitch=w.pitch + h) for w, h in zip(shaped, heights, strict=True)]
        if phrase.seconds and cast.seconds:
            for _ in range(2):  # again, since pauses do not stretch
                factor = cast.seconds(shaped) / phrase.seconds
                shaped = [changed(word, speed=word.speed * factor) for word in shaped]
        yield from shaped
