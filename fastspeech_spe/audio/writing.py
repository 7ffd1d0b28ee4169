"""Writing mono audio piece by piece, in memory that does not grow with it."""

import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from fastspeech_spe.audio.io import native_name
from fastspeech_spe.audio.level import soft_clip
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import WholeFile, whole_file

Write = Callable[[np.ndarray], object]
BLOCK = 1 << 16  # samples a write; the Vorbis encoder overflows its stack on long ones
UNKNOWN = 2**32 - 1  # as a size in a WAV's header
MOST_WAV_BYTES, MOST_AIFF_BYTES = UNKNOWN - 64, 2**31 - 64  # an AIFF's sizes are signed


@dataclass(frozen=True)
class Codec:
    """An encoder and a container, by FFmpeg's names."""

    name: str
    bit_rate: int
    options: dict[str, str]
    container: str
    container_options: dict[str, str] = field(default_factory=dict)
    rate: int | None = None  # where it cannot take ours


# At these bit rates the fastest settings are as near to the mel as the defaults, which take three
# (AAC) and seven (Opus) times as long.
_AAC, _OPUS = (
    ("aac", 64_000, {"aac_coder": "fast", "aac_pns": "0", "aac_tns": "0"}),
    ("libopus", 48_000, {"compression_level": "0"}),
)
CODECS = {
    ".m4a": Codec(*_AAC, "ipod", {"movflags": "faststart"}),
    ".m4b": Codec(*_AAC, "ipod", {"movflags": "faststart", "brand": "M4B "}),
    ".aac": Codec(*_AAC, "adts"),
    ".opus": Codec(*_OPUS, "ogg", rate=24_000),
}
SOUND_FILES = {".flac": "FLAC", ".ogg": "OGG", ".mp3": "MP3", ".aiff": "AIFF"}
WRITTEN = (".wav", *SOUND_FILES, *CODECS)


@dataclass
class Tags:
    """What an audiobook says of itself. Only MP4 holds chapters; add them until its end."""

    title: str = ""
    author: str = ""
    chapters: list[tuple[str, float]] = field(default_factory=list)  # titles, and starts in seconds


def to_pcm16(audio: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(np.nan_to_num(audio), -1, 1) * 32767).astype("<i2")


class AudioWriter:
    """A file takes its format from its suffix, and appears whole or not at all.

    A binary stream or a pipe gets 16-bit WAV of unstated length, flushed after each piece.
    """

    def __init__(
        self,
        target: str | Path | BinaryIO,
        sample_rate: int = MEL.sample_rate,
        whole_file: WholeFile = whole_file,
        tags: Tags | None = None,
    ) -> None:
        self.target = Path(target) if isinstance(target, str) else target
        self.sample_rate, self._whole_file, self._tags = sample_rate, whole_file, tags

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            target = self.target
            if isinstance(target, Path) and (target.is_fifo() or target.is_char_device()):
                target = stack.enter_context(target.open("wb"))
            if isinstance(target, Path):
                check_suffix(target)
                part = stack.enter_context(self._whole_file(target))
                writer = _file_writer(part, target.suffix.lower(), self.sample_rate, self._tags)
            else:
                writer = wav_stream(target, self.sample_rate)
            self._write = stack.enter_context(writer)
            self._stack = stack.pop_all()
        return self

    def write(self, audio: np.ndarray) -> None:
        for start in range(0, len(audio), BLOCK):
            self._write(audio[start : start + BLOCK])

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)


def write_audio(
    path: str | Path,
    audio: np.ndarray,
    sample_rate: int = MEL.sample_rate,
    whole_file: WholeFile = whole_file,
    tags: Tags | None = None,
) -> None:
    with AudioWriter(path, sample_rate, whole_file, tags) as writer:
        writer.write(audio)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in WRITTEN:
        raise UserError(f"Cannot write {path}: end its name with {', '.join(WRITTEN)}.")


def _file_writer(
    path: Path, suffix: str, rate: int, tags: Tags | None
) -> AbstractContextManager[Write]:
    if suffix in CODECS:
        return encoded(path, CODECS[suffix], rate, tags)
    return _sound_file(path, SOUND_FILES[suffix], rate) if suffix != ".wav" else _wav(path, rate)


def _wav_header(rate: int, size: int = UNKNOWN) -> bytes:
    """For `size` bytes of samples. Where they do not fit a WAV, RF64's, which is longer."""
    layout = b"fmt " + struct.pack("<IHHIIHH", 16, 1, 1, rate, 2 * rate, 2, 16)
    if size == UNKNOWN or size <= MOST_WAV_BYTES:
        riff = struct.pack("<4sI4s", b"RIFF", min(size + 36, UNKNOWN), b"WAVE")
        return riff + layout + struct.pack("<4sI", b"data", size)
    riff = struct.pack("<4sI4s", b"RF64", UNKNOWN, b"WAVE")
    sizes = struct.pack("<4sIQQQI", b"ds64", 28, size + 72, size, size // 2, 0)
    return riff + sizes + layout + struct.pack("<4sI", b"data", UNKNOWN)


@contextmanager
def wav_stream(stream: BinaryIO, rate: int) -> Iterator[Write]:
    header = _wav_header(rate)  # sent with the first piece, so that an error sends nothing

    def write(audio: np.ndarray) -> None:
        nonlocal header
        stream.write(header + to_pcm16(audio).tobytes())
        stream.flush()
        header = b""

    yield write


@contextmanager
def _wav(path: Path, rate: int) -> Iterator[Write]:
    """libsndfile's WAV wraps round at 4 GB, and Python's `wave` cannot read its RF64."""
    with path.open("w+b") as file:
        start = file.write(_wav_header(rate))
        yield lambda audio: file.write(to_pcm16(audio).data)
        size = file.tell() - start
        header = _wav_header(rate, size)
        for offset in reversed(range(0, size, 16 * BLOCK)) if len(header) > start else ():
            file.seek(start + offset)
            moved = file.read(min(16 * BLOCK, size - offset))
            file.seek(len(header) + offset)
            file.write(moved)
        file.seek(0)
        file.write(header)


@contextmanager
def _sound_file(path: Path, kind: str, rate: int) -> Iterator[Write]:
    import soundfile

    def write(audio: np.ndarray) -> None:
        if kind == "AIFF" and 2 * (file.frames + len(audio)) > MOST_AIFF_BYTES:
            hours = MOST_AIFF_BYTES / (2 * rate * 3600)
            raise OSError(f"an AIFF holds at most {hours:.1f} hours. Write a .wav or .flac")
        file.write(to_pcm16(audio))

    try:
        with soundfile.SoundFile(native_name(path), "w", rate, 1, format=kind) as file:
            yield write
    except soundfile.LibsndfileError as error:
        raise OSError(f"{error.error_string} Is the disk full") from error


@contextmanager
def resampled(write: Write, rate: int, to: int) -> Iterator[Write]:
    """Yield a `write` for audio at `rate`, given one for audio at `to`."""
    if rate == to:
        yield write
        return
    import soxr

    resampler = soxr.ResampleStream(rate, to, 1)

    def convert(audio: np.ndarray, last: bool = False) -> None:
        # The new samples fall between the old, where a loud wave is higher.
        write(soft_clip(resampler.resample_chunk(np.asarray(audio, np.float32), last)))

    yield convert
    convert(np.zeros(0), last=True)


@contextmanager
def encoded(
    target: Path | BinaryIO, codec: Codec, rate: int, tags: Tags | None = None
) -> Iterator[Write]:
    """Through FFmpeg's libraries."""
    try:
        import av
    except ImportError as error:  # the install without torch may leave it out
        raise UserError("AAC and Opus need another package. Run: pip install av") from error

    count, own_rate = 0, codec.rate or rate

    def write(audio: np.ndarray) -> None:
        nonlocal count
        if len(audio):
            samples = np.clip(np.nan_to_num(audio), -1, 1).astype(np.float32)[None]
            frame = av.AudioFrame.from_ndarray(samples, "fltp", "mono")
            frame.sample_rate, frame.pts = own_rate, count
            count += len(audio)
            container.mux(stream.encode(frame))

    # The prefix keeps a name with a colon from being read as an address.
    file = f"file:{target}" if isinstance(target, Path) else target
    options = codec.container_options | {"fflags": "bitexact"}  # no random serial number
    container = av.open(file, "w", codec.container, container_options=options)
    try:
        stream: Any = container.add_stream(codec.name, own_rate, dict(codec.options))
        stream.layout, stream.bit_rate = "mono", codec.bit_rate
        if tags:
            named = {"title": tags.title, "artist": tags.author, "comment": "Synthetic speech"}
            container.metadata.update({k: _printable(v) for k, v in named.items() if v})
        with resampled(write, rate, own_rate) as write_any:
            yield write_any
        container.mux(stream.encode(None))
        if tags and codec.container == "ipod":
            container.set_chapters(_chapters(tags, count / own_rate))
        container.close()
    except BaseException as error:
        with suppress(av.FFmpegError):
            container.close()
        if isinstance(error, av.FFmpegError):
            raise OSError(error.errno, error.strerror) from error
        raise


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _chapters(tags: Tags, seconds: float) -> list[Any]:
    edges = [round(1000 * at) for at in (*(start for _, start in tags.chapters), seconds)]
    return [
        {
            "id": index + 1,
            "start": edges[index],
            "end": edges[index + 1],
            "time_base": Fraction(1, 1000),
            "metadata": {"title": _printable(title) or f"{index + 1}"},
        }
        for index, (title, _) in enumerate(tags.chapters)
    ]
