"""How far our audio is from a recording, by measures that do not care where its pulses fall."""

import torch
import torch.nn.functional as F
from torch import Tensor

from fastspeech_spe.config import MEL
from fastspeech_spe.vocoders.spectra import magnitude, magnitude_to_mel, stft

RESOLUTIONS = ((256, 128), (512, 256), (MEL.n_fft, MEL.hop))  # window and hop; the mel's is last
EDGE = 2  # frames at each end of a stretch, whose windows reach outside it
LONGEST_LAG = 200  # samples


def spectral_losses(audio: Tensor, target: Tensor, filter_bank: Tensor) -> dict[str, Tensor]:
    logs, convergences, textures = [], [], []
    for size, hop in RESOLUTIONS:
        inside = slice(EDGE * MEL.hop // hop, -EDGE * MEL.hop // hop)
        ours, true = (magnitude(stft(x, size, hop)[:, inside]) for x in (audio, target))
        log_ours, log_true = ours.log(), true.log()
        logs.append((log_ours - log_true).abs().mean())
        convergences.append((ours - true).norm() / true.norm())
        if size > MEL.hop:  # long enough to resolve harmonics
            textures += [_texture_error(log_ours, log_true, dim) for dim in (1, 2)]
    mel_error = magnitude_to_mel(ours, filter_bank) - magnitude_to_mel(true, filter_bank)
    return {
        "log_magnitude": torch.stack(logs).mean(),
        "convergence": torch.stack(convergences).mean(),
        "mel": mel_error.abs().mean(),
        "texture": torch.stack(textures).mean(),
    }


def _texture_error(ours: Tensor, true: Tensor, dim: int) -> Tensor:
    """How much rougher or smoother, along `dim`, each patch of six frames by 345 Hz is.

    The other losses prefer an average, which is too steady and too periodic.
    """
    excess = ours.diff(dim=dim).abs() - true.diff(dim=dim).abs()
    return F.avg_pool2d(excess, (6, ours.shape[2] // 32)).abs().mean()


def cycle_error(audio: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    """1 minus each frame's best correlation over lags: it sees the shape of a glottal cycle.

    Magnitudes count by their roots, lest the lowest harmonics decide alone.
    """
    spectra = [stft(x, 2 * MEL.hop)[:, EDGE:-EDGE] for x in (audio, target)]
    sizes = [magnitude(spectrum) for spectrum in spectra]
    ours, true = (spectrum * size.rsqrt() for spectrum, size in zip(spectra, sizes, strict=True))
    lags = torch.fft.irfft(ours * true.conj(), MEL.n_fft) * 2 * MEL.hop
    best = lags.roll(LONGEST_LAG, -1)[..., : 2 * LONGEST_LAG].amax(-1)
    match, weights = best * (sizes[0].sum(-1) * sizes[1].sum(-1)).rsqrt(), weights[:, EDGE:-EDGE]
    return ((1 - match) * weights).sum() / weights.sum().clamp(min=1)
