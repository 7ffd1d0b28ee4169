"""Tokens → encoder → variance adaptor → decoder → output MLP → log-mel."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.config import Config
from fastspeech_spe.edits import Edit
from fastspeech_spe.model.blocks import FFTStack
from fastspeech_spe.model.contour import Contour
from fastspeech_spe.model.output_mlp import OutputMLP
from fastspeech_spe.model.packing import Rows, Tokens
from fastspeech_spe.model.variance import Frames, VarianceAdaptor, Variances
from fastspeech_spe.store.statistics import Statistics


@dataclass
class Output:
    mel: Tensor  # (frames, bands)
    variances: Variances  # as predicted, from `forward`; as spoken, from `infer`
    frames: Frames


class FastSpeech(nn.Module):
    mel_mean: Tensor

    def __init__(self, config: Config, tokens: int, statistics: Statistics) -> None:
        super().__init__()
        model, width, speakers = config.model, config.model.width, len(statistics.pitch)
        self.embedding = nn.Embedding(tokens, width)
        self.speaker = nn.Embedding.from_pretrained(torch.zeros(speakers, width), freeze=False)
        self.encoder = FFTStack(model, model.encoder_blocks, True, model.dropout)
        self.variance = VarianceAdaptor(model, statistics)
        self.decoder = FFTStack(
            model, model.decoder_blocks, model.decoder_attention, model.decoder_dropout
        )
        # Built last and on a random stream of its own, so that two encodings with one seed share
        # all other initial weights, and their dropout too.
        with torch.random.fork_rng(devices=[]):
            self.output_mlp = OutputMLP(config.encoding, width, config.head)
        self.register_buffer("mel_mean", torch.tensor(statistics.mel_mean), persistent=False)
        self.mel_std = statistics.mel_std

    def forward(
        self, tokens: Tokens, true: Variances, rows: Rows, contour: Contour | None = None
    ) -> Output:
        """Teacher forcing. Without a recording's `contour`, only its durations are used."""
        hidden, predicted = self.encode(tokens)
        given = true if contour else replace(predicted, durations=true.durations)
        frames = self.variance(hidden, tokens, given, rows, contour)
        return Output(self.decode(frames.hidden, rows), predicted, frames)

    def infer(
        self, ids: Tensor, speaker: Tensor, speed: Tensor | float = 1.0, edits: Tensor | None = None
    ) -> Output:
        """One utterance, from its tokens alone."""
        tokens = Tokens.single(ids, speaker)
        hidden, predicted = self.encode(tokens)
        # Rows that are missing are zeros.
        given = hidden.new_zeros(0, len(Edit)) if edits is None else edits
        given = F.pad(given, (0, 0, 0, ids.shape[0])).narrow(0, 0, ids.shape[0])
        chosen = self.variance.sample(predicted, tokens, speed, given)
        length = chosen.durations.sum().item()
        if torch.compiler.is_exporting():
            torch._check(length >= 2)  # it cannot see that this holds
        rows = Rows.single(length, ids.device)  # type: ignore[arg-type]
        frames = self.variance(hidden, tokens, chosen, rows, None, None if edits is None else given)
        return Output(self.decode(frames.hidden, rows), chosen, frames)

    def encode(self, tokens: Tokens) -> tuple[Tensor, Variances]:
        hidden = self.encoder(self.embedding(tokens.ids), tokens.rows)
        hidden = hidden + self.speaker(tokens.speakers)
        return hidden, self.variance.predict(hidden, tokens.rows)

    def decode(self, hidden: Tensor, rows: Rows) -> Tensor:
        return self.output_mlp(self.decoder(hidden, rows)).float() * self.mel_std + self.mel_mean
