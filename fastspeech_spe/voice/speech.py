"""What a voice says."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.tokens import GAP, Span

WORDLESS = 0.25  # seconds of silence, where a text with no words must still give audio


@dataclass(frozen=True)
class WordTime:
    text: str  # as spoken
    start: float  # seconds from the start of the whole text
    end: float
    # These are as a Word's.
    written: str = ""
    source: Span = (0, 0)
    file: str = ""
    caption: str = ""
    after: str = GAP


@dataclass(frozen=True)
class MarkTime:
    name: str
    time: float


@dataclass(frozen=True)
class ChapterTime:
    number: int  # from 1
    title: str
    start: float


@dataclass(frozen=True, eq=False)
class Speech:
    audio: np.ndarray  # float32, within ±1
    mel: np.ndarray  # (bands, frames)
    words: list[WordTime]
    sample_rate: int = MEL.sample_rate
    marks: list[MarkTime] = field(default_factory=list)
    chapters: list[ChapterTime] = field(default_factory=list)  # that begin in it

    @staticmethod
    def join(pieces: Sequence["Speech"]) -> "Speech":
        return Speech(
            np.concatenate([piece.audio for piece in pieces]),
            np.concatenate([piece.mel for piece in pieces], axis=1),
            [word for piece in pieces for word in piece.words],
            marks=[mark for piece in pieces for mark in piece.marks],
            chapters=[chapter for piece in pieces for chapter in piece.chapters],
        )

    @staticmethod
    def silence(seconds: float) -> "Speech":
        frames = round(seconds / MEL.frame_seconds)
        mel = np.full((MEL.bands, frames), math.log(MEL.floor), np.float32)
        return Speech(np.zeros(frames * MEL.hop, np.float32), mel, [])

    def moved(self, seconds: float) -> "Speech":
        """With every time so much later."""
        return replace(
            self,
            words=[replace(w, start=w.start + seconds, end=w.end + seconds) for w in self.words],
            marks=[replace(mark, time=mark.time + seconds) for mark in self.marks],
            chapters=[replace(c, start=c.start + seconds) for c in self.chapters],
        )

    def save(self, path: str | Path) -> None:
        """The suffix chooses the format. An `.m4b` or `.m4a` gets the chapters."""
        from fastspeech_spe.audio.writing import Tags, write_audio

        tags = Tags(chapters=[(chapter.title, chapter.start) for chapter in self.chapters])
        write_audio(path, self.audio, self.sample_rate, tags=tags)
