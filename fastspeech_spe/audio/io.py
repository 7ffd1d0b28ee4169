"""Audio files in and out."""

import math
import re
import struct
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, Self

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import WholeFile, whole_file

# In order of preference, where one recording is there in several formats.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".aifc", ".caf", ".w64", ".au", ".sph"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".mp4", ".aac", ".webm", ".wma"),
)
WRITTEN = {".wav": "WAV", ".flac": "FLAC", ".ogg": "OGG", ".mp3": "MP3", ".aiff": "AIFF"}
# How MP4, WebM, WMA and bare AAC files start.
CONTAINERS = re.compile(rb"....ftyp|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|\xff[\xf1\xf9]", re.DOTALL)
RATES = range(4_000, 768_001)
BLOCK = 1 << 16  # samples a write; the Vorbis encoder overflows its stack on long ones
UNKNOWN_LENGTH = 0x7FFF0000  # and above: what programs that stream a WAV put in its header


class BadAudio(UserError):
    """A recording that cannot be used."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} {reason}.")
        self.reason = reason


def decode(path: Path, longest: float = math.inf) -> tuple[np.ndarray, int]:
    """Mono float32 samples and their rate. More than `longest` seconds are refused unread."""
    if not path.is_file():
        raise BadAudio(path, "is a folder, not an audio file" if path.is_dir() else "is missing")
    try:
        with path.open("rb") as file:
            start = file.read(16)
    except OSError as error:
        raise BadAudio(path, f"cannot be opened: {error.strerror}") from None
    if not start:
        raise BadAudio(path, "is empty")
    # By content: browsers and phones save these under any suffix.
    read = _read_container if CONTAINERS.match(start) else _read_sound_file
    channels, rate = read(path, longest)
    if rate not in RATES:
        raise BadAudio(path, f"has a sample rate of {rate} Hz")
    if not len(channels):
        raise BadAudio(path, "is empty")
    if not np.isfinite(channels).all():
        raise BadAudio(path, "holds samples that are not numbers (NaN or infinity)")
    return _mono(channels), rate


def _check_length(path: Path, seconds: float, longest: float) -> None:
    if seconds > longest:
        raise BadAudio(path, f"lasts {seconds:.0f} s, far too long for one clip; split it")


def _read_sound_file(path: Path, longest: float) -> tuple[np.ndarray, int]:
    import soundfile

    try:
        with soundfile.SoundFile(path) as file:
            if file.frames >= 2**62:  # unknown, as in a FLAC that was streamed
                return _read_container(path, longest)
            _check_length(path, file.frames / file.samplerate, longest)
            channels = file.read(dtype="float32", always_2d=True)
            if _cut_off(file, len(channels)):
                raise BadAudio(path, "is cut off: it holds less audio than its header says")
            return channels, file.samplerate
    except soundfile.LibsndfileError as error:
        reason = error.error_string.removeprefix("Error : ").rstrip(".")
        raise BadAudio(path, f"is damaged, cut off or not audio: {reason}") from None


def _read_container(path: Path, longest: float) -> tuple[np.ndarray, int]:
    """M4A, WebM and others that libsndfile does not read, through FFmpeg's libraries."""
    import av

    pieces: list[np.ndarray] = [np.zeros((1, 0), np.float32)]
    samples, rate = 0, MEL.sample_rate
    to_float = av.AudioResampler("flt", "mono")
    try:
        # Not playlists, which would have FFmpeg open other files and addresses.
        options = {"format_whitelist": "mov,matroska,aac,asf,flac,ogg"}
        with path.open("rb") as file, av.open(file, "r", options=options) as container:
            for frame in container.decode(audio=0):
                pieces += [piece.to_ndarray() for piece in to_float.resample(frame)]
                samples, rate = samples + frame.samples, frame.sample_rate
                if samples > longest * rate:
                    _check_length(
                        path, max(samples / rate, (container.duration or 0) / 1e6), longest
                    )
    except (av.FFmpegError, IndexError, ValueError):
        raise BadAudio(path, "is damaged, cut off or not audio") from None
    return np.hstack(pieces).T, rate


def _cut_off(file: Any, samples: int) -> bool:
    """libsndfile reads what is left of a cut file, and only its log says so."""
    sizes = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info)
    if sizes and int(sizes[2]) + MEL.hop < int(sizes[1]) < UNKNOWN_LENGTH:
        return True
    # An MP3's stated length may be an estimate.
    return "Junk after the last page" in file.extra_info or samples < 0.9 * file.frames


def _mono(channels: np.ndarray) -> np.ndarray:
    """The channels' mean, or the loudest one where they cancel, as a miswired pair does."""
    if channels.shape[1] == 1:
        return channels[:, 0]
    mean = channels @ np.full(channels.shape[1], 1 / channels.shape[1], np.float32)
    powers = np.einsum("ij,ij->j", channels, channels)
    return mean if mean @ mean > 0.1 * powers.max() else channels[:, powers.argmax()].copy()


def resample(audio: np.ndarray, rate: int, to: int = MEL.sample_rate) -> np.ndarray:
    if rate == to:
        return audio
    import soxr

    return soxr.resample(audio, rate, to)


def read_audio(path: str | Path) -> np.ndarray:
    """Mono float32 at `MEL.sample_rate`, at the level that it was recorded."""
    return resample(*decode(Path(path)))


def to_pcm16(audio: np.ndarray) -> np.ndarray:
    return np.rint(np.clip(np.nan_to_num(audio), -1, 1) * 32767).astype("<i2")


class AudioWriter:
    """Writes mono audio piece by piece.

    A file takes its format from its suffix and appears whole or not at all. A binary stream or a
    pipe gets 16-bit WAV of unstated length, flushed after each piece.
    """

    def __init__(
        self,
        target: str | Path | BinaryIO,
        sample_rate: int = MEL.sample_rate,
        whole_file: WholeFile = whole_file,
    ) -> None:
        self.target = Path(target) if isinstance(target, str) else target
        self.sample_rate, self._whole_file = sample_rate, whole_file
        self._stream: BinaryIO | None = None
        self._file: Any = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if not isinstance(self.target, Path):
                self._stream = self.target
            elif self.target.is_fifo() or self.target.is_char_device():
                self._stream = stack.enter_context(self.target.open("wb"))
            else:
                self._open_file(self.target, stack)
            self._header = self._wav_header()  # sent with the first piece: an error sends nothing
            self._stack = stack.pop_all()
        return self

    def _open_file(self, path: Path, stack: ExitStack) -> None:
        import soundfile

        def as_os_error(kind: object, error: object, trace: object) -> None:
            if isinstance(error, soundfile.LibsndfileError):
                raise OSError(f"{error.error_string} Is the disk full") from error

        if (kind := WRITTEN.get(path.suffix.lower())) is None:
            raise UserError(f"Cannot write {path}: end its name with {', '.join(WRITTEN)}.")
        part = stack.enter_context(self._whole_file(path))
        stack.push(as_os_error)
        file = soundfile.SoundFile(part, "w", self.sample_rate, 1, format=kind)
        self._file = stack.enter_context(file)

    def _wav_header(self) -> bytes:
        layout = struct.pack("<IHHIIHH", 16, 1, 1, self.sample_rate, 2 * self.sample_rate, 2, 16)
        return b"RIFF\xff\xff\xff\xffWAVEfmt " + layout + b"data\xff\xff\xff\xff"

    def write(self, audio: np.ndarray) -> None:
        pcm = to_pcm16(audio)
        if self._stream is not None:
            self._stream.write(self._header + pcm.tobytes())
            self._stream.flush()
            self._header = b""
            return
        for start in range(0, len(pcm), BLOCK):
            self._file.write(pcm[start : start + BLOCK])

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)


def write_audio(
    path: str | Path,
    audio: np.ndarray,
    sample_rate: int = MEL.sample_rate,
    whole_file: WholeFile = whole_file,
) -> None:
    with AudioWriter(path, sample_rate, whole_file) as writer:
        writer.write(audio)
