"""The text of recordings that have none, a window at a time. What was heard once is kept."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from threading import Lock

import numpy as np
from scipy.ndimage import uniform_filter1d

from fastspeech_spe.corpus.unsegmented import Source
from fastspeech_spe.metrics.intelligibility import RATE
from fastspeech_spe.progress import progress_bar
from fastspeech_spe.segment.search import AUDIBLE
from fastspeech_spe.segment.sources import Reading
from fastspeech_spe.segment.tape import Tape, frames
from fastspeech_spe.segment.texts import Paragraph
from fastspeech_spe.segment.whisper import Whisper
from fastspeech_spe.tokens import Span
from fastspeech_spe.workers import Map

WINDOW, SHORTEST = frames(29.9), frames(23)  # Whisper takes as long for less
BATCH = 4


def windows(tape: Tape) -> list[Span]:
    """Spans that hold all the voice on the tape, and end in the longest pause that they can."""
    voiced = np.flatnonzero((tape.pitch > 0) & (tape.level > AUDIBLE) & ~tape.is_music)
    spans: list[Span] = []
    stop = 0
    while (following := voiced.searchsorted(stop)) < len(voiced):
        start = max(stop, voiced[following] - frames(0.5))
        stop = min(start + WINDOW, len(tape))
        if stop < len(tape):
            level = tape.level[start + SHORTEST : stop].clip(-30)
            short, long = (uniform_filter1d(level, frames(s), mode="constant") for s in (0.2, 0.7))
            stop -= int((short + long)[::-1].argmin()) + 1
        if voiced.searchsorted(stop) - following > frames(0.1):
            spans.append((int(start), int(stop)))
    return spans


class Transcriber:
    """`journal` has a JSON line for each window: a hash of its sound, its language and text."""

    def __init__(self, name: str, language: str, journal: Path, digests: dict[Source, str]) -> None:
        self.name, self._language, self._journal, self._digests = name, language, journal, digests
        self._known: dict[str, tuple[str, str]] = {}
        self._lock = Lock()
        for line in journal.read_bytes().splitlines() if journal.exists() else ():
            with suppress(ValueError, TypeError):  # a line that a kill cut short
                key, language, text = json.loads(line)
                self._known[key] = language, text

    def transcribe(
        self, readings: list[Reading], parallel: Map
    ) -> tuple[list[list[Paragraph]], str]:
        """Each reading's text, and the language of most of it. What is in another is left out."""
        keys = [
            {self._key(reading, span): span for span in windows(reading.tape)}
            for reading in readings
        ]
        wanted = [{k: span for k, span in own.items() if k not in self._known} for own in keys]
        if total := sum(map(len, wanted)):
            model, done = Whisper(self.name, self._language), 0
            with progress_bar("Transcribing", total) as update:
                for count in parallel(
                    lambda batch: self._hear(model, batch), _batches(readings, wanted)
                ):
                    update(done := done + count)
        heard, lengths = [[self._known[key] for key in own] for own in keys], Counter[str]()
        for language, text in (window for own in heard for window in own):
            lengths[language] += len(text)
        most = max(lengths, key=lengths.__getitem__, default="")
        texts = [[text for language, text in own if text and language == most] for own in heard]
        return [[Paragraph([(0, text)]) for text in own] for own in texts], most

    def _key(self, reading: Reading, span: Span) -> str:
        pieces = [(self._digests[reading.sources[n]], own) for n, own in reading.pieces(*span)]
        given = json.dumps([self.name, self._language, pieces])
        return hashlib.sha256(given.encode()).hexdigest()[:24]

    def _hear(self, model: Whisper, batch: dict[str, np.ndarray]) -> int:
        heard = dict(zip(batch, model.transcribe(list(batch.values())), strict=True))
        with self._lock, self._journal.open("a", encoding="ascii") as file:
            file.writelines("\n" + json.dumps([key, *own]) for key, own in heard.items())
            self._known |= heard
        return len(batch)


def _batches(readings: list[Reading], wanted: list[dict[str, Span]]) -> Iterator[dict]:
    pairs = (
        pair
        for reading, own in zip(readings, wanted, strict=True)
        for pair in zip(own, reading.audio(list(own.values()), RATE), strict=True)
    )
    while batch := dict(islice(pairs, BATCH)):
        yield batch
