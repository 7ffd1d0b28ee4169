"""The vocoder's batches: short stretches of audio, with their pitch and the mel to read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fastspeech_spe.config import MEL
from fastspeech_spe.model.contour import Contour, continuous_log_f0
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.vocoders.spectra import magnitude_to_mel, stft

FRAMES = 48
# Frames that a varied stretch is resampled from: 10 semitones down, for deep voices, to 5 up.
LENGTHS = (27, 30, 32, 36, 40, 42, 45, 50, 54, 56, 60, 64)
HERTZ = np.fft.rfftfreq(FRAMES * MEL.hop, 1 / MEL.sample_rate)
TILTS = np.cos(np.pi * np.outer(np.arange(1, 5), np.log1p(HERTZ / 300) / np.log1p(HERTZ[-1] / 300)))


@dataclass
class Segments:
    audio: Tensor  # (count, FRAMES * hop)
    contour: Contour  # (count, FRAMES)
    predicted: Tensor  # (count, FRAMES, bands): a voice's mel for this audio, or NaN
    sharp_bands: Tensor  # (count,): a real mel is blurred above this band, or NaN

    def mel(self, filter_bank: Tensor) -> Tensor:
        real = magnitude_to_mel(stft(self.audio).abs(), filter_bank)
        # As a model predicts it: smooth in time, and without harmonics above the lowest bands.
        in_time = F.avg_pool2d(real, (3, 1), 1, (1, 0), count_include_pad=False)
        in_both = F.avg_pool2d(in_time, 3, 1, 1, count_include_pad=False)
        bands = torch.arange(MEL.bands, device=real.device) - self.sharp_bands[:, None, None]
        blurred = torch.lerp((real + in_time) / 2, in_both, (bands / 20).clamp(0, 1))
        return self.predicted.where(
            self.predicted.isfinite(), blurred.where(bands.isfinite(), real)
        )


@dataclass(frozen=True)
class Mix:
    """Shares of a batch."""

    predicted: float  # reads a voice's own mel
    varied: float  # of the rest: as from another speaker and microphone


class Segmenter:
    def __init__(
        self, store: Store, clips: Sequence[Clip], predicted: Mapping[str, np.ndarray], mix: Mix
    ) -> None:
        """`predicted` holds (frames, bands) mels by id, with the recordings' timing and pitch."""
        self.store, self.clips, self.predicted, self.mix = store, clips, predicted, mix
        # By length within a speaker; a speaker with four times the audio is drawn twice as often.
        lengths, speakers = np.array([(clip.n_frames, clip.speaker) for clip in clips]).T
        weights = lengths / np.sqrt(np.bincount(speakers, lengths)[speakers])
        self.edges = np.cumsum(weights / weights.sum())[:-1]

    def draw(self, count: int, random: np.random.Generator) -> Segments:
        chosen = np.searchsorted(self.edges, random.random(count))
        rows = zip(*(self._one(self.clips[i], random) for i in chosen), strict=True)
        audio, log_f0, voiced, *mel = (torch.from_numpy(np.array(row, np.float32)) for row in rows)
        return Segments(audio, Contour(log_f0, voiced), *mel)

    def _one(self, clip: Clip, random: np.random.Generator) -> tuple:
        is_predicted = clip.id in self.predicted and random.random() < self.mix.predicted
        varied = not is_predicted and random.random() < self.mix.varied
        length = LENGTHS[random.integers(len(LENGTHS))] if varied else FRAMES
        start = int(random.integers(max(clip.n_frames - length, 0) + 1))
        first, present = clip.frames.start + start, min(length, clip.n_frames)
        audio = np.zeros(length * MEL.hop, np.float32)
        audio[: present * MEL.hop] = self.store.audio(slice(first, first + present))
        f0, frames = self.store.pitch[clip.frames], np.arange(clip.n_frames)
        places = start + (np.arange(FRAMES) + 0.5) * length / FRAMES - 0.5
        log_f0 = np.interp(places, frames, continuous_log_f0(f0, np.log(150)))
        voiced = np.interp(places, frames, f0 > 0, right=0) > 0.5
        mel = np.full((FRAMES, MEL.bands), np.log(MEL.floor) if is_predicted else np.nan)
        if is_predicted:
            mel[:present] = self.predicted[clip.id][start : start + present]
        sharp_bands = random.uniform(0, 50) if random.random() < self.mix.varied else np.nan
        audio = _varied(audio, random) if varied else audio
        return audio, log_f0 + np.log(length / FRAMES), voiced, mel, sharp_bands


def _varied(audio: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Resampled to FRAMES, at another level and tone; sometimes in noise, or recorded at 16 kHz."""
    found, spectrum = np.fft.rfft(audio, norm="forward"), np.zeros(len(HERTZ), np.complex64)
    spectrum[: len(found)] = found[: len(spectrum)]
    spectrum *= np.exp(random.uniform(-0.7, 0.2) + random.normal(0, 0.25, len(TILTS)) @ TILTS)
    if random.random() < 0.4:
        colour = np.exp(random.uniform(-13.5, -10.5) + random.uniform(0, 2) * TILTS[0])
        spectrum += colour * random.standard_normal(2 * len(HERTZ), np.float32).view(np.complex64)
    if random.random() < 0.3:
        spectrum *= np.clip((8000 - HERTZ) / 500, 0, 1)
    return np.fft.irfft(spectrum, norm="forward")
