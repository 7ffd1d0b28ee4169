"""Reading audio files, whole or a block at a time."""

import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from fastspeech_spe.audio.cut_off import is_cut_off
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError

# In order of preference, where one recording is there in several formats.
AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".aiff", ".aif", ".aifc", ".caf", ".w64", ".au", ".sph"),
    *(".ogg", ".oga", ".opus", ".mp3", ".m4a", ".m4b", ".mp4", ".aac", ".webm", ".wma"),
)
# How MP4, WebM, WMA and bare AAC files start.
CONTAINERS = re.compile(rb"....ftyp|\x1a\x45\xdf\xa3|\x30\x26\xb2\x75|\xff[\xf1\xf9]", re.DOTALL)
# Not playlists, which would have FFmpeg open other files and addresses.
FORMATS = {"format_whitelist": "mov,matroska,aac,asf,flac,ogg"}
RATES = range(4_000, 768_001)
BLOCK = 1 << 19  # samples read at a time: most clips fit in one
USUAL_BYTES = 16_000  # a second, of compressed audio
CUT_OFF = "is cut off: it holds less audio than its header says"

Blocks = Iterator[tuple[np.ndarray, int]]  # float32 (samples, channels), and their rate


class BadAudio(UserError):
    """A recording that cannot be used."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} {reason}.")
        self.reason = reason


def decode(path: Path, longest: float = math.inf) -> tuple[np.ndarray, int]:
    """Mono float32 samples and their rate. More than `longest` seconds are refused unread."""
    blocks, rates = zip(*_read(path, longest), strict=True)
    return next(_mono([np.concatenate(blocks)])), rates[0]


def read_audio(path: str | Path) -> np.ndarray:
    """Mono float32 at `MEL.sample_rate`, at the level that it was recorded."""
    return resample(*decode(Path(path)))


def stream_audio(path: str | Path, rate: int = MEL.sample_rate) -> Iterator[np.ndarray]:
    """As `read_audio`, at any `rate`, in blocks of seconds. `BadAudio` may follow any block."""
    rest = _read(Path(path), math.inf)
    first, own_rate = next(rest)
    blocks = _mono(chain([first], (block for block, _ in rest)))
    if own_rate == rate:
        yield from blocks
        return
    import soxr

    resampler = soxr.ResampleStream(own_rate, rate, 1)
    yield from map(resampler.resample_chunk, blocks)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def stated_seconds(path: Path) -> float:
    """The length that the header gives, or else a guess from the size. 0 if it is not audio."""
    import av
    import soundfile

    with suppress(OSError, soundfile.LibsndfileError, av.FFmpegError), path.open("rb") as file:
        if CONTAINERS.match(file.read(16)):
            file.seek(0)
            with av.open(file, "r", options=FORMATS) as container:
                seconds = (container.duration or math.inf) / av.time_base
        else:
            info = soundfile.info(native_name(path))
            seconds = info.duration if info.frames < 2**62 else math.inf
        return seconds if seconds < math.inf else path.stat().st_size / USUAL_BYTES
    return 0.0


def resample(audio: np.ndarray, rate: int, to: int = MEL.sample_rate) -> np.ndarray:
    if rate == to:
        return audio
    import soxr

    return soxr.resample(audio, rate, to)


def native_name(path: Path) -> str | bytes:
    """For libsndfile, whose wrapper cannot encode a name that is not UTF-8."""
    return os.fsencode(path) if os.name == "posix" else str(path)


def _read(path: Path, longest: float) -> Blocks:
    """At least one block, or `BadAudio`."""
    if not path.is_file():
        raise BadAudio(path, "is a folder, not an audio file" if path.is_dir() else "is missing")
    try:
        with path.open("rb") as file:
            start, cut_off = file.read(16), is_cut_off(file)
    except OSError as error:
        raise BadAudio(path, f"cannot be opened: {error.strerror}") from None
    if cut_off:
        raise BadAudio(path, CUT_OFF)
    if start.startswith(b"RIFF") and path.stat().st_size >= 2**32 + 8:  # it would be read in part
        raise BadAudio(path, "is beyond the 4 GB that a WAV can state; save it as FLAC or RF64")
    # By content: browsers and phones save these under any suffix.
    read = _read_container if CONTAINERS.match(start) else _read_sound_file
    samples = 0
    for channels, rate in read(path, longest) if start else ():
        if rate not in RATES:
            raise BadAudio(path, f"has a sample rate of {rate} Hz")
        if not np.isfinite(channels).all():
            raise BadAudio(path, "holds samples that are not numbers (NaN or infinity)")
        samples += len(channels)
        yield channels, rate
    if not samples:
        raise BadAudio(path, "is empty")


def _check_length(path: Path, seconds: float, longest: float) -> None:
    if seconds > longest:
        raise BadAudio(path, f"lasts {seconds:.0f} s, far too long for one clip; `segment` cuts it")


def _read_sound_file(path: Path, longest: float) -> Blocks:
    import soundfile

    if path.suffix.lower() == ".raw":
        raise BadAudio(path, "has no header to give its rate; save it as a WAV")
    try:
        with soundfile.SoundFile(native_name(path)) as file:
            if file.frames >= 2**62:  # unknown, as in a FLAC that was streamed
                yield from _read_container(path, longest)
                return
            _check_length(path, file.frames / file.samplerate, longest)
            # Or soundfile would seek after each block, which garbles the next frames of an MP3.
            file.seekable = lambda: False
            left = file.frames
            while left and len(block := file.read(min(left, BLOCK), "float32", always_2d=True)):
                left -= len(block)
                yield block, file.samplerate
            if left > (0.1 * file.frames if file.format == "MP3" else 0):  # that is an estimate
                raise BadAudio(path, CUT_OFF)
    except soundfile.LibsndfileError as error:
        reason = error.error_string.removeprefix("Error : ").rstrip(".")
        raise BadAudio(path, f"is damaged, cut off or not audio: {reason}") from None


def _read_container(path: Path, longest: float) -> Blocks:
    """M4A, WebM and others that libsndfile does not read, through FFmpeg's libraries."""
    import av

    samples, to_float = 0, av.AudioResampler("flt", "mono", frame_size=BLOCK // 8)
    try:
        with path.open("rb") as file, av.open(file, "r", options=FORMATS) as container:
            for frame in chain(container.decode(audio=0), [None]):
                for block in to_float.resample(frame):
                    samples, rate = samples + block.samples, block.sample_rate
                    if samples > longest * rate:
                        stated = (container.duration or 0) / 1e6
                        _check_length(path, max(samples / rate, stated), longest)
                    yield block.to_ndarray().T, rate
    except (av.FFmpegError, IndexError, ValueError):
        raise BadAudio(path, "is damaged, cut off or not audio") from None


def _mono(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The channels' mean, or the loudest one where so far they cancel, as a miswired pair does."""
    powers, mean_power = np.zeros(1), 0.0
    for channels in blocks:
        if channels.shape[1] == 1:
            yield channels[:, 0]
            continue
        mean = channels @ np.full(channels.shape[1], 1 / channels.shape[1], np.float32)
        powers = powers + np.einsum("ij,ij->j", channels, channels)
        mean_power += float(mean @ mean)
        yield mean if mean_power > 0.1 * powers.max() else channels[:, powers.argmax()].copy()
