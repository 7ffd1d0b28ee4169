"""The files that Piper and sherpa-onnx load."""

import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError, is_installed
from fastspeech_spe.export.espeak_english import english_words
from fastspeech_spe.export.espeak_input import IDS, PUNCTUATION
from fastspeech_spe.export.graph import onnx
from fastspeech_spe.export.piper_graph import piper_graph
from fastspeech_spe.files import json_bytes
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.phones import Phone
from fastspeech_spe.progress import note
from fastspeech_spe.text.espeak.library import voice_for
from fastspeech_spe.tokens import GAP
from fastspeech_spe.voice.info import VoiceInfo

TOKENS_FILE, ESPEAK_DATA = "tokens.txt", "espeak-ng-data"


class PiperExport:
    """Making one refuses what cannot be exported or written, before the slow part."""

    def __init__(self, info: VoiceInfo, out: Path, language: str | None = None) -> None:
        if info.token_kind != "phones":
            raise UserError(
                "Piper gives a voice phones, and this one reads characters. Train it with "
                "--set data.tokens=phones, and --set data.language=CODE if it is not English."
            )
        if (info.language == "other") != bool(language):
            raise UserError(
                f"This voice reads {info.language}, so leave out --language."
                if language
                else "This voice's phones came from a lexicon, which Piper cannot read. Name the "
                "language in which espeak-ng should read for it, as in --language de."
            )
        self.code = (language or info.language).lower().replace("_", "-")
        if self.code in ("english", "en", "en-us"):
            self.code = self.espeak_voice = "en-us"
        else:
            self.espeak_voice = voice_for(self.code)
        self.info = replace(info, language="english" if self.code == "en-us" else self.code)
        self.out, self.folder = out, OutputFolder(out.parent)
        self.companions = {
            out.with_name(f"{out.name}.json"): lambda: json_bytes(self._config()),
            out.with_name(TOKENS_FILE): lambda: _lines(IDS.items()),
        }
        if self.info.language == "english":  # sherpa-onnx 2 reads text by this alone
            self.companions[out.with_name(f"{out.stem}.lexicon.txt")] = self._lexicon
        self.folder.check(self.companions)
        tones = {Phone.of(token).tone for token in info.heard}
        if len({tone[:1] for tone in tones}) < len(tones):
            note("Piper sends only a tone's first digit, so some of this voice's tones will merge.")

    def around(self, voice: onnx.ModelProto) -> onnx.ModelProto:
        """`voice` is the graph from our tokens to samples."""
        model = piper_graph(voice, self.info)
        onnx.helper.set_model_props(model, self._for_sherpa())
        return model

    def _for_sherpa(self) -> dict[str, str]:
        facts = {"model_type": "vits", "comment": "piper", "has_espeak": 1, "version": 1}
        facts |= {"language": self.code, "voice": self.espeak_voice}
        facts |= {"punctuation": " ".join(PUNCTUATION)}  # to be sent on, where a lexicon reads
        facts |= {"n_speakers": len(self.info.speakers), "sample_rate": MEL.sample_rate}
        return {key: str(value) for key, value in facts.items()}

    def _config(self) -> dict[str, Any]:
        speakers, (family, *region) = self.info.speakers, self.code.split("-")
        return {
            "dataset": self.out.stem,
            "audio": {"sample_rate": MEL.sample_rate},
            "espeak": {"voice": self.espeak_voice},
            "language": {"code": "_".join([family, *map(str.upper, region[:1])]), "family": family},
            "inference": {"noise_scale": 0.667, "length_scale": 1.0, "noise_w": 0.8},
            "num_speakers": len(speakers),
            "speaker_id_map": {name: i for i, name in enumerate(speakers) if len(speakers) > 1},
            "num_symbols": max(IDS.values()) + 1,
            "phoneme_type": "espeak",
            "phoneme_map": {},
            "phoneme_id_map": {symbol: [number] for symbol, number in IDS.items()},
        }

    def _lexicon(self) -> bytes:
        words = english_words(self.info).items()
        return _lines((word, *ipa.replace(GAP, "")) for word, ipa in words)

    def write_companions(self) -> None:
        for path, content in self.companions.items():
            self.folder.write_bytes(path, content())
        if (data := self.out.with_name(ESPEAK_DATA)).exists():  # other voices may be using it
            return
        if not is_installed("espeakng_loader"):
            note(f'sherpa-onnx 1 also needs {data}: pip install ".[espeak]", and export again.')
            return
        import espeakng_loader

        with tempfile.TemporaryDirectory(".part", ".", data.parent) as work:
            Path(shutil.copytree(espeakng_loader.get_data_path(), f"{work}/data")).rename(data)


def _lines(rows: Iterable[Iterable[object]]) -> bytes:
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()
