"""One recording to its words, samples, mel and energy, or to the reason that it is unusable."""

from dataclasses import dataclass, field

import numpy as np

from fastspeech_spe import audio as sound
from fastspeech_spe.alignment.chain import fits
from fastspeech_spe.config import MEL
from fastspeech_spe.corpus.listing import LONGEST_CLIP, Recording
from fastspeech_spe.tokens import Word

SHORTEST = 0.1  # seconds of a clip, without the silence at its ends
LONGEST_FILE = 240  # seconds, with it; a longer file is not even decoded
SILENT_DB, QUIET_DB = -66, -40  # a peak below these is no sound, or mostly hiss once raised
CLIPPED = 0.001  # share of samples in flat runs at the peak
LOWEST_RATE = 15_000  # Hz; a recording below this leaves the mel's upper bands empty


@dataclass
class Entry:
    """What is known of a usable clip while its corpus is prepared."""

    recording: Recording
    words: list[Word]
    start: int  # frames cut from the start
    seconds: float  # of the whole file
    n_frames: int
    first_frame: int = 0  # in the store
    durations: np.ndarray = field(default_factory=lambda: np.zeros(0, int))
    misfit: float = 0.0
    split: str = ""
    doubts: list[str] = field(default_factory=list)

    @property
    def frames(self) -> slice:
        return slice(self.first_frame, self.first_frame + self.n_frames)


def extract_features(
    recording: Recording, words: list[Word]
) -> tuple[Entry, dict[str, np.ndarray]]:
    """The clip and its rows of the store's arrays. Raises `BadAudio` if it cannot be used."""
    original, rate = sound.decode(recording.path, LONGEST_FILE)
    if len(original) < SHORTEST * rate:
        raise sound.BadAudio(recording.path, f"is too short: {len(original)} samples")
    peak = float(original.max() - original.min()) / 2
    if peak < 10 ** (SILENT_DB / 20):
        raise sound.BadAudio(recording.path, "is silent")
    samples = sound.resample(original, rate)
    span = sound.sound_span(samples)
    frames = (span.stop - span.start) // MEL.hop
    seconds, spoken = frames * MEL.frame_seconds, sum(len(word.tokens) for word in words)
    if seconds > LONGEST_CLIP:
        reason = f"lasts {seconds:.0f} s; the limit is {LONGEST_CLIP} s, so cut it with `segment`"
        raise sound.BadAudio(recording.path, reason)
    if seconds < SHORTEST or not fits(spoken, frames):
        reason = f"has {seconds:.2f} s of sound, too little for its text's {spoken} tokens"
        raise sound.BadAudio(recording.path, reason)

    entry = Entry(recording, words, span.start // MEL.hop, len(original) / rate, frames)
    if (share := _clipped_share(original)) > CLIPPED:
        entry.doubts.append(f"its audio is clipped: {share:.1%} of the samples")
    if peak < 10 ** (QUIET_DB / 20):
        entry.doubts.append(f"its audio is nearly silent: the peak is {20 * np.log10(peak):.0f} dB")
    if rate < LOWEST_RATE:
        entry.doubts.append(f"its audio has only {rate} samples a second, and will sound muffled")
    pcm = sound.to_pcm16(sound.peak_normalize(samples[span]))
    samples = pcm / np.float32(32767)  # as the store gives it back
    mel = sound.log_mel(samples).T.astype(np.float16, order="C")
    return entry, {"audio": pcm, "mel": mel, "energy": sound.frame_energy(samples)}


def _clipped_share(audio: np.ndarray) -> float:
    flat = np.abs(audio)
    flat = flat >= 0.998 * flat.max()
    return np.count_nonzero(flat[1:] & flat[:-1]) / len(audio)
