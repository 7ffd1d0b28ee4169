"""How words become the model's token sequence. Shared by preparing, training and speaking."""

from collections.abc import Sequence
from dataclasses import dataclass

START, GAP = "^", " "
# Tokens that stand for silence and may last no frames. Every inventory begins with them, in
# this order, so an id below len(PAUSES) is a pause.
PAUSES = (START, GAP, ",", ".", "?", "!")

Tokens = tuple[str, ...]


@dataclass(frozen=True)
class Word:
    text: str  # as spoken, without punctuation; each part of a hyphenated word is its own Word
    tokens: Tokens  # phones (English's in ARPAbet, others in IPA) or characters
    after: str = GAP  # the member of PAUSES that follows
    guessed: bool = False  # pronounced by the letter-to-sound model
    pause: float = 0.0  # seconds of silence that the text asked for after this word


def token_sequence(words: Sequence[Word]) -> list[str]:
    """START, then each word's tokens and the pause token after it."""
    return [START, *(token for word in words for token in (*word.tokens, word.after))]


def word_spans(words: Sequence[Word]) -> list[tuple[int, int]]:
    """Each word's first and past-the-end index in `token_sequence(words)`."""
    spans, start = [], 1
    for word in words:
        spans.append((start, start + len(word.tokens)))
        start += len(word.tokens) + 1
    return spans
