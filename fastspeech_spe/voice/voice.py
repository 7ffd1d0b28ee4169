"""Text → speech, on a torch or an ONNX engine."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal

import numpy as np

from fastspeech_spe.config import Config
from fastspeech_spe.errors import UserError, is_installed, needs_full_install
from fastspeech_spe.files import bundled, read_text
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.tokens import Chapter, Word
from fastspeech_spe.voice.controls import Controls, check_limits
from fastspeech_spe.voice.info import VOICE_FILE
from fastspeech_spe.voice.speech import Speech
from fastspeech_spe.voice.syllables import Piece
from fastspeech_spe.voice.takes import Take
from fastspeech_spe.voice.timeline import arrange, perform
from fastspeech_spe.voice.workers import default_workers

if TYPE_CHECKING:
    from fastspeech_spe.documents import Cast, Document, Source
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
        text: "Source",
        *,
        markup: str = "auto",
        speed: float = 1.0,
        pitch: float = 0.0,
        energy: float = 0.0,
        variation: float = 0.0,
        speaker: str | None = None,
        seed: int = 0,
    ) -> Speech:
        """Speak the whole text, or the file at a `Path`. `pitch` is in semitones, `energy` in dB.

        With a `variation` of 1, each `seed` gives another take.
        """
        takes = self._plan(text, markup, speed, pitch, energy, variation, speaker, seed)
        return Speech.join(list(perform(self.engine, takes, default_workers())))

    def stream(
        self,
        text: "Source",
        *,
        markup: str = "auto",
        speed: float = 1.0,
        pitch: float = 0.0,
        energy: float = 0.0,
        variation: float = 0.0,
        speaker: str | None = None,
        seed: int = 0,
        workers: int | None = None,
    ) -> Iterator[Speech]:
        """As `synthesize`, a sentence or clause at a time. `text` may be an open file.

        In ONNX Runtime, `workers` threads speak ahead: by default one a core, but none for an open
        file or other iterable, whose next sentence may be slow to come.
        """
        document = _document(text, markup)
        takes = self._plan(document, markup, speed, pitch, energy, variation, speaker, seed)
        return perform(self.engine, takes, workers or (default_workers() if document.size else 1))

    def narrate(
        self,
        text: "Source",
        out: str | Path | BinaryIO,
        *,
        markup: str = "auto",
        timings: str | Path | None = None,
        mel: str | Path | None = None,
        format: str | None = None,
        **controls: Any,
    ) -> list[Path]:
        """Speak into a file, in flat memory. Returns what it wrote. `controls` are `stream`'s.

        For a `Path`, an `out` that does not look like audio is a folder. It gets a file in `format`
        for each chapter, or for each line of plain text.
        """
        from fastspeech_spe.voice.narration import narrate

        return narrate(self, text, out, markup, timings, mel, format, **controls)

    def prosody(
        self,
        text: "Source",
        *,
        markup: str = "auto",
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
        takes: Iterable[Take]
        takes = self._plan(text, markup, speed, pitch, energy, variation, speaker, seed)
        if like is not None:
            with needs_full_install():
                from fastspeech_spe.voice.transfer import like_recording

            takes = like_recording(self.engine, list(takes), Path(like), speed)
        return Prosody(self.engine, takes)

    def pieces(
        self, text: "Source", *, markup: str = "auto", speaker: str | None = None
    ) -> Iterator[list[Word]]:
        """The words of each sentence or clause, as this voice reads them. Nothing is spoken."""
        return _document(text, markup).pieces(self.front_end, self._cast(speaker))

    def _cast(self, speaker: str | None) -> "Cast":
        from fastspeech_spe.documents import Cast

        means = (math.exp(mean) for mean, _ in self.info.statistics.pitch)
        pitches = dict(zip(self.speakers, means, strict=True))
        return Cast(pitches, self.speakers[self.info.speaker_index(speaker)])

    def _plan(
        self,
        text: "Source",
        markup: str,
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
        cast = replace(self._cast(speaker), seconds=partial(self._seconds, Controls(index)))
        pieces = _document(text, markup).pieces(self.front_end, cast)
        return arrange(self.engine, pieces, controls, variation)

    def _seconds(self, controls: Controls, words: list[Word]) -> float:
        """From the start of the first word to the end of the last."""
        takes = arrange(self.engine, self.front_end.grouped(words), controls, 0)
        times = [word for speech in perform(self.engine, takes) for word in speech.words]
        return times[-1].end - times[0].start

    def _need_edits(self) -> None:
        if not self.engine.takes_edits:
            raise UserError("This ONNX file cannot change its prosody. Export the voice again.")

    def check(
        self, text: "Source", *, markup: str = "auto", speaker: str | None = None
    ) -> list[Chapter]:
        """Raise the error, if any, that speaking `text` would. Returns its chapters."""
        document, chapters = _document(text, markup), []
        for words in self.pieces(document, speaker=speaker):
            try:
                Piece(words, self.info)
            except UserError as error:
                raise document.error(words[0], error) from None
            chapters += [lead.chapter] if (lead := words[0].lead) and lead.chapter else []
        return chapters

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


def _document(text: "Source", markup: str) -> "Document":
    from fastspeech_spe.documents import Document  # training loads this module, and no front end

    return Document.of(text, markup)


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
