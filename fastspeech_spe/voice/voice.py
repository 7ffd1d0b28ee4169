"""Text → speech, on a torch or an ONNX engine."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from fastspeech_spe.audio import log_mel
from fastspeech_spe.config import HEADROOM, MEL, Config
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import bundled, read_text
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.tokens import GAP, Word, token_sequence, word_spans
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.info import VOICE_FILE
from fastspeech_spe.voice.speech import Speech, WordTime

if TYPE_CHECKING:
    from fastspeech_spe.text import FrontEnd
    from fastspeech_spe.voice.onnx_engine import OnnxEngine
    from fastspeech_spe.voice.torch_engine import TorchEngine

# Seconds of silence after a piece of text, by its last token. Clips are trimmed before
# training, so the model cannot know them.
BREAKS = {GAP: 0.0, ",": 0.15, ".": 0.3, "?": 0.3, "!": 0.3}


def voice_path(source: str | Path | None) -> Path:
    """The file that a run folder, a file name, or "bundled" or None stands for."""
    path = bundled("data/weights") if source is None or source == "bundled" else Path(source)
    path = path / VOICE_FILE if path.is_dir() else path
    if not path.is_file():
        raise UserError(f"There is no voice at {path}. Name a run folder or a voice file.")
    return path


class Voice:
    def __init__(
        self, engine: "TorchEngine | OnnxEngine", lexicon: str | Path | None = None
    ) -> None:
        self.engine, self.info = engine, engine.info
        self.lexicon = dict(self.info.lexicon)
        if lexicon is not None:
            from fastspeech_spe.text import read_lexicon

            self.lexicon |= read_lexicon(Path(lexicon))

    @staticmethod
    def load(
        source: str | Path | None = None,
        *,
        vocoder: str | Path | None = None,
        lexicon: str | Path | None = None,
        device: str = "cpu",
    ) -> "Voice":
        """Open a run folder, a `.safetensors` or `.onnx` file, or else the bundled voice.

        `vocoder` is "griffin-lim", "bundled" or a path; by default the voice's own is used.
        """
        path = voice_path(source)
        if path.suffix.lower() == ".onnx":
            from fastspeech_spe.voice.onnx_engine import OnnxEngine

            if vocoder not in (None, "auto") or device not in ("cpu", "auto"):
                raise UserError("An ONNX voice runs on the CPU, with the vocoder built into it.")
            return Voice(OnnxEngine(path), lexicon)
        from fastspeech_spe.devices import pick_device
        from fastspeech_spe.voice.torch_engine import TorchEngine

        return Voice(TorchEngine(path, vocoder).to(pick_device(device)), lexicon)

    @property
    def config(self) -> Config:
        return self.info.config

    @property
    def speakers(self) -> list[str]:
        return self.info.speakers

    @cached_property
    def front_end(self) -> "FrontEnd":
        from fastspeech_spe.text import FrontEnd

        return FrontEnd(self.info.token_kind, self.info.language, self.lexicon)

    def synthesize(
        self,
        text: str | Iterable[str],
        *,
        speed: float = 1.0,
        pitch: float = 0.0,
        energy: float = 0.0,
        speaker: str | None = None,
        seed: int = 0,
    ) -> Speech:
        """Speak the whole text. `pitch` is in semitones, `energy` in dB."""
        pieces = self.stream(
            text, speed=speed, pitch=pitch, energy=energy, speaker=speaker, seed=seed
        )
        return Speech.join(list(pieces))

    def stream(
        self,
        text: str | Iterable[str],
        *,
        speed: float = 1.0,
        pitch: float = 0.0,
        energy: float = 0.0,
        speaker: str | None = None,
        seed: int = 0,
    ) -> Iterator[Speech]:
        """As `synthesize`, a sentence or clause at a time. `text` may be an open file."""
        index = self.info.speaker_index(speaker)
        return self._stream(
            text, Controls(index, float(speed), float(pitch), float(energy), int(seed))
        )

    def check(self, text: str) -> None:
        """Raise the error, if any, that speaking `text` would."""
        for words in self.front_end.pieces(text):
            self._ids(words)

    def read_lines(self, path: Path) -> list[str]:
        """A file's non-empty lines. All are checked now, so that a bad one leaves no half set."""
        lines = {n: line.strip() for n, line in enumerate(read_text(path).split("\n"), 1)}
        lines = {number: line for number, line in lines.items() if line}
        if not lines:
            raise UserError(f"{path} has no text to speak.")
        for number, line in lines.items():
            try:
                self.check(line)
            except UserError as error:
                raise UserError(f"{path}, line {number}: {error}") from None
        return list(lines.values())

    def _stream(self, text: str | Iterable[str], controls: Controls) -> Iterator[Speech]:
        frame = 0
        for words in _cut_at_pauses(self.front_end.pieces(text)):
            rest = words[-1].pause or BREAKS[words[-1].after] / controls.speed
            speech = Speech.join([self._speak(words, controls, frame), _silence(rest)])
            frame += speech.mel.shape[1]
            yield speech

    def _ids(self, words: list[Word]) -> tuple[list[int], list[tuple[int, int]]]:
        """The tokens' ids, with stand-ins for the unheard ones, and each word's span in them."""
        stand_ins = self.info.stand_ins
        words = [replace(w, tokens=sum(map(stand_ins, w.tokens), ())) for w in words]
        return [self.info.ids[stand_ins(t)[0]] for t in token_sequence(words)], word_spans(words)

    def _speak(self, words: list[Word], controls: Controls, first_frame: int) -> Speech:
        ids, spans = self._ids(words)
        audio, mel, durations, *_ = self.engine.speak(ids, controls)
        if controls.pitch:
            mel = log_mel(audio / HEADROOM)
        times = ((first_frame + np.append(0, durations.cumsum())) * MEL.frame_seconds).tolist()
        timed = zip(words, spans, strict=True)
        return Speech(audio, mel, [WordTime(w.text, times[a], times[b]) for w, (a, b) in timed])

    def vocode(self, mel: np.ndarray) -> np.ndarray:
        """A (bands, frames) log-mel as audio, through this voice's vocoder."""
        return self.torch_engine.vocode(mel)

    def imitate(
        self,
        store: Store,
        clip: Clip,
        given: Literal["nothing", "durations", "prosody"] = "durations",
    ) -> np.ndarray:
        """The (bands, frames) log-mel for a recording's tokens.

        `given` is what the model is told of the recording; "prosody" is its durations, pitch and
        energy. The rest is predicted.
        """
        return self.torch_engine.imitate(store, clip, given)

    @property
    def torch_engine(self) -> "TorchEngine":
        if not hasattr(self.engine, "model"):
            raise UserError("An ONNX voice can only speak. Use the run or voice it was made from.")
        return self.engine  # type: ignore[return-value]


def _cut_at_pauses(pieces: Iterable[list[Word]]) -> Iterator[list[Word]]:
    for words in pieces:
        start = 0
        for end, word in enumerate(words, 1):
            if word.pause or end == len(words):
                yield words[start:end]
                start = end


def _silence(seconds: float) -> Speech:
    frames = round(seconds / MEL.frame_seconds)
    mel = np.full((MEL.bands, frames), math.log(MEL.floor), np.float32)
    return Speech(np.zeros(frames * MEL.hop, np.float32), mel, [])
