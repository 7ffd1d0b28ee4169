"""Sentences whose homographs are labelled, and sentences as the model sees them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wikipedia import wikipedia

from fastspeech_spe.text.characters import tidied
from fastspeech_spe.text.english.homographs import Reading, readings
from fastspeech_spe.text.english.phonemizer import sentences
from fastspeech_spe.text.english.reader import EnglishReader
from fastspeech_spe.text.front_end import strongest
from fastspeech_spe.tokens import Word

READINGS = [reading for own in readings().values() for reading in own]


class Labelled(NamedTuple):
    text: str
    start: int
    reading: Reading


def from_wikipedia(folder: Path, held_out: bool) -> list[Labelled]:
    by_id = {reading.wikipedia: reading for reading in READINGS}
    return [Labelled(text, start, by_id[name]) for text, start, name in wikipedia(folder, held_out)]


def from_list(name: str) -> list[Labelled]:
    """A file beside this one, with lines like `I read/p it.`"""
    by_name, found = {reading.name: reading for reading in READINGS}, []
    for line in Path(__file__).with_name(name).read_text("utf-8").splitlines():
        for count, word in enumerate(re.finditer(r"\w+/\w", line)):
            text = re.sub(r"/\w", "", line)
            found.append(Labelled(text, word.start() - 2 * count, by_name[word[0].lower()]))
    return found


def sentence_tokens(text: str) -> Iterator[tuple[list[str], list[int]]]:
    """Each sentence's tokens, and where each starts in `text`; -1 for a mark."""
    draft, words, spans, at = tidied(text), [], [], 0
    for written, marks in EnglishReader().split(draft):
        if written:
            words.append(Word(written, (), strongest(marks)))
            spans.append((at, at + len(written)))
        at += len(written) + len(marks)
    sources = draft.sources(spans)
    for tokens, owners in sentences(words):
        yield tokens, [sources[owner][0] if owner >= 0 else -1 for owner in owners]
