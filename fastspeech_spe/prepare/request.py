"""What a prepared corpus is made from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Request:
    """What to prepare. Paths are absolute; "" is none."""

    corpus: str
    tokens: str
    language: str
    lexicon: str
    splits: str = ""
    durations: str = ""
