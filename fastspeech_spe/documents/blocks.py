"""What every kind of document becomes: blocks, each a few runs of text in one style."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from fastspeech_spe.errors import UserError
from fastspeech_spe.text.reader import SayAs
from fastspeech_spe.tokens import Span, Word

MOST_CHARACTERS = 10_000_000  # of a document, or of one file in an EPUB


class Origin(NamedTuple):
    """The characters that offsets count, and what to call them in a message."""

    text: str
    name: str = ""
    file: str = ""  # in an EPUB

    def error(self, offset: int, message: object) -> UserError:
        line, start = self.text.count("\n", 0, offset) + 1, self.text.rfind("\n", 0, offset)
        place = ", ".join(filter(None, [self.name, self.file, f"line {line}"]))
        return UserError(
            f"{place if self.name else place.title()}, column {offset - start}: {message}"
        )


@dataclass(frozen=True)
class Cast:
    """What a document may need to know of the voice that reads it."""

    pitches: Mapping[str, float] = field(default_factory=lambda: {"": 200.0})  # Hz, by speaker
    speaker: str = ""  # who reads, unless the document names another
    seconds: Callable[[list[Word]], float] | None = None  # that some words take


@dataclass(frozen=True, eq=False)
class Phrase:
    """Words that are shaped together."""

    seconds: float | None
    contour: tuple[tuple[float, float], ...]  # a share of its length, and semitones to add there


class Style(NamedTuple):
    """As a Word's fields of the same names."""

    emphasis: float = 0.0
    speed: float = 1.0
    pitch: float = 0.0
    energy: float = 0.0
    speaker: str | None = None
    phrases: tuple[Phrase, ...] = ()  # the outermost first


PLAIN = Style()


class Break(NamedTuple):
    """`pause` and `rest` are as a Word's. With neither, it takes away a comma's pause."""

    pause: float | None = None
    rest: float | None = None


@dataclass(slots=True)
class Run:
    text: str  # as it is shown
    # As long as `text`, if they match letter for letter. Empty for text that we added.
    source: Span
    style: Style = PLAIN
    said: str | SayAs | None = None  # what to read in its place, or how to read it
    literal: bool = False  # "[pause]" and phones in braces are text like any other
    event: Break | str | None = None  # or a mark's name
    code: bool = False

    def source_of(self, start: int, end: int) -> Span:
        """Of a part of its text."""
        first, last = self.source
        return (first + start, first + end) if last - first == len(self.text) else self.source

    def part(self, start: int, end: int) -> "Run":
        return replace(self, text=self.text[start:end], source=self.source_of(start, end))


@dataclass(slots=True)
class Block:
    """A heading, a paragraph, an item, a table's row or a line of code. A sentence ends with it."""

    origin: Origin
    runs: list[Run]
    rest: float = 0.0
    heading: int = 0  # its level, from 1
    chapter: str | None = None  # the title of one that begins here
    ids: tuple[str, ...] = ()  # by which links point to it

    @property
    def text(self) -> str:
        return " ".join("".join(run.text for run in self.runs).split())
