"""F0 and voicing for each frame: predicting them, and the features by which they are read."""

import math
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.encodings.phases import wide_linear
from fastspeech_spe.model.blocks import Conv, FeedForward, Residual
from fastspeech_spe.model.packing import Rows

LOWEST, HIGHEST = math.log(45), math.log(800)  # Hz
COMB_POINTS, COMB_SPACING = 46, 37.0  # Hz: the mel's lowest bands, which resolve harmonics


@dataclass
class Contour:
    log_f0: Tensor  # ln Hz, continued through unvoiced frames
    voiced: Tensor  # 0 or 1

    def features(self, comb: bool = True) -> Tensor:
        """Two for each frame; then where its harmonics lie, which is slow to learn from F0."""
        log_f0, voiced = self.log_f0.unsqueeze(-1), self.voiced.unsqueeze(-1)
        parts = [2 * (log_f0 - 5) * voiced, 2 * voiced - 1]
        if comb:
            hertz = COMB_SPACING * torch.arange(1, COMB_POINTS + 1, device=log_f0.device)
            parts.append(0.5 * voiced * (2 * torch.pi * hertz / log_f0.exp()).cos())
        return torch.cat(parts, -1)


@dataclass
class Steering:
    """What `edits` ask of each frame, whether the model predicts F0 or the vocoder reads it."""

    log_f0: Tensor
    hold: Tensor  # how far F0 is pulled to `log_f0`
    voiced: Tensor

    def __call__(self, contour: Contour) -> Contour:
        log_f0 = contour.log_f0 + self.hold * (self.log_f0 - contour.log_f0)
        return Contour(log_f0.clamp(LOWEST, HIGHEST), contour.voiced.maximum(self.voiced))


def continuous_log_f0(f0: np.ndarray, otherwise: float) -> np.ndarray:
    """ln Hz, drawn straight through the unvoiced frames; `otherwise` if all are unvoiced."""
    voiced = np.flatnonzero(f0 > 0)
    if not len(voiced):
        return np.full(len(f0), otherwise)
    return np.interp(np.arange(len(f0)), voiced, np.log(f0[voiced]))


class ContourPredictor(nn.Module):
    """It bends the tokens' pitch into a curve, and so follows any edit of that pitch."""

    def __init__(self, width: int, inner: int, dropout: float) -> None:
        super().__init__()
        self.narrow, self.steps = nn.Linear(width, inner), Conv(1, inner, 5)
        self.layers = nn.ModuleList(
            Residual(FeedForward(inner, inner, 5), inner, dropout) for _ in range(3)
        )
        self.norm, self.out = nn.LayerNorm(inner), nn.Linear(inner, 2)

    def forward(self, x: Tensor, steps: Tensor, rows: Rows) -> tuple[Tensor, Tensor]:
        """Standardised pitch and the logit of voicing. `steps` is each frame's token's pitch."""
        x = self.narrow(x).float() + self.steps(rows.masked(steps.unsqueeze(1)))
        for layer in self.layers:
            x = layer(x, rows)
        # In fp32, as bf16's steps would be heard.
        bend, voicing = wide_linear(self.norm(x), self.out.weight, self.out.bias).unbind(1)
        return smoothed(steps + bend, rows), voicing


def smoothed(x: Tensor, rows: Rows) -> Tensor:
    """Over three frames, within each utterance."""
    pairs = F.pad(rows.masked(torch.stack([x, torch.ones_like(x)], 1)), (0, 0, 1, 1))
    total, weight = (pairs[:-2] + 2 * pairs[1:-1] + pairs[2:]).unbind(1)
    return total / weight.clamp(min=1)
