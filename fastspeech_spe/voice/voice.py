"""Text → speech, on a torch or an ONNX engine."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from fastspeech_spe.config import Config
from fastspeech_spe.errors import UserError, is_installed, needs_full_install
from fastspeech_spe.files import bundled, read_text
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.voice.controls import Controls, check_limits
from fastspeech_spe.voice.info import VOICE_FILE
from fastspeech_spe.voice.speech import Speech
from fastspeech_spe.voice.syllables import Piece
from fastspeech_spe.voice.takes import Take, perform, plan

if TYPE_CHECKING:
    from fastspeech_spe.text import FrontEnd
    from fastspeech_spe.voice.onnx_engine import OnnxEngine
    from fastspeech_spe.voice.prosody import Prosody
    from fastspeech_spe.voice.torch_engine import TorchEngine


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
        engine: Literal["auto", "torch", "onnx"] = "auto",
    ) -> "Voice":
        """Open a run folder, a `.safetensors` or `.onnx` file, or else the bundled voice.

        `vocoder` is "griffin-lim", "bundled" or a path; by default the voice's own is used. The
        bundled voice runs on either `engine`; "auto" takes ONNX Runtime where that can do the job.
        """
        return Voice(_open_engine(voice_path(source), engine, vocoder, device), lexicon)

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
        variation: float = 0.0,
        speaker: str | None = None,
        seed: int = 0,
    ) -> Speech:
        """Speak the whole text. `pitch` is in semitones, `energy` in dB.

        With a `variation` of 1, each `seed` gives another take.
        """
        takes = self._plan(text, speed, pitch, energy, variation, speaker, seed)
        return Speech.join(list(perform(self.engine, takes)))

    def stream(
        self,
        text: str | Iterable[str],
        *,
        speed: float = 1.0,
        pitch: float = 0.0,
        energy: float = 0.0,
        variation: float = 0.0,
        speaker: str | None = None,
        seed: int = 0,
    ) -> Iterator[Speech]:
        """As `synthesize`, a sentence or clause at a time. `text` may be an open file."""
        takes = self._plan(text, speed, pitch, energy, variation, speaker, seed)
        return perform(self.engine, takes)

    def prosody(
        self,
        text: str | Iterable[str],
        *,
        like: str | Path | None = None,
        speed: float = 1.0,
        pitch: float = 0.0,
        energy: float = 0.0,
        variation: float = 0.0,
        speaker: str | None = None,
        seed: int = 0,
    ) -> "Prosody":
        """The text's phones as `synthesize` would speak them, or `like` a recording of it."""
        from fastspeech_spe.voice.prosody import Prosody

        self._need_edits()
        takes: Iterable[Take] = self._plan(text, speed, pitch, energy, variation, speaker, seed)
        if like is not None:
            from fastspeech_spe.voice.transfer import like_recording

            takes = like_recording(self.engine, list(takes), Path(like), speed)
        return Prosody(self.engine, takes)

    def _plan(
        self,
        text: str | Iterable[str],
        speed: float,
        pitch: float,
        energy: float,
        variation: float,
        speaker: str | None,
        seed: int,
    ) -> Iterator[Take]:
        index = self.info.speaker_index(speaker)
        controls = Controls(index, float(speed), float(pitch), float(energy), int(seed))
        check_limits(variation=variation)
        if variation:
            self._need_edits()
        return plan(self.engine, self.front_end.pieces(text), controls, variation)

    def _need_edits(self) -> None:
        if not self.engine.takes_edits:
            raise UserError("This ONNX file cannot change its prosody. Export the voice again.")

    def check(self, text: str) -> None:
        """Raise the error, if any, that speaking `text` would."""
        for words in self.front_end.pieces(text):
            Piece(words, self.info)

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

    def vocode(self, mel: np.ndarray) -> np.ndarray:
        """A (bands, frames) log-mel as audio, through this voice's vocoder."""
        return self.torch_engine.vocode(mel)

    def teacher_forced(
        self, store: Store, clip: Clip, given: Literal["durations", "prosody"] = "durations"
    ) -> np.ndarray:
        """The (bands, frames) log-mel for a recording's tokens, on its own frames.

        `given` is what the model is told of the recording; "prosody" is its durations, pitch and
        energy. The rest is predicted.
        """
        return self.torch_engine.teacher_forced(store, clip, given)

    def free_running(self, store: Store, clip: Clip) -> np.ndarray:
        """The (bands, frames) log-mel for a recording's tokens alone."""
        return self.torch_engine.free_running(store, clip)

    @cached_property
    def torch_engine(self) -> "TorchEngine":
        """For all but speaking. The bundled voice loads it only now."""
        engine: Any = self.engine
        if hasattr(engine, "model"):
            return engine
        if engine.path.suffix.lower() == ".onnx":
            raise UserError("An ONNX voice can only speak. Use the run or voice it was made from.")
        return _torch_engine(engine.path, None, "cpu")


def _open_engine(
    path: Path, engine: str, vocoder: str | Path | None, device: str
) -> "TorchEngine | OnnxEngine":
    if engine not in ("auto", "torch", "onnx"):
        raise UserError(f"'engine' must be auto, torch or onnx, not {engine!r}.")
    is_exported, is_bundled = path.suffix.lower() == ".onnx", path.samefile(voice_path(None))
    suits_onnx = vocoder in (None, "auto") and device in ("cpu", "auto")
    if engine == "auto":
        may_find_gpu = device == "auto" and is_installed("torch")
        quick = is_bundled and suits_onnx and not may_find_gpu and is_installed("onnxruntime")
        engine = "onnx" if is_exported or quick else "torch"
    if engine == "torch":
        if is_exported:
            raise UserError(f"{path} does not run in torch. Use the run or voice it was made from.")
        return _torch_engine(path, vocoder, device)
    if not suits_onnx:
        raise UserError("An ONNX voice runs on the CPU, with the vocoder built into it.")
    if not (is_exported or is_bundled):
        raise UserError(f"{path} runs in ONNX Runtime only once `export` has written it.")
    from fastspeech_spe.voice.bundled_engine import BundledEngine
    from fastspeech_spe.voice.onnx_engine import OnnxEngine

    return OnnxEngine(path) if is_exported else BundledEngine(voice_path(None))


def _torch_engine(path: Path, vocoder: str | Path | None, device: str) -> "TorchEngine":
    with needs_full_install():
        from fastspeech_spe.devices import pick_device
        from fastspeech_spe.voice.torch_engine import TorchEngine

    return TorchEngine(path, vocoder).to(pick_device(device))
