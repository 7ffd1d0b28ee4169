"""HiFi-GAN's generator (Kong et al., 2020), to run its public checkpoints V1, V2 and V3."""

import json
import math
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import read_text
from fastspeech_spe.weights import check_mel

SLOPE = 0.1
OUR_MEL = {
    "sampling_rate": MEL.sample_rate,
    "num_mels": MEL.bands,
    "n_fft": MEL.n_fft,
    "win_size": MEL.n_fft,
    "hop_size": MEL.hop,
    "fmin": MEL.fmin,
    "fmax": MEL.fmax,
}


class ResidualBlock(nn.Module):
    """Names are the checkpoints'. V1 and V2 have pairs of convolutions; V3 has single ones."""

    def __init__(self, channels: int, kernel: int, dilations: list[int], paired: bool) -> None:
        super().__init__()
        stages = {"convs1": dilations, "convs2": [1] * len(dilations)}
        for name, steps in (stages if paired else {"convs": dilations}).items():
            convs = [nn.Conv1d(channels, channels, kernel, 1, "same", step) for step in steps]
            self.add_module(name, nn.ModuleList(convs))

    def forward(self, x: Tensor) -> Tensor:
        for convs in zip(*(stage.children() for stage in self.children()), strict=True):
            y = x
            for conv in convs:
                y = conv(F.leaky_relu(y, SLOPE))
            x = x + y
        return x


class HiFiGAN(nn.Module):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        channels, paired = settings["upsample_initial_channel"], str(settings["resblock"]) == "1"
        self.conv_pre = nn.Conv1d(MEL.bands, channels, 7, padding="same")
        self.ups, self.resblocks = nn.ModuleList(), nn.ModuleList()
        shapes = settings["resblock_kernel_sizes"], settings["resblock_dilation_sizes"]
        rates = settings["upsample_rates"]
        if math.prod(rates) != MEL.hop:
            raise ValueError(f"'upsample_rates' must multiply to {MEL.hop}")
        for rate, size in zip(rates, settings["upsample_kernel_sizes"], strict=True):
            channels //= 2
            self.ups.append(
                nn.ConvTranspose1d(2 * channels, channels, size, rate, (size - rate) // 2)
            )
            for kernel, dilations in zip(*shapes, strict=True):
                self.resblocks.append(ResidualBlock(channels, kernel, dilations, paired))
        self.conv_post = nn.Conv1d(channels, 1, 7, padding="same")

    def forward(self, mel: Tensor, seed: Tensor | int = 0) -> Tensor:
        x, kernels = self.conv_pre(mel.T.unsqueeze(0)), len(self.resblocks) // len(self.ups)
        for i, upsample in enumerate(self.ups):
            x = upsample(F.leaky_relu(x, SLOPE))
            x = sum(self.resblocks[i * kernels + j](x) for j in range(kernels)) / kernels
        return self.conv_post(F.leaky_relu(x)).tanh().flatten()


def load_hifigan(path: Path) -> HiFiGAN:
    """`path` is the generator's checkpoint with its `config.json` beside it, or their folder."""
    if path.is_dir():
        found = sorted([*path.glob("generator*"), *path.glob("g_*")])
        if not found:
            raise UserError(f"{path} holds no vocoder of ours, and no HiFi-GAN generator.")
        path = found[-1]
    config = path.with_name("config.json")
    if not config.is_file():
        raise UserError(f"A HiFi-GAN checkpoint needs its config.json beside it: {config}")
    try:
        settings = json.loads(read_text(config))
        check_mel(config, settings, OUR_MEL)
        vocoder = HiFiGAN(settings)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(f"{config} is not a HiFi-GAN config ({error!r}).") from error
    try:
        state = torch.load(path, "cpu", weights_only=True)["generator"]
        for name in [key.removesuffix("_v") for key in state if key.endswith(".weight_v")]:
            direction, length = state.pop(f"{name}_v"), state.pop(f"{name}_g")  # weight norm
            state[name] = direction * length / direction.norm(dim=(1, 2), keepdim=True)
        vocoder.load_state_dict(state)
    except (UnpicklingError, RuntimeError, EOFError, LookupError, TypeError, ValueError) as error:
        raise UserError(
            f"{path} is damaged, holds more than weights, or does not match its config.json."
        ) from error
    return vocoder.eval()
