"""Word error rate: a speech recogniser listens, and its words are checked against the text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from fastspeech_spe.errors import UserError, needs_extra

JUDGE = "facebook/wav2vec2-base-960h"
JUDGE_RATE = 16000
SHORTEST = 400  # samples: the span of the judge's first frame


@dataclass(frozen=True)
class Hearing:
    text: str
    heard: str
    errors: int  # words substituted, dropped or inserted
    words: int  # in the text


def word_errors(text: str, heard: str) -> Hearing:
    """The edit distance in words. Case and punctuation do not count; a hyphen parts words."""
    wanted, found = _words(text), _words(heard)
    row = list(range(len(found) + 1))
    for count, word in enumerate(wanted, 1):
        above, row = row, [count]
        for index, other in enumerate(found):
            row.append(min(above[index] + (word != other), above[index + 1] + 1, row[-1] + 1))
    return Hearing(text, heard, row[-1], len(wanted))


def word_error_rate(hearings: Iterable[Hearing]) -> float:
    """All errors over all words, as a fraction: long sentences weigh more."""
    errors, words = np.sum([(hearing.errors, hearing.words) for hearing in hearings], axis=0)
    return float(errors / words)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+(?:'\w+)*", text.lower().replace("’", "'"))


class Judge:
    """An English recogniser with no language model, so that it cannot guess a slurred word."""

    def __init__(self, name: str = JUDGE) -> None:
        with needs_extra("wer"):
            from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor
        try:
            self._processor = Wav2Vec2Processor.from_pretrained(name)
            # Masking is for training, and would ask for a weight that the checkpoint lacks.
            model = Wav2Vec2ForCTC.from_pretrained(name, use_safetensors=True, mask_time_prob=0.0)
        except OSError as error:
            raise UserError(
                f"Cannot load the judge {name}, which is downloaded on first use: {error}"
            ) from error
        self.name, self._model = name, model.eval()

    def transcribe(self, audio: np.ndarray, sample_rate: int) -> str:
        import soxr
        import torch

        audio = soxr.resample(np.asarray(audio, np.float32), sample_rate, JUDGE_RATE)
        if len(audio) < SHORTEST:
            return ""
        inputs = self._processor(audio, sampling_rate=JUDGE_RATE, return_tensors="pt")
        with torch.inference_mode():
            letters = self._model(inputs.input_values).logits[0].argmax(-1)
        return self._processor.decode(letters).lower()

    def hear(self, text: str, audio: np.ndarray, sample_rate: int) -> Hearing:
        """Check `audio` against `text`, whose numbers and abbreviations are first spelled out."""
        from fastspeech_spe.text import normalize

        return word_errors(normalize(text), self.transcribe(audio, sample_rate))
