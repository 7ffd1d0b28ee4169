"""Our vocoder. A small network reads the mel, and sets the filters of a few fixed sources."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fastspeech_spe.config import MEL
from fastspeech_spe.model.blocks import Conv, FeedForward, Residual
from fastspeech_spe.model.contour import COMB_POINTS, HIGHEST, LOWEST, Contour, Steering
from fastspeech_spe.vocoders.excitation import (
    BINS,
    POINT_HERTZ,
    POINTS,
    TEXTURE_SIZES,
    Excitation,
    Texture,
    interpolation,
)
from fastspeech_spe.vocoders.postfilter import Postfilter
from fastspeech_spe.weights import Arrays, prefixed, state_under, write_weights

PITCH_CLASSES = 128
PITCH_STEP = (HIGHEST - LOWEST) / (PITCH_CLASSES - 1)
DICE = 16  # random numbers that the network gets with each frame, so that it need not be steady


@dataclass(frozen=True)
class VocoderShape:
    width: int
    blocks: int
    textured: bool = True  # else it has the two envelopes alone


@dataclass
class Reading:
    """What the first blocks find, for each (batch, frame)."""

    hidden: Tensor
    pitch_logits: Tensor
    voicing_logit: Tensor


class SourceFilter(nn.Module):
    log_pitches: Tensor

    def __init__(self, shape: VocoderShape) -> None:
        super().__init__()
        self.shape, width = shape, shape.width
        layers = [Residual(FeedForward(width, 2 * width, 3), width) for _ in range(shape.blocks)]
        early = max(shape.blocks // 4, 1) if shape.textured else shape.blocks // 2
        self.embed = Conv(MEL.bands, width, 3)
        self.early = nn.Sequential(*layers[:early])
        self.pitch = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, PITCH_CLASSES + 1))
        self.source = Conv(2 + shape.textured * (COMB_POINTS + DICE), width, 3)
        self.late = nn.Sequential(*layers[early:], nn.LayerNorm(width))
        self.envelopes = nn.Linear(width, 2 * POINTS)
        self.texture = nn.Linear(width, sum(TEXTURE_SIZES)) if shape.textured else None
        for weight in (*self.envelopes.parameters(), *(self.texture or nn.Module()).parameters()):
            nn.init.zeros_(weight)
        self.skip = nn.Parameter(torch.zeros(MEL.bands, 2 * POINTS))
        self.postfilter, self.excitation = Postfilter(), Excitation()
        pitches = torch.linspace(LOWEST, HIGHEST, PITCH_CLASSES)
        self.register_buffer("log_pitches", pitches, persistent=False)

    @staticmethod
    def new(shape: VocoderShape, filter_bank: np.ndarray) -> "SourceFilter":
        """Each envelope starts as the mel itself, at about the level that reproduces it."""
        vocoder = SourceFilter(shape)
        centres = filter_bank.argmax(1) * MEL.sample_rate / 2 / (BINS - 1)
        vocoder.skip.data = torch.tensor(np.tile(interpolation(centres, POINT_HERTZ), 2)).float()
        vocoder.envelopes.bias.data = torch.tensor([0.5, -1.0]).repeat_interleave(POINTS)
        return vocoder

    def forward(
        self,
        mel: Tensor,
        seed: Tensor | int = 0,
        pitch: Tensor | float = 0.0,
        contour: Contour | None = None,
        predicted: bool = False,
        steering: Steering | None = None,
    ) -> Tensor:
        """Without a `contour`, it reads one from the mel, and applies `steering` to that.

        `pitch` shifts the voice by so many semitones, and leaves its timbre alone. A mel that is
        `predicted` passes the post-filter, which would over-sharpen a real one.
        """
        mel = mel.unsqueeze(0)
        reading = self.read(mel)
        if contour is None:
            contour = Contour(self.likeliest_log_f0(reading), (reading.voicing_logit > 0).float())
        else:
            contour = Contour(contour.log_f0.unsqueeze(0), contour.voiced.unsqueeze(0))
        shift = 2 ** (pitch / 12)
        if steering:  # as a shift, since the mel's harmonics are still where they were read
            wanted = steering(contour)
            shift = shift * (wanted.log_f0 - contour.log_f0).exp()
            contour = Contour(contour.log_f0, wanted.voiced)
        sharpened = self.postfilter(mel) if predicted else mel
        return self.render(sharpened, reading, contour, seed, shift).squeeze(0)

    def read(self, mel: Tensor) -> Reading:
        hidden = self.early(self.embed((mel + 5) / 2).float())
        logits = self.pitch(hidden).float()
        return Reading(hidden, logits[..., 1:], logits[..., 0])

    def likeliest_log_f0(self, reading: Reading) -> Tensor:
        """The mean over the classes near the best one. A mean over all would blend octaves."""
        chances = reading.pitch_logits.softmax(-1)
        best = self.log_pitches[chances.argmax(-1, keepdim=True)]
        near = chances * ((self.log_pitches - best).abs() < 5.5 * PITCH_STEP)
        return (near * self.log_pitches).sum(-1) / near.sum(-1)

    def render(
        self,
        mel: Tensor,
        reading: Reading,
        contour: Contour,
        seed: Tensor | int,
        shift: Tensor | float = 1.0,
    ) -> Tensor:
        excitation, f0 = self.excitation, contour.log_f0.exp()
        rows, source = excitation.rows(mel, seed), contour.features(comb=self.shape.textured)
        if self.texture:
            dice = excitation.white[:, MEL.hop : MEL.hop + DICE][rows.roll(1, -1)]
            source = torch.cat([source, 0.5 * dice.expand(*f0.shape, -1)], -1)
        hidden = self.late(reading.hidden + self.source(source))
        with torch.autocast(mel.device.type, enabled=False):
            envelopes = (mel @ self.skip + self.envelopes(hidden)).clamp(-20, 6)
            harmonic, noise = envelopes.chunk(2, -1)
            smooth, texture = excitation.through_harmonics(harmonic, f0), None
            if self.texture:
                texture = Texture(*self.texture(hidden).split(TEXTURE_SIZES, -1))
                smooth = torch.lerp(harmonic, smooth, contour.voiced.unsqueeze(-1))
            return excitation(f0 * shift, contour.voiced, smooth, noise, rows, texture)

    def header(self) -> dict[str, Any]:
        return {"vocoder": asdict(self.shape)}

    def arrays(self) -> Arrays:
        return prefixed("vocoder", self.state_dict())

    def save(self, path: Path) -> None:
        write_weights(path, {"kind": "vocoder", **self.header()}, self.arrays())

    @staticmethod
    def stored(header: Mapping[str, Any], arrays: Mapping[str, Any]) -> "SourceFilter | None":
        """The vocoder in a file or a checkpoint, if it holds one."""
        if not (state := state_under("vocoder", arrays)):
            return None
        if "vocoder" in header:
            shape = VocoderShape(**header["vocoder"])
        else:  # version 1 did not say
            blocks = sum(name.endswith("widen.weight") for name in state)
            shape = VocoderShape(len(state["embed.bias"]), blocks, textured=False)
        with torch.random.fork_rng(devices=[]):  # loading leaves the caller's random numbers alone
            vocoder = SourceFilter(shape)
        vocoder.load_state_dict(state)
        return vocoder.eval()
