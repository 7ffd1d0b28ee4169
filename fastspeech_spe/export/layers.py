"""Convolutions and Fourier transforms as the matrix products that ONNX Runtime is fastest at.

Each gives what the layer that it replaces gives, for one utterance, and keeps its weights' names.
"""

from copy import deepcopy

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.config import MEL
from fastspeech_spe.model.blocks import Conv, FeedForward
from fastspeech_spe.vocoders.excitation import BINS, LEAD, Excitation
from fastspeech_spe.voice.torch_engine import TorchEngine

TAPS, TILE = 3, 4
SPAN = TILE + TAPS - 1
POINTS = (1, 0, -1, 0.5, -2)  # and infinity. Of the usual choices, these round the least
SHORT = 16  # the length of the second stage's transforms


def sped_up(engine: TorchEngine) -> TorchEngine:
    """A copy. Tiles pay only over frames: a sentence has too few tokens."""
    engine = deepcopy(engine)
    over_frames = {*engine.model.decoder.modules(), *engine.source_filter.modules()}
    for parent in list(engine.modules()):
        tiled = isinstance(parent, FeedForward) and parent in over_frames
        for name, conv in parent.named_children():
            if isinstance(conv, Conv):
                kind = TiledConv if tiled and conv.weight.shape[1] >= TAPS else UnfoldedConv
                setattr(parent, name, kind(conv))
    engine.source_filter.excitation = MatrixExcitation()
    return engine


class UnfoldedConv(nn.Module):
    """One product, of each row laid beside its neighbours."""

    def __init__(self, conv: Conv) -> None:
        super().__init__()
        self.weight, self.bias, self.kernel = conv.weight, conv.bias, conv.weight.shape[1]
        self.offsets = torch.arange(self.kernel)

    def forward(self, x: Tensor) -> Tensor:
        y = self.convolve(x.squeeze(0) if x.ndim == 3 else x)
        return y[None] if x.ndim == 3 else y

    def convolve(self, x: Tensor) -> Tensor:
        rows = torch.arange(x.shape[0])[:, None] + self.offsets
        windows = F.embedding(rows, F.pad(x, (0, 0, self.kernel // 2, self.kernel // 2)))
        return F.linear(windows.flatten(1), self.weight.flatten(1), self.bias)


class TiledConv(UnfoldedConv):
    """Winograd's F(4, 3): four rows from six products, in place of twelve (Lavin and Gray, 2016).

    A longer kernel is cut into threes, which count as further channels.
    """

    def __init__(self, conv: Conv) -> None:
        super().__init__(conv)
        self.offsets = torch.arange(SPAN)[:, None] + torch.arange(0, self.kernel, TAPS)
        self.on_rows = _floats(np.linalg.inv(_powers(SPAN)).T)
        self.on_taps = [_floats(row) for row in _powers(TAPS)]
        self.on_products = _floats(_powers(TILE).T)

    def convolve(self, x: Tensor) -> Tensor:
        # A runtime works out the weights' side once, as it loads the graph.
        (width, _, channels), lacking = self.weight.shape, -self.kernel % TAPS
        threes = F.pad(self.weight, (0, 0, 0, lacking)) if lacking else self.weight
        threes = threes.view(-1, TAPS, channels)
        weights = [(row @ threes).view(width, -1) for row in self.on_taps]
        rows = TILE * torch.arange((x.shape[0] + TILE - 1) // TILE)[:, None, None] + self.offsets
        tiles = F.embedding(rows, F.pad(x, (0, 0, self.kernel // 2, self.kernel + TILE)))
        parts = (self.on_rows @ tiles.flatten(2)).flatten(1).chunk(SPAN, 1)
        biases = [self.bias, *[None] * len(POINTS)]  # the product at 1 goes whole into each row
        products = torch.cat(list(map(F.linear, parts, weights, biases)), 1)
        y = self.on_products @ products.unflatten(1, (SPAN, width))
        return y.flatten(0, 1).narrow(0, 0, x.shape[0])


def _powers(count: int) -> np.ndarray:
    """The matrix that evaluates a polynomial of `count` coefficients at each point."""
    return np.vstack([np.vander(POINTS, count, increasing=True), np.eye(count)[-1]])


class MatrixExcitation(Excitation):
    """Its Fourier transforms in the two stages of Cooley and Tukey, on all frames at once.

    Sample n = SHORT·a + b and bin k = c + long·d. The first stage takes a to c; the second, which
    has a matrix for each c, takes b to d. As the signal is real, c need only run to long / 2: a bin
    beyond the middle stands for its mirror image.
    """

    def __init__(self) -> None:
        super().__init__()
        long = MEL.n_fft // SHORT
        a, b, c = np.arange(long), np.arange(SHORT), np.arange(long // 2 + 1)
        first = np.exp(-2j * np.pi * np.outer(c, a) / long)
        first = np.stack([first.real, first.imag], 1)  # (c, 2, a)
        bins = c[:, None] + long * np.arange(SHORT)  # (c, d)
        turns = np.exp(-2j * np.pi * bins[..., None] * b / MEL.n_fft)
        sign = np.where(bins < BINS, 1, -1)[..., None]
        second = np.block([[turns.real, -turns.imag], [sign * turns.imag, sign * turns.real]])
        mirrored = np.minimum(bins, MEL.n_fft - bins)
        slots = np.hstack([mirrored, BINS + mirrored]).ravel()  # in [real parts, imaginary parts]
        share = np.where(c % (long // 2), 2, 1)[:, None, None] / MEL.n_fft
        self.first, self.second = _floats(first.reshape(-1, long)), _floats(second)
        self.second_back = _floats(share * second.mT)
        self.to_slots = torch.tensor(slots)
        self.from_slots = torch.tensor(np.unique(slots, return_index=True)[1])

    def transform(self, frames: Tensor) -> tuple[Tensor, Tensor]:
        samples = frames[0].T.unflatten(0, (-1, SHORT)).flatten(1)  # (a, b and frame)
        halfway = self.first.narrow(1, LEAD // SHORT, samples.shape[0]) @ samples
        slots = self.second @ halfway.view(-1, 2 * SHORT, frames.shape[1])
        real, imag = (slots.flatten(0, 1).index_select(0, i).T for i in self.from_slots.chunk(2))
        return real[None], imag[None]

    def inverse(self, real: Tensor, imag: Tensor) -> Tensor:
        slots = torch.cat([real[0].T, imag[0].T]).index_select(0, self.to_slots)
        halfway = self.second_back @ slots.unflatten(0, (-1, 2 * SHORT))
        samples = self.first.T @ halfway.view(len(self.first), -1)
        return samples.view(MEL.n_fft, -1).T[None]


def _floats(array: np.ndarray) -> Tensor:
    return torch.tensor(np.ascontiguousarray(array), dtype=torch.float32)
