"""Transcripts by Whisper. CTranslate2 runs it in 8 bits, in less time and memory than torch."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.files import cache_folder, make_folder
from fastspeech_spe.metrics.intelligibility import RATE, TOKENS_A_SECOND, whisper_code
from fastspeech_spe.metrics.loading import downloading
from fastspeech_spe.workers import cores

MOST_WORKERS = 4  # each holds a batch's working memory
# Whisper's own test for silence: the chance that it gives to that, and a token's log chance.
NO_SPEECH, UNSURE = 0.6, -1.0


class Whisper:
    """`language` is one of espeak-ng's names; "auto" and "other" have it detected."""

    def __init__(self, name: str, language: str) -> None:
        with needs_extra("transcribe"):
            import ctranslate2
            from transformers import WhisperProcessor

        folder, workers = _converted(name), min(cores(), MOST_WORKERS)
        self._processor = WhisperProcessor.from_pretrained(folder)
        self._model = ctranslate2.models.Whisper(
            str(folder),
            compute_type="int8",
            inter_threads=workers,
            intra_threads=cores() // workers,
        )
        self._language = None if language in ("auto", "other") else f"<|{whisper_code(language)}|>"
        known = self._processor.tokenizer.get_vocab() if self._model.is_multilingual else ["<|en|>"]
        if self._language and self._language not in known:
            raise UserError(f"{name} does not know the language '{language}'.")

    def transcribe(self, windows: Sequence[np.ndarray]) -> list[tuple[str, str]]:
        """The language and the words of each, which lasts at most 30 s. None prompts the next."""
        import ctranslate2

        loud = [window / (np.abs(window).max() or 1) for window in windows]
        mels = self._processor(loud, sampling_rate=RATE, return_tensors="np").input_features
        encoded = self._model.encode(ctranslate2.StorageView.from_array(np.ascontiguousarray(mels)))
        languages, task = [self._language or "<|en|>"] * len(windows), self._model.is_multilingual
        if task and not self._language:
            languages = [ranked[0][0] for ranked in self._model.detect_language(encoded)]
        results = self._model.generate(
            encoded,
            [
                ["<|startoftranscript|>", *[own, "<|transcribe|>"] * task, "<|notimestamps|>"]
                for own in languages
            ],
            beam_size=1,
            max_length=min(20 + 2 * TOKENS_A_SECOND * max(map(len, windows)) // RATE, 448),
            return_scores=True,
            return_no_speech_prob=True,
        )
        heard = []
        for language, result in zip(languages, results, strict=True):
            text = self._processor.decode(
                result.sequences_ids[0],
                skip_special_tokens=True,
                clean_up_tokenization_spaces=False,
            )
            is_silent = result.no_speech_prob > NO_SPEECH and result.scores[0] < UNSURE
            heard.append((language.strip("<|>"), "" if is_silent else text.strip()))
        return heard


def _converted(name: str) -> Path:
    """The model as CTranslate2 reads it, made on first use."""
    from ctranslate2.converters import TransformersConverter
    from transformers import WhisperProcessor

    own = sorted((str(p.resolve()), p.stat().st_mtime_ns) for p in Path(name).glob("*.safetensors"))
    key = hashlib.sha256(repr([name, own]).encode(errors="replace")).hexdigest()[:8]
    folder = cache_folder() / "whisper" / (re.sub(r"\W", "-", Path(name).name) + f"-{key}")
    if not folder.is_dir():
        make_folder(folder.parent)
        part = tempfile.mkdtemp(prefix=".part-", dir=folder.parent)
        try:
            with downloading(name):
                processor = WhisperProcessor.from_pretrained(name)
                TransformersConverter(name).convert(part, quantization="int8", force=True)
            processor.save_pretrained(part)
            with suppress(OSError):  # another process was first
                os.rename(part, folder)  # noqa: PTH104
        except (ValueError, TypeError) as error:
            raise UserError(f"{name} is not a Whisper model for transformers: {error}") from error
        finally:
            shutil.rmtree(part, ignore_errors=True)
    return folder
