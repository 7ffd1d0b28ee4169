"""A plugin: two output MLPs with Snake, the periodic activation of Ziyin et al. (2020).

    fastspeech-spe compare sample --plugin examples/snake_head.py --out runs/snake \\
        --encodings none,spe,snake,snake_pe
"""

import torch
from torch import Tensor, nn

from fastspeech_spe.config import HeadConfig
from fastspeech_spe.model.output_mlp import layer, octaves


class Snake(nn.Module):
    """z + sin²(az) / a, with a trained frequency a for each unit."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.log_frequency = nn.Parameter(torch.zeros(units))

    def forward(self, z: Tensor) -> Tensor:
        frequency = self.log_frequency.exp()
        return z + (frequency * z).sin().square() / frequency


def snake(width: int, head: HeadConfig) -> tuple[nn.Module, int]:
    """The layers between the decoder and the last linear layer, and the width of their output."""
    return nn.Sequential(nn.Linear(width, width), Snake(width)), width


def snake_pe(width: int, head: HeadConfig) -> tuple[nn.Module, int]:
    """`spe`, with Snake for its sine. Made of the same parts, it obeys the `head` settings."""
    return layer(octaves(width, head), Snake(width), width, head)


OUTPUT_MLPS = {"snake": snake, "snake_pe": snake_pe}
