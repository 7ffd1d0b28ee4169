"""The models that listen to audio, asked together."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from fastspeech_spe.metrics.intelligibility import Judge
from fastspeech_spe.metrics.speakers import SpeakerEncoder

if TYPE_CHECKING:
    from fastspeech_spe.metrics.naturalness import Naturalness


@dataclass(frozen=True)
class Judges:
    recogniser: Judge | None = None
    naturalness: "Naturalness | None" = None
    speakers: SpeakerEncoder | None = None  # it needs a reference, so `scores` leaves it out

    @staticmethod
    def load(
        wer: bool = False,
        naturalness: bool = False,
        language: str = "english",
        similarity: bool = False,
    ) -> "Judges":
        rater = None
        if naturalness:
            from fastspeech_spe.metrics.naturalness import Naturalness  # it imports torch

            rater = Naturalness()
        recogniser = Judge(language=language) if wer else None
        return Judges(recogniser, rater, SpeakerEncoder() if similarity else None)

    def __bool__(self) -> bool:
        return bool(self.names)

    @property
    def names(self) -> list[str]:
        return [judge.name for judge in vars(self).values() if judge]

    def scores(self, text: str, audio: np.ndarray, sample_rate: int) -> dict[str, Any]:
        """One utterance's entries, under the keys that `catalog.means` reads."""
        row: dict[str, Any] = {}
        if self.recogniser:
            hearing = self.recogniser.hear(text, audio, sample_rate)
            row |= {"word_errors": hearing.errors, "words": hearing.words, "heard": hearing.heard}
        if self.naturalness:
            row |= self.naturalness.rate(audio, sample_rate)
        return row


NO_JUDGES = Judges()
