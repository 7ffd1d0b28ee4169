"""How words become the model's token sequence. Shared by preparing, training and speaking."""

from collections.abc import Sequence
from dataclasses import dataclass

START, GAP = "^", " "
# Tokens that stand for silence and may last no frames. Every inventory begins with them, in
# this order, so an id below len(PAUSES) is a pause.
PAUSES = (START, GAP, ",", ".", "?", "!")

Tokens = tuple[str, ...]
Span = tuple[int, int]  # a first index, and one past the last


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
