"""Log-mel → audio.

A vocoder is a torch module that takes a (frames, bands) log-mel and a seed, and gives `MEL.hop`
samples for each frame.
"""

from pathlib import Path

from torch import nn

from fastspeech_spe.audio import filter_bank
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import bundled
from fastspeech_spe.vocoders.griffin_lim import GriffinLim
from fastspeech_spe.vocoders.hifigan import load_hifigan
from fastspeech_spe.vocoders.output import level, vocode
from fastspeech_spe.vocoders.source_filter import SourceFilter
from fastspeech_spe.weights import read_weights

__all__ = ["GriffinLim", "SourceFilter", "bundled_vocoder", "level", "load_vocoder", "vocode"]

VOCODER_FILE = "vocoder.safetensors"


def bundled_vocoder() -> SourceFilter:
    """The bundled voice's own was trained for any voice, and has no post-filter."""
    return _load_ours(bundled("data/weights/voice.safetensors"))


def load_vocoder(name: str | Path) -> nn.Module:
    """By name, or from a vocoder or voice of ours, or from a public HiFi-GAN checkpoint."""
    if name == "griffin-lim":
        return GriffinLim(filter_bank())
    if name == "bundled":
        return bundled_vocoder()
    path = Path(name)
    if not path.exists():
        raise UserError(f"Vocoder '{name}' is not griffin-lim or bundled, nor a file or folder.")
    ours = sorted(path.glob("vo*.safetensors")) if path.is_dir() else [path]
    return _load_ours(ours[0]) if ours and ours[0].suffix == ".safetensors" else load_hifigan(path)


def _load_ours(path: Path) -> SourceFilter:
    vocoder = SourceFilter.stored(*read_weights(path))
    if vocoder is None:
        raise UserError(f"{path} holds no vocoder of its own. Use --vocoder bundled.")
    return vocoder
