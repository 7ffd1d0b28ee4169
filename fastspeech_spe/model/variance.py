"""The variance adaptor: duration, pitch and energy for each token, then F0 for each frame.

It knows their true values in a recording, their losses, and how to choose them when speaking.
"""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.config import ModelConfig
from fastspeech_spe.edits import Edit
from fastspeech_spe.model.blocks import Conv, Dropout
from fastspeech_spe.model.contour import (
    COMB_POINTS,
    HIGHEST,
    LOWEST,
    Contour,
    ContourPredictor,
    Steering,
    continuous_log_f0,
    smoothed,
)
from fastspeech_spe.model.packing import Rows, Tokens, regulate
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.store.statistics import Statistics
from fastspeech_spe.tokens import PAUSES

SHORTEST_PAUSE = 2.5  # frames. Less is the predictor hedging between a pause and none
LONGEST_TOKEN = 200  # frames, so that an untrained predictor cannot fill the memory
SEMITONE = math.log(2) / 12
LOSS_WEIGHT = 0.1  # of each loss here, beside the mel's


@dataclass
class Variances:
    """A value for each token. Pitch and energy are standardised, and 0 where a model has none."""

    durations: Tensor  # frames
    pitch: Tensor
    energy: Tensor


@dataclass
class Frames:
    """What the adaptor gives the decoder, and its own prediction of the contour."""

    hidden: Tensor
    contour: Contour | None = None
    voicing_logit: Tensor | None = None
    pitch_spread: Tensor | None = None  # of each frame's speaker
    steering: Steering | None = None  # left to the vocoder, where there is no contour


class Predictor(nn.Module):
    """One number a token: two convolutions and a linear layer."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        inner = config.predictor_width
        self.convs = nn.ModuleList([Conv(config.width, inner, 3), Conv(inner, inner, 3)])
        self.norms = nn.ModuleList([nn.LayerNorm(inner), nn.LayerNorm(inner)])
        self.dropout = Dropout(config.dropout)
        self.out = nn.Linear(inner, 1)

    def forward(self, x: Tensor, rows: Rows) -> Tensor:
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x = self.dropout(norm(conv(rows.masked(x)).relu().float()))
        return self.out(x).squeeze(-1).float()


class VarianceAdaptor(nn.Module):
    speaker_pitch: Tensor

    def __init__(self, config: ModelConfig, statistics: Statistics) -> None:
        super().__init__()
        self.statistics, width = statistics, config.width
        names = [name for name in ("pitch", "energy") if getattr(config, name)]
        self.duration = Predictor(config)
        self.predictors = nn.ModuleDict({name: Predictor(config) for name in names})
        self.prosody = nn.ModuleDict({name: Conv(1, width, 3) for name in names})
        self.timing = nn.Linear(3, width) if config.timing else None
        self.contour = None
        if config.pitch and config.contour:
            inner = max(config.predictor_width // 2, 1)
            self.contour = ContourPredictor(width, inner, config.decoder_dropout)
            self.source = Conv(2 + COMB_POINTS, width, 3)
        self.register_buffer("speaker_pitch", torch.tensor(statistics.pitch), persistent=False)

    def targets(
        self, store: Store, clip: Clip, speaker: int, device: torch.device | None = None
    ) -> tuple[Variances, Contour]:
        """A recording's true values. A token of no frames takes the next frame's."""
        (mean, spread), (level, swing) = self.statistics.pitch[speaker], self.statistics.energy
        f0, durations = store.pitch[clip.frames], store.durations[clip.tokens]
        log_f0 = continuous_log_f0(f0, mean)
        curves = np.stack([(log_f0 - mean) / spread, (store.energy[clip.frames] - level) / swing])
        sums = np.pad(curves.cumsum(1), ((0, 0), (1, 0)))
        starts = np.minimum(durations.cumsum() - durations, clip.n_frames - 1)
        lengths = np.maximum(durations, 1)
        means = (sums[:, starts + lengths] - sums[:, starts]) / lengths
        tensor = partial(torch.tensor, dtype=torch.float32, device=device)
        variances = Variances(tensor(durations).long(), *tensor(means))
        return variances, Contour(tensor(log_f0), tensor(f0 > 0))

    def predict(self, hidden: Tensor, rows: Rows) -> Variances:
        """Its durations are ln(1 + frames)."""
        found = {name: predictor(hidden, rows) for name, predictor in self.predictors.items()}
        durations = self.duration(hidden, rows)
        none = torch.zeros_like(durations)
        return Variances(durations, found.get("pitch", none), found.get("energy", none))

    def sample(
        self, predicted: Variances, tokens: Tokens, speed: Tensor | float, edits: Tensor
    ) -> Variances:
        """What to speak: the prediction, changed by `edits`, in whole frames."""
        is_pause = tokens.ids < len(PAUSES)
        frames = (predicted.durations.exp() - 1).clamp(0, LONGEST_TOKEN)
        frames = torch.where(is_pause & (frames < SHORTEST_PAUSE), 0, frames)
        frames = (frames * edits[:, Edit.STRETCH].exp() + edits[:, Edit.FRAMES]).clamp(min=0)
        semitone = SEMITONE / self.speaker_pitch[tokens.speakers, 1]
        pitch = predicted.pitch + semitone * edits[:, Edit.PITCH]
        held = semitone * (edits[:, Edit.START] + edits[:, Edit.END]) / 2
        return Variances(
            whole_frames(frames / speed, is_pause),
            pitch + edits[:, Edit.HOLD] * (held - pitch),
            predicted.energy + edits[:, Edit.ENERGY] / self.statistics.energy[1],
        )

    def hertz_and_decibels(self, values: Variances, speaker: Tensor) -> Tensor:
        """Shape (tokens, 2)."""
        mean, spread = self.speaker_pitch[speaker.expand_as(values.durations)].unbind(1)
        level, swing = self.statistics.energy
        return torch.stack([(mean + spread * values.pitch).exp(), level + swing * values.energy], 1)

    def forward(
        self,
        hidden: Tensor,
        tokens: Tokens,
        given: Variances,
        rows: Rows,
        true: Contour | None = None,
        edits: Tensor | None = None,
    ) -> Frames:
        """Embed `given`, and repeat each token over its frames. `true` overrides the contour."""
        for name, embed in self.prosody.items():
            hidden = hidden + embed(tokens.rows.masked(getattr(given, name).unsqueeze(1)))
        token, offset = regulate(given.durations, rows.position.shape[0])
        x, length = hidden.index_select(0, token), given.durations[token]
        if self.timing is not None:
            x = x + self.timing(_timing(offset, length))
        mean, spread = self.speaker_pitch[tokens.speakers[token]].unbind(1)
        steering = None if edits is None else _steering(edits[token], offset, length, mean, rows)
        if self.contour is None:
            return Frames(x, steering=steering)
        pitch, voicing = self.contour(x, given.pitch[token], rows)
        contour = Contour((mean + spread * pitch).clamp(LOWEST, HIGHEST), (voicing > 0).float())
        contour = steering(contour) if steering else contour
        x = x + self.source(rows.masked((true or contour).features()))
        return Frames(x, contour, voicing, spread)

    def errors(
        self, predicted: Variances, true: Variances, frames: Frames, contour: Contour
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The losses of each token, and those of each frame."""
        misses = {"duration": predicted.durations - true.durations.log1p()}
        misses |= {name: getattr(predicted, name) - getattr(true, name) for name in self.predictors}
        by_token = {name: LOSS_WEIGHT * miss.square() for name, miss in misses.items()}
        if frames.contour is None or frames.voicing_logit is None or frames.pitch_spread is None:
            return by_token, {}
        miss = (frames.contour.log_f0 - contour.log_f0).abs() / frames.pitch_spread
        voicing = F.binary_cross_entropy_with_logits(
            frames.voicing_logit, contour.voiced, reduction="none"
        )
        by_frame = {"f0": miss * (0.2 + contour.voiced), "voicing": voicing}
        return by_token, {name: LOSS_WEIGHT * loss for name, loss in by_frame.items()}


def _steering(edits: Tensor, offset: Tensor, length: Tensor, mean: Tensor, rows: Rows) -> Steering:
    start, end, hold = edits[:, Edit.START], edits[:, Edit.END], edits[:, Edit.HOLD]
    line = start + (end - start) * (offset + 0.5) / length
    eased = smoothed(smoothed(hold, rows), rows)  # F0 does not jump where a hold begins
    line = smoothed(smoothed(hold * line, rows), rows) / eased.clamp(min=1e-6)
    return Steering(mean + SEMITONE * line, eased, edits[:, Edit.VOICED])


def _timing(offset: Tensor, length: Tensor) -> Tensor:
    """How far through its token each frame is, and how near to either end."""
    before, after = offset + 0.5, (length - offset - 0.5).clamp(min=0.5)
    return torch.stack([4 * before / (before + after) - 2, before.log() - 1, after.log() - 1], 1)


def whole_frames(frames: Tensor, is_pause: Tensor) -> Tensor:
    """Every spoken token gets a frame, and so does the last pause, to fade out in."""
    is_last = torch.arange(frames.shape[0], device=frames.device) == frames.shape[0] - 1
    least = (is_last | ~is_pause).long()
    # Round the ends, not the lengths, so that the errors do not add up.
    ends = torch.maximum(frames, least.float()).cumsum(0).round().long()
    return torch.maximum(ends - torch.cat([ends.new_zeros(1), ends[:-1]]), least)
