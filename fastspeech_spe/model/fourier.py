"""A long kernel's convolution by overlap-save, as matrix products.

A tile of rows and the kernel go to the frequency domain, where the taps cost nothing. Each complex
product is three real ones, of projections 60 degrees apart. Nine taps then take a quarter of the
multiplications. The bins lie between the DFT's own, so none is a special case.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

SHORTEST = 7  # for fewer taps, the transforms cost about what they save
TILE = 24


def convolve(x: Tensor, weight: Tensor) -> Tensor:
    """(rows, channels) by (out channels, taps, channels), padded to keep its rows."""
    rows, taps = len(x), weight.shape[1]
    tile = TILE * math.ceil(2 * taps / TILE)
    hop = tile - taps + 1
    bins, turns = torch.cartesian_prod(torch.arange(tile // 2), torch.arange(3)).double().T
    angles = torch.outer(bins + 0.5, torch.arange(tile)) * (2 * math.pi / tile)
    turn = turns.unsqueeze(1) * (math.pi / 3)
    of_rows, of_taps = (turn - angles).cos().to(x), (turn + angles[:, :taps]).cos().to(x)
    back = ((angles[:, :hop] - 2 * turn).cos().T * 8 / (3 * tile)).to(x)

    tiles = F.pad(x, (0, 0, taps // 2, taps // 2 + -rows % hop)).unfold(0, tile, hop).mT
    kernels = weight.flatten(1).T.contiguous().unflatten(0, (taps, -1))  # a fast kind of copy
    products = _each(of_rows, tiles).transpose(0, 1) @ torch.tensordot(of_taps, kernels, 1)
    return _each(back, products.transpose(0, 1)).flatten(0, 1)[:rows]


def _each(matrix: Tensor, batch: Tensor) -> Tensor:
    """`matrix @ batch`, which would first copy the batch into another order."""
    return torch.bmm(matrix.expand(len(batch), -1, -1), batch)
