"""Scores on plain arrays. Each loads the library that it needs when it is first called."""

from fastspeech_spe.metrics.detail import power_ratios, wdpr
from fastspeech_spe.metrics.distribution import RWDE, quantiles, rwde, wasserstein
from fastspeech_spe.metrics.fidelity import DATA_RANGE, mel_cepstral_distortion, psnr, ssim
from fastspeech_spe.metrics.intelligibility import Judge
from fastspeech_spe.metrics.judges import Judges
from fastspeech_spe.metrics.transcripts import Hearing, word_error_rate, word_errors
from fastspeech_spe.metrics.warping import time_warp

__all__ = [
    "DATA_RANGE",
    "RWDE",
    "Hearing",
    "Judge",
    "Judges",
    "mel_cepstral_distortion",
    "power_ratios",
    "psnr",
    "quantiles",
    "rwde",
    "ssim",
    "time_warp",
    "wasserstein",
    "wdpr",
    "word_error_rate",
    "word_errors",
]
