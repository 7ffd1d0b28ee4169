"""A text of any kind, from a string, a stream or a file. Each parser loads when it is needed."""

import io
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain
from pathlib import Path
from typing import BinaryIO, TypeAlias

from fastspeech_spe.documents.blocks import MOST_CHARACTERS, Block, Cast, Origin
from fastspeech_spe.documents.kinds import HEAD, MARKUPS, SUFFIXES, declared_kind, guessed_kind
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import utf8_only
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.text.front_end import NothingToSpeak, changed, check_decoded
from fastspeech_spe.tokens import Chapter, Lead, Word

Source: TypeAlias = "str | Path | Iterable[str] | Document"
Pieces: TypeAlias = Iterator[list[Word]]
NO_VOICE = Cast()


class Document(ABC):
    title = author = ""
    path: Path | None = None
    size = 0  # of its source, in which `position` counts; 0 for a stream, which is read only once

    @staticmethod
    def of(source: Source, markup: str = "auto") -> "Document":
        """A `Path` is a file to read, a `str` the text itself, and other strings its chunks."""
        if markup not in MARKUPS:
            raise UserError(f"'markup' must be one of {', '.join(MARKUPS)}, not {markup!r}.")
        if isinstance(source, Document):
            return source
        if isinstance(source, Path):
            return _of_file(source, markup)
        if markup == "epub":
            raise UserError("An EPUB must be a file: give --file, or in Python a Path.")
        if not isinstance(source, str):
            return _Stream(source, markup)
        kind = guessed_kind(source) if markup == "auto" else markup
        return _Plain(source, markup == "text") if kind == "text" else _Parsed(source, kind)

    @abstractmethod
    def pieces(self, front_end: FrontEnd, cast: Cast = NO_VOICE) -> Pieces:
        """As `FrontEnd.pieces`."""

    def position(self, file: str, offset: int) -> int:
        return offset

    def error(self, word: Word, fault: UserError) -> UserError:
        """`fault`, with what is known of its place. `word` begins its sentence."""
        place = ", ".join(str(part) for part in (self.path, word.file) if part)
        return UserError(f"{place}: {fault}") if place else fault


def read_chunks(source: Path | BinaryIO) -> Iterator[str]:
    """A line at a time, or part of a long one. Line ends stay as they are, so offsets are true."""
    raw = source.open("rb") if isinstance(source, Path) else source
    name = source if isinstance(source, Path) else "Standard input"
    with utf8_only(name), io.TextIOWrapper(raw, "utf-8-sig", newline="") as file:
        yield from iter(partial(file.readline, HEAD), "")


def _whole(chunks: Iterable[str], name: str) -> str:
    text = io.StringIO(newline="")
    for chunk in chunks:
        if text.write(chunk) and text.tell() > MOST_CHARACTERS:
            raise UserError(
                f"{name or 'The text'} has over {MOST_CHARACTERS:,} characters, which is the limit "
                "for a document with markup. Split it."
            )
    return text.getvalue()


def _declared(chunks: Iterable[str]) -> tuple[str, Iterator[str]]:
    """Their kind, from as few of them as can tell it; and the chunks again."""
    head, rest = "", iter(chunks)
    for chunk in rest:
        if kind := declared_kind(head := head + chunk):
            return kind, chain([head], rest)
    return "text", iter([head])


def _named_kind(path: Path, markup: str) -> str:
    kind = SUFFIXES.get(path.suffix.lower(), markup) if markup == "auto" else markup
    if not path.exists() or (path.is_dir() and kind != "epub"):
        raise UserError(f"There is no file {path}.")
    return kind


def _of_file(path: Path, markup: str) -> Document:
    kind = _named_kind(path, markup)
    document: Document
    if kind == "epub":
        document = _Book(path)
    elif not path.is_file():  # a pipe
        document = _Stream(read_chunks(path), kind, str(path))
    else:
        declared, chunks = _declared(read_chunks(path))
        if kind == "auto" or (markup == "auto" and declared == "ssml"):
            kind = declared
        if kind == "text":
            document = _Plain(path, markup == "text")
        else:
            document = _Parsed(_whole(chunks, str(path)), kind, str(path))
    document.path, document.title = path, document.title or path.stem
    return document


class _Plain(Document):
    def __init__(self, source: str | Path, literal: bool) -> None:
        self._source, self._literal = source, literal
        self.size = max(len(source) if isinstance(source, str) else source.stat().st_size, 1)

    def pieces(self, front_end: FrontEnd, cast: Cast = NO_VOICE) -> Pieces:
        text = self._source if isinstance(self._source, str) else read_chunks(self._source)
        return front_end.pieces(text, self._literal)


class _Stream(Document):
    """Plain text is spoken as it arrives. Any other kind must end first."""

    def __init__(self, chunks: Iterable[str], markup: str, name: str = "") -> None:
        self._chunks, self._markup, self._name = chunks, markup, name

    def pieces(self, front_end: FrontEnd, cast: Cast = NO_VOICE) -> Pieces:
        kind, chunks = self._markup, self._chunks
        if kind == "auto":
            kind, chunks = _declared(chunks)
        if kind == "text":
            yield from front_end.pieces(chunks, self._markup == "text")
        else:
            yield from _Parsed(_whole(chunks, self._name), kind, self._name).pieces(front_end, cast)


class _Structured(Document):
    @abstractmethod
    def blocks(self, cast: Cast) -> Iterator[Block]: ...

    def pieces(self, front_end: FrontEnd, cast: Cast = NO_VOICE) -> Pieces:
        from fastspeech_spe.documents.reading import read_blocks

        pieces = front_end.grouped(read_blocks(self.blocks(cast), front_end, cast))
        if not (first := next(pieces, None)):
            raise NothingToSpeak(self.path)
        yield from chain([first], pieces)


class _Parsed(_Structured):
    def __init__(self, text: str, kind: str, name: str = "") -> None:
        check_decoded(text := _whole([text], name))
        text = re.sub(r"^\ufeff|[\ud800-\udfff]", " ", re.sub(r"\r(?!\n)", "\n", text))
        self._origin, self._kind, self.size = Origin(text, name), kind, max(len(text), 1)
        if kind == "ssml":
            from fastspeech_spe.documents.ssml import parse_ssml as parse
        elif kind == "html":
            from fastspeech_spe.documents.html import parse_html as parse
        else:
            from fastspeech_spe.documents.markdown import parse_markdown as parse
        self._root = parse(self._origin)
        self.title = next((title.text(100) for title in self._root.find("title", "h1")), "")

    def blocks(self, cast: Cast) -> Iterator[Block]:
        if self._kind == "ssml":
            from fastspeech_spe.documents.ssml import Script

            blocks, level = Script(self._origin, cast).blocks(self._root), 0
        else:
            from fastspeech_spe.documents.layout import Layout
            from fastspeech_spe.documents.unspoken import article

            root = article(self._root)
            levels = Counter(int(found.tag[-1]) for found in root.find("h1", "h2", "h3"))
            # Chapters begin at the highest kind of heading of which there are several.
            level = min((level for level, count in levels.items() if count > 1), default=0)
            blocks = Layout(self._origin).blocks(root)
        for count, block in enumerate(blocks):
            if 0 < block.heading <= level or (not count and (level or self.title)):
                block.chapter = block.text[:100] if block.heading else self.title
            yield block


class _Book(_Structured):
    def __init__(self, path: Path) -> None:
        from fastspeech_spe.documents.epub import Epub

        self._epub = epub = Epub(path)
        self.title, self.author, self.size = epub.title, epub.author, sum(epub.sizes.values()) or 1
        self._starts = dict(
            zip(epub.sizes, accumulate(epub.sizes.values(), initial=0), strict=False)
        )

    def blocks(self, cast: Cast) -> Iterator[Block]:
        return self._epub.blocks()

    def position(self, file: str, offset: int) -> int:
        return self._starts[file] + offset


class Lines(Document):
    """Each line of a file that is not blank is a text of its own, and a chapter with no title."""

    def __init__(self, text: str, markup: str, path: Path) -> None:
        self._text, self._markup, self.path, self.size = text, markup, path, max(len(text), 1)
        self.lines = list(re.finditer(r"\S[^\r\n]*", text))

    def pieces(self, front_end: FrontEnd, cast: Cast = NO_VOICE) -> Pieces:
        spoke = False
        for number, line in enumerate(self.lines, 1):
            chapter: Chapter | None = Chapter(number, "")
            try:
                for words in Document.of(line[0], self._markup).pieces(front_end, cast):
                    at, spoke = line.start(), True
                    words = [changed(w, source=(at + w.source[0], at + w.source[1])) for w in words]
                    lead = words[0].lead or Lead()
                    words[0] = changed(words[0], lead=Lead(lead.pause, lead.rest, chapter))
                    chapter = None
                    yield words
            except NothingToSpeak:
                continue
            except UserError as error:
                raise self._error_at(line.start(), error) from None
        if not spoke:
            raise NothingToSpeak(self.path)

    def error(self, word: Word, fault: UserError) -> UserError:
        return self._error_at(word.source[0], fault)

    def _error_at(self, offset: int, fault: UserError) -> UserError:
        line = len(re.findall(r"\r\n?|\n", self._text[:offset])) + 1
        return UserError(f"{self.path}, line {line}: {str(fault).removeprefix('Line 1, ')}")


def in_parts(path: Path, markup: str = "auto") -> Document:
    """As it is spoken into a folder: plain text by its lines, and any other by its chapters."""
    kind = _named_kind(path, markup)
    if kind == "epub" or (kind not in ("auto", "text") and not path.is_fifo()):
        return Document.of(path, markup)
    lines = Lines(text := "".join(read_chunks(path)), markup, path)
    if kind == "auto" and declared_kind(text[:HEAD]) in ("ssml", "html"):
        is_list = len(lines.lines) > 1 and all(line[0].startswith("<speak") for line in lines.lines)
        return lines if is_list else Document.of(path if path.is_file() else text)
    return lines if kind in ("auto", "text") else Document.of(text, kind)
