"""Word error rate: a speech recogniser listens, and its words are checked against the text."""

from collections.abc import Iterator

import numpy as np

from fastspeech_spe.audio import resample
from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.metrics.loading import downloading
from fastspeech_spe.metrics.transcripts import Hearing, word_errors

WAV2VEC2, WHISPER = "facebook/wav2vec2-base-960h", "openai/whisper-small"
RATE = 16000
SHORTEST, LONGEST = 400, 30 * RATE  # samples: wav2vec 2.0's first frame, and Whisper's window
WHISPER_CODES = {"english": "en", "cmn": "zh", "yue": "zh", "nb": "no"}  # where ours differ
TOKENS_A_SECOND = 25  # more than any speech has: Whisper can repeat itself without end


def whisper_code(language: str) -> str:
    code = language.lower().replace("_", "-").split("-")[0]
    return WHISPER_CODES.get(code, code)


class Judge:
    """wav2vec 2.0 for English: with no language model, it cannot guess a slurred word.

    Whisper for any other `language`, which is espeak-ng's name, or "other" to have it detected.
    """

    def __init__(self, name: str | None = None, language: str = "english") -> None:
        self.language = whisper_code(language)
        self.name = name or (WAV2VEC2 if self.language == "en" else WHISPER)
        with needs_extra("wer"):
            import transformers
            from transformers.models.whisper.tokenization_whisper import LANGUAGES
        if self.language not in (*LANGUAGES, "other"):
            raise UserError(f"The judge {WHISPER} does not know the language '{language}'.")
        with downloading(self.name):
            self._processor = transformers.AutoProcessor.from_pretrained(self.name)
            self._is_whisper = isinstance(self._processor, transformers.WhisperProcessor)
            auto = "AutoModelForSpeechSeq2Seq" if self._is_whisper else "AutoModelForCTC"
            # Masking is for training, and would ask for a weight that the checkpoint lacks.
            self._model = getattr(transformers, auto).from_pretrained(
                self.name, use_safetensors=True, mask_time_prob=0.0
            )

    def transcribe(self, audio: np.ndarray, sample_rate: int) -> str:
        return self._listen(audio, sample_rate)[0]

    def hear(self, text: str, audio: np.ndarray, sample_rate: int) -> Hearing:
        """Check `audio` against `text`. English has its abbreviations spelled out first."""
        heard, language = self._listen(audio, sample_rate)
        if self.language == "en":
            from fastspeech_spe.text import normalize

            text = normalize(text)
        return word_errors(text, heard, language)

    def _listen(self, audio: np.ndarray, sample_rate: int) -> tuple[str, str]:
        """The words, and their language."""
        import torch

        parts, language = [], self.language
        for piece in _pieces(resample(np.asarray(audio, np.float32), sample_rate, RATE)):
            inputs = self._processor(
                piece,
                sampling_rate=RATE,
                return_tensors="pt",
                return_attention_mask=self._is_whisper,
            )
            with torch.inference_mode():
                if self._is_whisper:
                    encoded = self._model.get_encoder()(inputs.input_features)
                    if language == "other":
                        token = self._model.detect_language(encoder_outputs=encoded)
                        language = self._processor.decode(token).strip("<|>")
                    most = min(10 + TOKENS_A_SECOND * len(piece) // RATE, 440)
                    tokens = self._model.generate(
                        encoder_outputs=encoded,
                        attention_mask=inputs.attention_mask,
                        language=language,
                        task="transcribe",
                        max_length=most,
                    )[0]
                    parts.append(
                        self._processor.decode(
                            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
                        ).strip()
                    )
                else:
                    letters = self._model(inputs.input_values).logits[0].argmax(-1)
                    parts.append(self._processor.decode(letters).lower())
        return " ".join(parts), language


def _pieces(audio: np.ndarray) -> Iterator[np.ndarray]:
    """None longer than Whisper's window; each cut is in the quietest 0.1 s of its second half."""
    while len(audio) > LONGEST:
        powers = audio[LONGEST // 2 : LONGEST].reshape(-1, RATE // 10).var(1)
        cut = LONGEST // 2 + int((powers.argmin() + 0.5) * RATE / 10)
        yield audio[:cut]
        audio = audio[cut:]
    if len(audio) >= SHORTEST:
        yield audio
