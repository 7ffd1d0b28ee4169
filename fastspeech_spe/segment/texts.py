"""The text beside a recording, as paragraphs: plain, Markdown, EPUB, SRT or WebVTT."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby
from pathlib import Path

from fastspeech_spe.corpus.tables import read_lines
from fastspeech_spe.documents.blocks import Block, Origin
from fastspeech_spe.documents.epub import Epub
from fastspeech_spe.documents.layout import Layout
from fastspeech_spe.documents.markdown import parse_markdown
from fastspeech_spe.errors import UserError

LARGEST_TEXT = 10_000_000  # bytes; a 20-hour book has one million
TIMING = re.compile(r"\s*[\d:.,]+\s*-->\s*\d")
TAG = re.compile(r"<[^<>]*>|\{\\[^{}]*\}")
# What subtitles show and nobody says: [music], (laughs), ♪, >>, a dash, or a NAME: in capitals.
UNSAID = re.compile(r"\[[^\[\]]*\]|^\([^()]*\)|[♪♫]|>>|^\s*-\s*(?!\d)|^[A-Z][A-Z .]+:(?= .*[a-z])")

Line = tuple[int, str]  # its number in the file, and its text


class Paragraph:
    def __init__(self, lines: Iterable[Line], name: str = "", between: str = "\n") -> None:
        """`name` is its file's, or empty for what a model heard."""
        self._numbers, texts = zip(*lines, strict=True)
        self._ends = list(accumulate(len(text) + len(between) for text in texts))
        self._name, self.text = name, between.join(texts)

    def place(self, offset: int) -> str:
        """Such as "book.txt, line 3"."""
        line = self._numbers[bisect_right(self._ends, offset, hi=len(self._ends) - 1)]
        return f"{self._name}, line {line}" if self._name else "the model's transcript"


def read_paragraphs(path: Path) -> list[Paragraph]:
    if (suffix := path.suffix.lower()) == ".epub":
        return list(_of_blocks(Epub(path).blocks(), path))
    _check_size(path, path.stat().st_size)
    lines = read_lines(path)
    if suffix in (".md", ".markdown"):
        origin = Origin("\n".join(lines), str(path))
        return list(_of_blocks(Layout(origin).blocks(parse_markdown(origin)), path))
    if suffix in (".srt", ".vtt") or any(map(TIMING.match, lines[:10])):
        if not (said := list(_subtitles(lines))):
            raise UserError(f"{path} has no cues, such as 00:00:01,000 --> 00:00:04,000 and words.")
        return [Paragraph(said, path.name, " ")]
    groups = groupby(enumerate(lines, 1), lambda line: bool(line[1].strip()))
    return [Paragraph(own, path.name) for is_text, own in groups if is_text]


def _of_blocks(blocks: Iterable[Block], path: Path) -> Iterator[Paragraph]:
    size = 0
    for origin, own in groupby(blocks, lambda block: block.origin):
        breaks = [found.start() for found in re.finditer("\n", origin.text)]
        name = ", ".join(filter(None, (path.name, origin.file)))
        for runs in (block.runs for block in own if block.runs):
            lines = [(bisect_left(breaks, run.source[0]) + 1, _shown(run.text)) for run in runs]
            _check_size(path, size := size + sum(len(text) for _, text in lines))
            yield Paragraph(lines, name, "")


def _shown(text: str) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFC", text))


def _check_size(path: Path, size: int) -> None:
    if size > LARGEST_TEXT:
        raise UserError(f"{path} has over {LARGEST_TEXT // 10**6} MB of text, which is the limit.")


def _subtitles(lines: list[str]) -> Iterator[Line]:
    """What is said. The times are not used: they are set for reading, not for cutting."""
    in_cue, before, shown = False, list[str](), list[str]()
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if TIMING.match(line):
            in_cue, before, shown = True, shown, []
        elif not line or (line.strip().isdigit() and TIMING.match(following)):
            in_cue = False
        elif in_cue and (text := html.unescape(TAG.sub("", line)).strip()):
            shown.append(text)
            # Rolling captions show each line again above the next.
            if text not in before and (said := UNSAID.sub("", text).strip()):
                yield number, said
