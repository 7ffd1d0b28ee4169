"""Feed-forward transformer (FFT) blocks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.config import ModelConfig
from fastspeech_spe.model import fourier
from fastspeech_spe.model.attention import SelfAttention
from fastspeech_spe.model.packing import Rows


class Conv(nn.Module):
    """A convolution along the rows of (..., rows, channels)."""

    def __init__(self, channels: int, out_channels: int, kernel: int) -> None:
        super().__init__()
        bound = (channels * kernel) ** -0.5
        shape = (out_channels, kernel, channels)
        self.weight = nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x: Tensor) -> Tensor:
        if self.training and x.is_cpu and not torch.is_autocast_enabled("cpu"):
            rows, kernel = x.shape[-2], self.weight.shape[1]
            if kernel >= fourier.SHORTEST and x.dim() == 2:
                return fourier.convolve(x, self.weight) + self.bias
            # In fp32, a matrix product's backward pass is up to three times as fast as oneDNN's.
            padded = F.pad(x, (0, 0, kernel // 2, kernel // 2))
            taps = torch.cat([padded[..., tap : tap + rows, :] for tap in range(kernel)], -1)
            return F.linear(taps, self.weight.flatten(1), self.bias)
        # As a channels-last image one pixel high: the permutations then move no memory.
        image = x.reshape(-1, 1, *x.shape[-2:]).permute(0, 3, 1, 2)
        weight = self.weight.unsqueeze(1).permute(0, 3, 1, 2)
        y = F.conv2d(image, weight, self.bias, padding=(0, weight.shape[-1] // 2))
        return y.permute(0, 2, 3, 1).reshape(*x.shape[:-1], weight.shape[0])


class Dropout(nn.Dropout):
    """It can be switched off inside a compiled graph, to check that very graph's numbers."""

    on: Tensor

    def __init__(self, p: float) -> None:
        super().__init__(p)
        self.enabled = True  # the same, to be read without waiting for a GPU
        self.register_buffer("on", torch.tensor(True), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        if not (self.training and self.p):
            return x
        if torch.compiler.is_compiling():
            return torch.where(self.on, F.dropout(x, self.p), x)
        return F.dropout(x, self.p, self.enabled)

    def switch(self, on: bool) -> None:
        self.enabled = on
        self.on.fill_(on)


class FeedForward(nn.Module):
    def __init__(self, width: int, inner: int, kernel: int) -> None:
        super().__init__()
        self.widen = Conv(width, inner, kernel)
        self.narrow = nn.Linear(inner, width)

    def forward(self, x: Tensor, rows: Rows | None = None) -> Tensor:
        return self.narrow(self.widen(rows.masked(x) if rows else x).relu())


class Residual(nn.Module):
    """A layer with its residual connection, layer norm and dropout."""

    def __init__(self, layer: nn.Module, width: int, dropout: float = 0, norm: str = "pre") -> None:
        super().__init__()
        self.layer, self.pre_norm = layer, norm == "pre"
        self.norm, self.dropout = nn.LayerNorm(width), Dropout(dropout)

    def forward(self, x: Tensor, rows: Rows | None = None) -> Tensor:
        if self.pre_norm:
            return x + self.dropout(self.layer(self.norm(x), rows))
        return self.norm(x + self.dropout(self.layer(x, rows)))


class FFTStack(nn.Module):
    """The transformer's position table, then FFT blocks: the encoder, or the decoder."""

    def __init__(self, config: ModelConfig, blocks: int, attention: bool, dropout: float) -> None:
        super().__init__()
        width = config.width
        layers: list[nn.Module] = []
        for _ in range(blocks):
            if attention:
                layers.append(SelfAttention(width, config.heads))
            layers.append(FeedForward(width, config.inner, config.kernel))
        self.layers = nn.ModuleList(Residual(f, width, dropout, config.norm) for f in layers)
        self.norm = nn.LayerNorm(width) if config.norm == "pre" else nn.Identity()

    def forward(self, x: Tensor, rows: Rows) -> Tensor:
        x = x + position_table(rows.position, x.shape[-1])
        for layer in self.layers:
            x = layer(x, rows)
        return self.norm(x)


def position_table(position: Tensor, width: int) -> Tensor:
    """Always on, whatever `encoding` is: that switch concerns the output MLP alone."""
    rates = 10000 ** (-torch.arange(0, width, 2, device=position.device) / width)
    phases = position.unsqueeze(1) * rates
    return torch.cat([phases.sin(), phases.cos()], 1)
