"""Audio → the bytes of a response, piece by piece."""

import io
import math
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, Self, cast

import numpy as np
import soundfile

from fastspeech_spe.audio.writing import (
    CODECS,
    Codec,
    Write,
    encoded,
    resampled,
    to_pcm16,
    wav_stream,
)
from fastspeech_spe.config import MEL

RATE = 24_000  # OpenAI's. Its `pcm` has no header, so clients assume it.
SHORT = 300  # characters: some 20 s of speech, made in a fraction of a second


@dataclass(frozen=True)
class Format:
    media_type: str
    # Characters of input that are sent as one finished file, whose header has the true length.
    whole_up_to: float
    codec: dict[str, Any] | Codec  # libsndfile's settings, or FFmpeg's


# A streamed MP3 has no table of frames, so players need a constant rate (80 kbit/s) to seek.
_MP3 = {"format": "MP3", "bitrate_mode": "CONSTANT", "compression_level": 0.5}
_OPUS = replace(CODECS[".opus"], container_options={"page_duration": "200000"})  # µs held back
FORMATS = {
    "mp3": Format("audio/mpeg", SHORT, _MP3),
    "wav": Format("audio/wav", SHORT, {"format": "WAV"}),
    "pcm": Format("audio/pcm", 0, {"format": "RAW", "subtype": "PCM_16", "endian": "LITTLE"}),
    "opus": Format("audio/ogg", 0, _OPUS),
    "aac": Format("audio/aac", 0, CODECS[".aac"]),
    # Python's soundfile cannot read a FLAC whose header lacks the length.
    "flac": Format("audio/flac", math.inf, {"format": "FLAC"}),
}


class _Outbox(io.RawIOBase):
    """A file that keeps only what has not been taken. Writes that go back before that are lost."""

    def __init__(self) -> None:
        self._kept, self._taken, self._position = bytearray(), 0, 0

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._taken + len(self._kept))[whence]
        return self._position

    def write(self, data: Any) -> int:
        start = self._position - self._taken
        self._kept[max(start, 0) : max(start + len(data), 0)] = data[max(-start, 0) :]
        self._position += len(data)
        return len(data)

    def writable(self) -> bool:
        return True

    def take(self) -> bytes:
        data, self._kept = bytes(self._kept), bytearray()
        self._taken += len(data)
        return data


class Encoder:
    """`write` each piece, then `finish`. Unless `streamed`, only `finish` returns any bytes."""

    def __init__(self, name: str, streamed: bool) -> None:
        self._name, self._streamed = name, streamed
        self._outbox, self._open = _Outbox(), ExitStack()

    def __enter__(self) -> Self:
        self._write = self._open.enter_context(resampled(self._open_codec(), MEL.sample_rate, RATE))
        return self

    def _open_codec(self) -> Write:
        codec, outbox = FORMATS[self._name].codec, cast(BinaryIO, self._outbox)
        if isinstance(codec, Codec):
            return self._open.enter_context(encoded(outbox, codec, RATE))
        if self._name == "wav" and self._streamed:  # libsndfile's header would say "no samples"
            return self._open.enter_context(wav_stream(outbox, RATE))
        file = self._open.enter_context(soundfile.SoundFile(outbox, "w", RATE, 1, **codec))
        return lambda audio: file.write(to_pcm16(audio))

    def __exit__(self, *error: object) -> None:
        self._open.close()

    def write(self, audio: np.ndarray) -> bytes:
        self._write(audio)
        return self._outbox.take() if self._streamed else b""

    def finish(self) -> bytes:
        self._open.close()
        return self._outbox.take()
