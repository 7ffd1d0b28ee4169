"""How words become the model's token sequence. Shared by preparing, training and speaking."""

from collections.abc import Sequence
from dataclasses import dataclass

START, GAP = "^", " "
# Tokens that stand for silence and may last no frames. Every inventory begins with them, in
# this order, so an id below len(PAUSES) is a pause.
PAUSES = (START, GAP, ",", ".", "?", "!")

SILENT = -200.0  # dB: a word with this `energy` takes its time, and is not heard

Tokens = tuple[str, ...]
Span = tuple[int, int]  # a first index, and one past the last


@dataclass(frozen=True)
class Chapter:
    number: int  # from 1
    title: str


@dataclass(frozen=True)
class Lead:
    """What comes before a word. `pause` and `rest` are as a Word's."""

    pause: float = 0.0
    rest: float = 0.0
    chapter: Chapter | None = None  # that begins here


@dataclass(frozen=True)
class Anchor:
    """A place whose time was asked for: so many seconds from one edge of a word."""

    name: str
    seconds: float = 0.0
    from_end: bool = False


@dataclass(frozen=True)
class Word:
    text: str  # as spoken, without punctuation; each part of a hyphenated word is its own Word
    tokens: Tokens  # phones (English's in ARPAbet, others in IPA) or characters
    after: str = GAP  # the member of PAUSES that follows
    guessed: bool = False  # pronounced by the letter-to-sound model
    pause: float = 0.0  # seconds of silence that the text asked for after this word
    emphasis: float = 0.0  # 1 is ordinary emphasis, 2 strong, and below 0 reduced
    speed: float = 1.0  # a factor on the speaking rate
    pitch: float = 0.0  # semitones
    energy: float = 0.0  # dB
    # The characters of the caller's text that it came from. The words of one written item, such as
    # "$12.50", share theirs; otherwise spans are in order and do not overlap.
    source: Span = (0, 0)
    written: str = ""  # those characters
    file: str = ""  # that holds them, in an EPUB
    # The item as it is shown, without markup and with the punctuation and the space around it.
    # Only an item's first word has one, so that captions add up to the text.
    caption: str = ""
    rest: float = 0.0  # seconds of silence, at normal speed, for what ends here, such as a heading
    lead: Lead | None = None
    speaker: str | None = None  # in place of the one who reads the text
    marks: tuple[Anchor, ...] = ()


def token_sequence(words: Sequence[Word]) -> list[str]:
    """START, then each word's tokens and the pause token after it."""
    return [START, *(token for word in words for token in (*word.tokens, word.after))]


def word_spans(words: Sequence[Word]) -> list[Span]:
    """Each word's first and past-the-end index in `token_sequence(words)`."""
    spans, start = [], 1
    for word in words:
        spans.append((start, start + len(word.tokens)))
        start += len(word.tokens) + 1
    return spans
