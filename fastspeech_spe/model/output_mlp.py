"""The output MLP: the decoder's output → mel bands. `encoding` chooses it, and nothing else."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from fastspeech_spe import encodings as enc
from fastspeech_spe.config import MEL, HeadConfig
from fastspeech_spe.encodings.phases import wide_linear

Hidden = tuple[nn.Module, int]  # the layers before the last linear one, and their output's width


class Encoded(nn.Module):
    """[x, encode(Px)]: the features that the hidden layer reads.

    P is a learned projection to `head.project` dimensions, or else the identity.
    """

    def __init__(self, width: int, head: HeadConfig, encoding: Callable[[int], nn.Module]) -> None:
        super().__init__()
        self.project = nn.Linear(width, head.project) if head.project else None
        self.encoding = encoding(head.project or width)
        self.scale = nn.Parameter(torch.ones(head.project or width)) if head.learn_scale else None
        self.kept = width if head.keep_input else 0
        self.out_features: int = self.kept + self.encoding.out_features  # type: ignore[operator,assignment]

    def forward(self, x: Tensor) -> Tensor:
        inner = wide_linear(x, self.project.weight, self.project.bias) if self.project else x
        waves = self.encoding(inner if self.scale is None else inner * self.scale)
        return torch.cat([x, waves], -1) if self.kept else waves


def octaves(width: int, head: HeadConfig, kind: Callable[..., nn.Module] = enc.PE) -> Encoded:
    return Encoded(width, head, lambda n: kind(n, head.octaves, head.base))


def random_features(width: int, head: HeadConfig) -> Encoded:
    """As many features as PE gives, with phases as large as its middle octave's."""
    sigma = head.base * 2 ** ((head.octaves - 1) / 2)
    return Encoded(width, head, lambda n: enc.GRFF(n, head.octaves * n, sigma / n**0.5))


def layer(
    features: Encoded | None, activation: nn.Module, width: int, head: HeadConfig, units: int = 0
) -> Hidden:
    """features → Linear → activation."""
    linear = nn.Linear(features.out_features if features else width, units or width)
    linear.weight.data *= head.init_scale
    return nn.Sequential(features or nn.Identity(), linear, activation), linear.out_features


def control(width: int, head: HeadConfig) -> Hidden:
    """Linear → ReLU, so wide that the output MLP has as many parameters as `spe`."""
    with torch.device("meta"):
        spe = sum(p.numel() for p in OUTPUT_MLPS["spe"](width, head)[0].parameters())
    units = round((spe + width * MEL.bands) / (width + 1 + MEL.bands))
    return layer(None, nn.ReLU(), width, head, units)


def vector_spe(width: int, head: HeadConfig) -> Hidden:
    features = octaves(width, head, enc.VectorSPE)
    return features, features.out_features


# d is the decoder's width, h the settings under `head`. A plugin adds lines of its own.
OUTPUT_MLPS: dict[str, Callable[[int, HeadConfig], Hidden]] = {
    "none": lambda d, h: (nn.Identity(), d),
    "pe": lambda d, h: layer(octaves(d, h), nn.ReLU(), d, h),
    "spe": lambda d, h: layer(octaves(d, h), enc.Sine(), d, h),
    "mlp": control,
    "spe_vector": vector_spe,
    "sawtooth": lambda d, h: layer(octaves(d, h), enc.Sawtooth(), d, h),
    "periodic_relu": lambda d, h: layer(octaves(d, h), enc.PeriodicReLU(), d, h),
    "ape": lambda d, h: layer(octaves(d, h, enc.APE), nn.ReLU(), d, h),
    "grff": lambda d, h: layer(random_features(d, h), nn.ReLU(), d, h),
    "sine": lambda d, h: layer(None, enc.Sine(), d, h),
    "adaptive_tanh": lambda d, h: layer(None, enc.AdaptiveTanh(), d, h),
    "siren": lambda d, h: (enc.Siren(d, d), d),
    "siren_slow": lambda d, h: (enc.Siren(d, d, slow_start=True), d),
}


class OutputMLP(nn.Module):
    def __init__(self, encoding: str, width: int, head: HeadConfig) -> None:
        super().__init__()
        self.hidden, units = OUTPUT_MLPS[encoding](width, head)
        self.out = nn.Linear(units, MEL.bands)
        beside = head.linear_path and not isinstance(self.hidden, nn.Identity)
        self.linear_path = nn.Linear(width, MEL.bands, bias=False) if beside else None
        # Every head starts at the corpus's mean mel, so that none has noise to unlearn first.
        for last in filter(None, (self.out, self.linear_path)):
            for weight in last.parameters():
                nn.init.zeros_(weight)

    def forward(self, x: Tensor) -> Tensor:
        mel = self.out(self.hidden(x))
        return mel if self.linear_path is None else mel + self.linear_path(x)

    def open_octaves(self, fraction: float) -> None:
        for module in self.modules():
            if isinstance(module, enc.PE):
                module.open(fraction)

    def learned_frequencies(self) -> Tensor | None:
        """w · 2^(l-1) for each weight w on octave l, or None where there are no octaves."""
        match list(self.hidden.children()):
            case [Encoded(encoding=enc.PE() as encoding) as features, nn.Linear() as linear, _]:
                return enc.learned_frequencies(linear.weight[:, features.kept :], encoding)
            case [*_, enc.VectorSPE() as vector]:
                return vector.learned_frequencies()
        return None
