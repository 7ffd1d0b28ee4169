"""What is kept of recordings while they are searched: their bands, pitch and level; no samples."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import grey_closing, grey_opening, uniform_filter1d

from fastspeech_spe.alignment.aligner import BANDS, WINDOW, cepstra, with_slopes
from fastspeech_spe.audio import log_mel, stream_audio
from fastspeech_spe.audio.level import SILENCE_DB
from fastspeech_spe.audio.pitch import track_pitch
from fastspeech_spe.config import MEL

FRAME = np.dtype([("bands", "<f2", BANDS), ("pitch", "<f2"), ("peak", "<f2")])
BLOCK = 2048 * MEL.hop  # samples analysed at a time
GAIN = 100  # lifts a faint recording off the mel's floor; all later measures are relative
VOICES = (60.0, 500.0)  # Hz
FLOOR = -3.0  # nats under a band's mean in speech. It makes a quiet room and a noisy one alike
BETWEEN = 44  # frames of silence after each recording


def frames(seconds: float) -> int:
    return round(seconds / MEL.frame_seconds)


def analyse(audio: np.ndarray) -> np.ndarray:
    """A FRAME for each whole hop."""
    rows = np.zeros(len(audio) // MEL.hop, FRAME)
    rows["bands"] = log_mel(GAIN * audio, BANDS, WINDOW).T
    rows["pitch"] = track_pitch(audio, *VOICES)
    peaks = np.abs(audio[: len(rows) * MEL.hop]).reshape(-1, MEL.hop).max(axis=1)
    rows["peak"] = np.minimum(peaks, np.finfo(np.float16).max)
    return rows


def blocks(path: Path) -> Iterator[np.ndarray]:
    """The recording in pieces of BLOCK samples, and a last one that is shorter."""
    held = np.zeros(0, np.float32)
    for block in stream_audio(path):
        held = np.concatenate([held, block])
        while len(held) >= BLOCK:
            yield held[:BLOCK]
            held = held[BLOCK:]
    yield held


def excerpts(
    path: Path, spans: Iterable[tuple[int, int]], rate: int = MEL.sample_rate
) -> Iterator[np.ndarray]:
    """The samples of spans of frames, which are in order, from one pass through the file."""
    stream, held, first = stream_audio(path, rate), np.zeros(0, np.float32), 0
    for span in spans:
        start, stop = (round(edge * MEL.frame_seconds * rate) for edge in span)
        while first + len(held) < stop and (block := next(stream, None)) is not None:
            past = min(max(start - first, 0), len(held))
            held, first = np.concatenate([held[past:], block]), first + past
        yield held[start - first : stop - first]


class Tape:
    """Recordings end to end, with silence after each, less their steady noise and their timbre."""

    def __init__(self, recordings: Sequence[np.ndarray]) -> None:
        lengths = np.array([len(rows) for rows in recordings])
        self.stops = np.cumsum(lengths + BETWEEN) - BETWEEN
        self.starts, size = self.stops - lengths, self.stops[-1] + BETWEEN
        self._bands = np.full((size, BANDS), FLOOR, np.float16)
        # In dB over the recording's speech: without the steady noise, and with it.
        self.level, self.loudness = np.full((2, size), SILENCE_DB, np.float32)
        self.pitch = np.zeros(size, np.float32)
        self.peaks = [float(rows["peak"].max(initial=0)) for rows in recordings]
        for rows, start in zip(recordings, self.starts, strict=True):
            self.pitch[start : start + len(rows)] = rows["pitch"]
            self._add(rows, start, np.arange(len(rows)))
        self.is_music = _music(self.level, self.pitch)
        for rows, start in zip(recordings, self.starts, strict=True):
            others = np.flatnonzero(~self.is_music[start : start + len(rows)])
            if 0 < len(others) < 0.98 * len(rows):  # the music was taken for the reader
                self._add(rows, start, others)

    def _add(self, rows: np.ndarray, start: int, typical: np.ndarray) -> None:
        """The `typical` rows tell the noise, the level and the timbre."""
        sample = rows[typical[:: len(typical) // 2**16 + 1]]
        powers = _powers(sample)
        level = _decibels(powers)
        # Loud is measured where there is a voice, however much silence lies around it.
        voiced = level[sample["pitch"] > 0]
        loud = np.percentile(voiced if len(voiced) else level, 75)
        sound = level[level > min(loud - 70, level.max() - 1)]  # not what an editor silenced
        quiet = (level >= sound.min()) & (level <= np.percentile(sound, 8))
        noise = 2.2 * powers[quiet].mean(axis=0)
        speech = np.maximum(powers - noise, noise / 10)[level >= max(loud - 15, sound.min())]
        mean, usual = np.exp(np.log(speech).mean(axis=0)), np.median(_decibels(speech))
        for at in range(0, len(rows), 2**16):
            powers = _powers(rows[at : at + 2**16])
            # Over a few frames, noise seldom reaches twice its mean.
            smooth = uniform_filter1d(powers, 5, axis=0, mode="nearest")
            clean = powers * np.maximum(1 - noise / np.maximum(smooth, 1e-12), 0)
            own = slice(start + at, start + at + len(powers))
            self._bands[own] = np.log(clean / mean + np.float32(np.exp(2 * FLOOR))) / 2
            self.level[own] = _decibels(clean - noise / 16) - usual
            self.loudness[own] = _decibels(smooth) - usual

    def __len__(self) -> int:
        return len(self.level)

    def recordings_at(self, times: np.ndarray) -> np.ndarray:
        return (self.starts[1:] - BETWEEN // 2).searchsorted(times)

    def features(self, start: int, stop: int) -> np.ndarray:
        """As the aligner's, but about the mean of the whole recording's speech."""
        before = min(start, 4)  # the slopes look so far
        bands = self._bands[start - before : stop + 4]
        return with_slopes(cepstra(bands))[before : before + stop - start]


def _music(level: np.ndarray, pitch: np.ndarray) -> np.ndarray:
    """The frames of sound that holds its notes, or that is level, as noise is."""
    lowest, highest = (bound(level, frames(2) | 1) for bound in (grey_opening, grey_closing))
    depth = np.where(lowest > -35, highest - lowest, np.inf)
    voiced = (pitch > 0) & (np.roll(pitch, 4) > 0)
    held = voiced & (np.abs(pitch - np.roll(pitch, 4)) < 0.006 * pitch)
    held, voices = (uniform_filter1d(own.astype("f4"), frames(5)) for own in (held, voiced))
    held /= np.maximum(voices, 0.2)
    # Speech holds under a fifth of its pitch so still, unless the voice is a monotone throughout.
    usual = np.percentile(held[voiced], 25) if voiced.any() else 0
    is_tune = (held > 0.27) & ((depth < 28) | (held > max(2.5 * usual, 0.33)))
    return grey_opening(is_tune | (depth < 12), frames(3) | 1)


def _powers(rows: np.ndarray) -> np.ndarray:
    return np.exp(2 * rows["bands"].astype(np.float32))


def _decibels(powers: np.ndarray) -> np.ndarray:
    """With the low bands turned down, so that an "s" counts, and hum does not."""
    return 10 * np.log10(np.maximum(powers @ np.arange(BANDS, dtype=np.float32), 1e-12))
