"""Utterances laid end to end in one matrix, with a few masked rows after each.

The gaps keep a convolution from seeing a neighbour, and attention stays within an utterance. So
there is next to no padding, shapes never change, and the length regulator is one gather.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor


@dataclass
class Lanes:
    """The utterances side by side, padded to the longest, for one batched attention call."""

    rows: Tensor  # (utterances, longest): each place's row
    real: Tensor  # likewise: false in the padding
    places: Tensor  # (rows,): each row's index in `rows.flatten()`


@dataclass
class Rows:
    """Which rows belong to which utterance."""

    position: Tensor  # (rows,) counted from each utterance's start
    mask: Tensor | None = None  # (rows, 1): 0 in the gaps. None: one utterance fills all rows
    sizes: Sequence[int] = ()  # utterance, gap, utterance, gap, ...
    lanes: Lanes | None = None
    edges: Tensor | None = None  # `sizes` as the fused attention kernel takes them, if it is used
    longest: int = 0  # no two edges are further apart

    @staticmethod
    def single(length: int, device: torch.device) -> "Rows":
        return Rows(torch.arange(length, device=device))

    @staticmethod
    def pack(lengths: Sequence[int], gap: int, rows: int) -> "Rows":
        sizes = [size for length in lengths for size in (length, gap)]
        sizes[-1] += rows - sum(sizes)
        position = np.arange(rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        mask = np.repeat(np.array([1, 0] * len(lengths), np.float32), sizes)[:, None]
        return Rows(torch.from_numpy(position), torch.from_numpy(mask), sizes)

    def batched(self) -> "Rows":
        starts, lengths = np.cumsum([0, *self.sizes[:-1]])[::2], np.array(self.sizes[::2])
        place = np.arange(lengths.max() + -lengths.max() % 16)  # kernels want aligned rows
        real = place < lengths[:, None]
        rows, places = starts[:, None] + place * real, np.zeros(len(self.position), np.int64)
        places[rows[real]] = np.flatnonzero(real)
        return replace(self, lanes=Lanes(*map(torch.from_numpy, (rows, real, places))))

    def fused(self, segments: int, longest: int) -> "Rows":
        """With edges of a fixed shape: the last gap is cut into as many segments as are lacking.

        It needs a row for each, as cuDNN's kernel takes no empty segment.
        """
        starts = np.cumsum([0, *self.sizes[:-1]])
        tail = np.linspace(starts[-1], len(self.position), segments - len(starts) + 2).round()
        edges = torch.from_numpy(np.concatenate([starts[:-1], tail]).astype(np.int32))
        return replace(self, edges=edges, longest=longest)

    def masked(self, x: Tensor) -> Tensor:
        return x if self.mask is None else x * self.mask

    def mean(self, x: Tensor, count: Tensor) -> Tensor:
        """Of (rows, ...), without the gaps, as if there were `count` real rows."""
        return self.masked(x.reshape(len(x), -1)).mean(1).sum() / count


@dataclass
class Tokens:
    """The model's input, one entry a row."""

    ids: Tensor
    speakers: Tensor
    rows: Rows

    @staticmethod
    def single(ids: Tensor, speaker: Tensor) -> "Tokens":
        return Tokens(ids, speaker.expand_as(ids), Rows.single(ids.shape[0], ids.device))


def regulate(durations: Tensor, frames: int) -> tuple[Tensor, Tensor]:
    """The length regulator: for each frame, its token's index, and its index within that token."""
    starts = durations.cumsum(0) - durations
    # Count the tokens that have begun by each frame. A token of no frames is passed at once.
    begun = starts.new_zeros(frames + 1).scatter_add(0, starts, torch.ones_like(starts))
    source = begun.cumsum(0)[:frames] - 1
    return source, torch.arange(frames, device=durations.device) - starts[source]
