"""Tokens → samples in ONNX Runtime, without torch."""

import copy
import mmap
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.weights import KEY, decode_header

INPUTS = {
    "tokens": np.int64,
    "speaker": np.int64,
    "speed": np.float32,
    "pitch": np.float32,
    "energy": np.float32,
    "seed": np.int64,
    "edits": np.float32,  # optional
}
OUTPUTS = ("audio", "mel", "durations", "prosody")
# The file's last bytes: a protobuf field (14) that adds one entry to the model's metadata. Its
# value is the length and the CRC-32 of all that comes before it.
SEAL, SEAL_DIGITS = b"\x72\x24\x0a\x08checksum\x12\x18", 24
SOUND_MEL, SILENT = 50, 1e-6  # no voice's log-mel goes beyond ±50, or its peak below this


def sealed(model: bytes) -> bytes:
    return model + SEAL + b"%016x%08x" % (len(model), zlib.crc32(model))


def _seal_is_broken(path: Path) -> bool:
    """Not where release 0.1.0 wrote none, nor where a tool, such as a quantizer, saved it anew."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        size = len(data) - len(SEAL) - SEAL_DIGITS
        if data[size:-8] != SEAL + b"%016x" % size:
            return False
        return data[-8:] != b"%08x" % zlib.crc32(memoryview(data)[:size])


def open_session(source: Path | bytes, optimize: bool = True, threads: int = 0) -> Any:
    """Unless told, it takes the threads that torch would: OMP_NUM_THREADS, or one for each core."""
    with needs_extra("onnx"):
        import onnxruntime

    options, levels = onnxruntime.SessionOptions(), onnxruntime.GraphOptimizationLevel
    options.enable_mem_pattern = False  # it would keep a plan for each length of text
    options.log_severity_level = 4
    # The higher levels only take longer to load.
    options.graph_optimization_level = (
        levels.ORT_ENABLE_BASIC if optimize else levels.ORT_DISABLE_ALL
    )
    usual = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = threads or (int(usual) if usual.isdecimal() else 0)
    # As bytes only where it must be: the session would keep them.
    if isinstance(source, Path) and not str(source).isprintable():
        source = source.read_bytes()
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(source, options, providers, enable_fallback=False)


class OnnxEngine:
    def __init__(self, path: Path, unsaved: bytes | None = None) -> None:
        """Of the file at `path`, or of the bytes that are yet to be written there."""
        self.path = path
        self.constants: dict[str, np.ndarray] = {}  # further inputs, the same at every call
        with self._or_damaged():
            if not unsaved and _seal_is_broken(path):
                raise ValueError("its checksum is wrong")
            self.session = open_session(unsaved) if unsaved else self._session()
            if self.session.get_outputs()[0].name == "output":
                raise UserError(f"{path} is in Piper's format, which only Piper's programs speak.")
            header = self.session.get_modelmeta().custom_metadata_map[KEY]
            self.info = VoiceInfo.from_header(path, decode_header(path, header))
            self.takes_edits = len(self.session.get_outputs()) == len(OUTPUTS)  # not in version 1
            if not set(self.info.heard) <= set(self.info.inventory):
                raise ValueError("it has heard a token that it lacks")

    @cached_property
    def single_threaded(self) -> "OnnxEngine":
        """The same voice, to run on only the thread that calls it."""
        engine = copy.copy(self)
        with self._or_damaged():
            engine.session = self._session(threads=1)
        return engine

    def _session(self, threads: int = 0) -> Any:
        return open_session(self.path, threads=threads)

    def speak(
        self, tokens: list[int], controls: Controls, edits: np.ndarray | None = None
    ) -> list[np.ndarray]:
        values = {"tokens": tokens, **asdict(controls)}
        if edits is not None:
            if not self.takes_edits:
                raise UserError(f"{self.path} cannot change its prosody. Export the voice again.")
            values["edits"] = edits
        inputs = {name: np.array(value, INPUTS[name]) for name, value in values.items()}
        with self._or_damaged():  # a file with no checksum shows its damage only now
            audio, mel, durations, *prosody = self.session.run(None, inputs | self.constants)
            if not (SILENT < abs(audio).max() <= 1 and abs(mel).max() < SOUND_MEL):  # or NaN
                raise ValueError("it gives no speech")
            if len(durations) != len(tokens) or len(audio) != durations.sum() * MEL.hop:
                raise ValueError("its outputs disagree")
        return [audio, mel, durations, *prosody]

    @contextmanager
    def _or_damaged(self) -> Iterator[None]:
        try:
            yield
        except (UserError, OSError, MemoryError):
            raise
        except Exception as error:  # ONNX Runtime's errors have no base class of their own
            raise UserError(
                f"{self.path} is damaged, or is not a voice that we exported."
            ) from error
