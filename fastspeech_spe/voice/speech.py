"""What a voice says."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fastspeech_spe.config import MEL


@dataclass(frozen=True)
class WordTime:
    text: str
    start: float  # seconds from the start of the whole text
    end: float


@dataclass(frozen=True, eq=False)
class Speech:
    audio: np.ndarray  # float32, within ±1
    mel: np.ndarray  # (bands, frames)
    words: list[WordTime]
    sample_rate: int = MEL.sample_rate

    @staticmethod
    def join(pieces: Sequence["Speech"]) -> "Speech":
        return Speech(
            np.concatenate([piece.audio for piece in pieces]),
            np.concatenate([piece.mel for piece in pieces], axis=1),
            [word for piece in pieces for word in piece.words],
        )

    def save(self, path: str | Path) -> None:
        """The suffix chooses the format."""
        from fastspeech_spe.audio import write_audio

        write_audio(path, self.audio, self.sample_rate)
