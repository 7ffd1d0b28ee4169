"""The source-filter vocoder's signal processing: pulses and noise, each through a filter.

Nothing here is trained, and all of it exports to ONNX.
"""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.audio.mel import hann
from fastspeech_spe.config import MEL
from fastspeech_spe.vocoders.spectra import overlap_add

POINTS = 128  # of an envelope, evenly spaced in ln(1 + f / KNEE) from 0 to half the sample rate
KNEE = 1000.0
SPACING = float(np.log1p(MEL.sample_rate / 2 / KNEE)) / (POINTS - 1)
POINT_HERTZ = KNEE * np.expm1(SPACING * np.arange(POINTS))
BINS = MEL.n_fft // 2 + 1
# A frame's source is a Hann window two hops long, placed half a hop into the FFT's buffer. The
# rest of the buffer takes the filter's ringing.
LEAD = MEL.hop // 2
NOISE_FRAMES = 251  # the noise repeats after 2.9 s, under an envelope that has long moved on
PHASE_STEPS = 2**22
CREAK_HERTZ, CREAK_JITTER = 64.0, 0.2  # the spread is that of ln Hz, from frame to frame
GAIN_POINTS = 12  # of a source's gain over its window: one every 2 ms


class Texture(NamedTuple):
    """What two envelopes cannot say, for each (batch, frame). Gains are natural logarithms."""

    phase: Tensor  # added to the minimum phase: the shape of a glottal cycle
    breath: Tensor  # the envelope of a second noise, which swells and fades within the frame
    pulse_gain: Tensor
    creak_gain: Tensor
    breath_gain: Tensor
    breath_cycle: Tensor  # its gain on the cosine and sine of the glottal cycle's phase


TEXTURE_SIZES = (POINTS, POINTS, GAIN_POINTS, GAIN_POINTS, GAIN_POINTS, 2)


def interpolation(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The matrix that takes values at `known` to values at `wanted`, linearly."""
    return np.stack([np.interp(wanted, known, row) for row in np.eye(len(known))])


class Excitation(nn.Module):
    hertz: Tensor
    window: Tensor
    white: Tensor
    noise: Tensor
    creak: Tensor
    to_bins: Tensor
    to_phase: Tensor
    to_samples: Tensor

    def __init__(self) -> None:
        super().__init__()
        to_bins = interpolation(POINT_HERTZ, np.fft.rfftfreq(MEL.n_fft, 1 / MEL.sample_rate))
        # The minimum phase is linear in the log magnitude: fold the cepstrum onto its causal half.
        folded = np.fft.irfft(to_bins) * np.r_[1, np.full(BINS - 2, 2), 1, np.zeros(BINS - 2)]
        # RandomState's stream is frozen, so a voice sounds the same under every numpy.
        random, window = np.random.RandomState(0), hann(2 * MEL.hop)
        white = random.standard_normal((NOISE_FRAMES, MEL.hop))
        white = np.concatenate([white, np.roll(white, -1, 0)], 1) * window
        spectra = np.fft.rfft(np.pad(white, ((0, 0), (LEAD, 0))), MEL.n_fft)
        irregular = CREAK_HERTZ * np.exp(CREAK_JITTER * random.standard_normal((1, NOISE_FRAMES)))
        constants = {
            "hertz": POINT_HERTZ,
            "window": window,
            "white": np.roll(white, NOISE_FRAMES // 2, 0),  # so that the two noises differ
            "noise": np.stack([spectra.real, spectra.imag]),
            "creak": torch.cat(_pulses(torch.tensor(irregular).float()), -1)[0].numpy(),
            "to_bins": to_bins,
            "to_phase": np.fft.rfft(folded).imag,
            "to_samples": interpolation(
                np.linspace(0, 1, GAIN_POINTS), np.linspace(0, 1, 2 * MEL.hop)
            ),
        }
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)

    def rows(self, mel: Tensor, seed: Tensor | int) -> Tensor:
        """Each frame's row in the tables of noise and creak."""
        return (torch.arange(mel.shape[1], device=mel.device) + seed) % NOISE_FRAMES

    def forward(
        self,
        f0: Tensor,
        voiced: Tensor,
        harmonic: Tensor,
        noise: Tensor,
        rows: Tensor,
        texture: Texture | None = None,
    ) -> Tensor:
        """(batch, frames) of Hz and of 0 or 1, and two (batch, frames, POINTS) log envelopes."""
        (pulses, cycle), voiced = _pulses(f0), voiced.unsqueeze(-1)
        gain, phase = (harmonic @ self.to_bins).exp(), harmonic @ self.to_phase
        noise_gain = (noise @ self.to_bins).exp()
        real, imag = noise_gain * self.noise[0][rows], noise_gain * self.noise[1][rows]
        if texture is None:
            source = pulses * voiced
        else:
            # The voicing given is only a lean: the edges of a vowel, and creak, are in between.
            creak, creak_cycle = self.creak[rows].chunk(2, -1)
            lean = 4 * voiced - 4
            source = pulses * ((texture.pulse_gain + lean).sigmoid() * 2 @ self.to_samples)
            source = source + creak * ((texture.creak_gain - lean - 4).sigmoid() @ self.to_samples)
            phase = phase + texture.phase @ self.to_bins
            angle = 2 * torch.pi * torch.where(voiced > 0, cycle, creak_cycle)
            on_cos, on_sin = texture.breath_cycle.chunk(2, -1)
            swell = (
                texture.breath_gain @ self.to_samples + on_cos * angle.cos() + on_sin * angle.sin()
            )
            breath = self.transform(self.white[rows] * swell.clamp(max=6).exp())
            breath_gain = ((noise + texture.breath).clamp(max=6) @ self.to_bins).exp()
            real, imag = real + breath_gain * breath[0], imag + breath_gain * breath[1]
        a, b = self.transform(source * self.window)
        cos, sin = gain * phase.cos(), gain * phase.sin()
        frames = self.inverse(real + a * cos - b * sin, imag + a * sin + b * cos)
        return overlap_add(frames, MEL.hop)

    def transform(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        spectrum = torch.fft.rfft(F.pad(frames, (LEAD, 0)), MEL.n_fft)
        return spectrum.real, spectrum.imag

    def inverse(self, real: Tensor, imag: Tensor) -> Tensor:
        return torch.fft.irfft(torch.complex(real, imag))

    def through_harmonics(self, envelope: Tensor, f0: Tensor) -> Tensor:
        """Straight lines between the envelope's values at the multiples of `f0`.

        Training says nothing of the values in between, and a shifted pitch would land on them.
        """
        number = (self.hertz / f0.unsqueeze(-1)).clamp(min=1)
        below = number.floor() * f0.unsqueeze(-1)
        low, high = _sample(envelope, below), _sample(envelope, below + f0.unsqueeze(-1))
        return low + (high - low) * (number - number.floor())


def _sample(envelope: Tensor, hertz: Tensor) -> Tensor:
    place = ((1 + hertz / KNEE).log() / SPACING).clamp(max=POINTS - 1.001)
    index = place.floor().long()
    low, high = envelope.gather(-1, index), envelope.gather(-1, index + 1)
    return low + (high - low) * (place - index)


def _pulses(f0: Tensor) -> tuple[Tensor, Tensor]:
    """A band-limited pulse train of unit power, and its phase in cycles.

    Each is (batch, frames, 2 hops), around each frame.
    """
    rate = torch.cat([f0[:, :1], f0, f0[:, -1:]], 1).unsqueeze(-1) / MEL.sample_rate
    ramp = (torch.arange(MEL.hop, device=f0.device) + 0.5) / MEL.hop
    start, change = rate[:, :-1], rate[:, 1:] - rate[:, :-1]  # from one frame's centre to the next
    rate = start + change * ramp  # cycles a sample
    # Whole hops are summed as integers, which is exact at any length and on every device.
    cycles = ((start + change / 2) * (MEL.hop * PHASE_STEPS)).long()
    begun = ((cycles.cumsum(1) - cycles) % PHASE_STEPS).float() / PHASE_STEPS
    phase = begun + MEL.hop * ramp * (start + rate) / 2
    phase = phase - phase.round()
    distance = phase.abs() / rate + 1e-4  # in samples, from the nearest pulse
    sinc = (0.9 * torch.pi * distance).sin() / (torch.pi * distance)
    pulses = (sinc * (-((distance.clamp(max=24) / 5) ** 2)).exp() - rate) * rate.rsqrt()
    return _paired(pulses), _paired(phase)


def _paired(hops: Tensor) -> Tensor:
    return torch.cat([hops[:, :-1], hops[:, 1:]], -1)
