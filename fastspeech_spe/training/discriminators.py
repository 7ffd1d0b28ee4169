"""The vocoder's adversaries. A loss on spectra prefers an average; these tell one from speech."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fastspeech_spe.vocoders.spectra import magnitude, stft

# A window, and the patch of frames by bins that the first layer reads: harmonics, formants, pulses.
SPECTROGRAMS = ((1024, (3, 16)), (256, (6, 8)), (64, (16, 4)))
PERIODS = (1, 2, 3, 5)
SLOPE = 0.2
STRETCHES = 5  # of a segment, about a tenth of a second each


class Stack(nn.ModuleList):
    def forward(self, x: Tensor) -> list[Tensor]:
        """Each layer's output. The last says, for each patch, how real it is."""
        found, x = [], x.contiguous(memory_format=torch.channels_last)
        for layer in self:
            x = layer(x) if layer is self[-1] else F.leaky_relu(layer(x), SLOPE)
            found.append(x)
        return found


class SpectrogramDiscriminator(nn.Module):
    def __init__(self, width: int, size: int, patch: tuple[int, int]) -> None:
        super().__init__()
        self.size = size
        self.layers = Stack(
            [
                nn.Conv2d(2, width, patch, (patch[0] // 2, patch[1] // 2)),
                nn.Conv2d(width, width, 3, (1, 2), 1),
                nn.Conv2d(width, width, 3, 2, 1),
                nn.Conv2d(width, width, 3, 1, 1),
                nn.Conv2d(width, 1, 3, 1, 1),
            ]
        )

    def forward(self, audio: Tensor) -> list[Tensor]:
        level = (magnitude(stft(audio, self.size, self.size // 4)).log() + 2) / 2
        height = torch.linspace(0, 4, level.shape[-1], device=level.device).sqrt() - 1
        return self.layers(torch.stack([level, height.expand_as(level)], 1))


class PeriodDiscriminator(nn.Module):
    """HiFi-GAN's, slimmer: it reads every `period`th sample, and so sees the shape of a cycle."""

    def __init__(self, width: int, period: int) -> None:
        super().__init__()
        self.period = period
        self.layers = Stack(
            [
                nn.Conv2d(2, width // 2 or 1, (16, 1), (4, 1)),
                nn.Conv2d(width // 2 or 1, width, (5, 1), (3, 1), (2, 0)),
                nn.Conv2d(width, 2 * width, (5, 1), (3, 1), (2, 0)),
                nn.Conv2d(2 * width, 2 * width, (5, 1), (3, 1), (2, 0)),
                nn.Conv2d(2 * width, 2 * width, (5, 1), 1, (2, 0)),
                nn.Conv2d(2 * width, 1, (3, 1), 1, (1, 0)),
            ]
        )

    def forward(self, audio: Tensor) -> list[Tensor]:
        # The differences lift the weak high frequencies, and asinh the quiet stretches.
        both = torch.stack([10 * audio[:, 1:], 50 * audio.diff()], 1).asinh()
        whole = both[..., : both.shape[-1] // self.period * self.period]
        return self.layers(whole.unflatten(-1, (-1, self.period)))


def _pooled(features: Tensor) -> Tensor:
    """Means over stretches of time. Pulses and noise fall elsewhere in a recording than in ours."""
    whole = features[:, :, : features.shape[2] // STRETCHES * STRETCHES]
    return whole.unflatten(2, (STRETCHES, -1)).mean(3, dtype=torch.float32)


class Discriminators(nn.ModuleList):
    def __init__(self, width: int) -> None:
        spectral = [SpectrogramDiscriminator(width, *shape) for shape in SPECTROGRAMS]
        super().__init__([*spectral, *(PeriodDiscriminator(width, p) for p in PERIODS)])
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d):
                nn.init.kaiming_normal_(layer.weight, SLOPE)
        for discriminator in self:
            nn.init.zeros_(discriminator.get_submodule("layers")[-1].weight)  # type: ignore[index]

    def hidden(self) -> list[nn.Parameter]:
        """The weights that Muon updates."""
        stacks = (stack for stack in self.modules() if isinstance(stack, Stack))
        return [layer.get_parameter("weight") for stack in stacks for layer in [*stack][1:-1]]

    def forward(self, true: Tensor, ours: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Least squares: their own loss and the vocoder's; then its feature-matching loss."""
        own, adversarial, matching = [], [], []
        for discriminator in self:
            (*real, on_real), (*fake, on_fake) = discriminator(true), discriminator(ours)
            own.append((on_real.float() - 1).square().mean() + on_fake.float().square().mean())
            adversarial.append((on_fake.float() - 1).square().mean())
            for a, b in zip(fake, real, strict=True):
                a, b = _pooled(a), _pooled(b.detach())
                matching.append((a - b).abs().mean() / b.abs().mean())
        return (
            torch.stack(own).mean(),
            torch.stack(adversarial).mean(),
            torch.stack(matching).mean(),
        )
