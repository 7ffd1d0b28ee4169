"""Muon on the hidden matrices and AdamW on the rest. An update never waits for a GPU."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from fastspeech_spe.config import TrainConfig

MOMENTUM = 0.9
CLIP = 1.0
DECAY_SHARE = 0.7  # the linear schedule falls to zero over this last part of the run
FIRST_LOSS_SCALE = 1024.0


def rate_at(config: TrainConfig, step: int, share: float) -> float:
    warm = (step + 1) / config.warmup
    if config.schedule == "inverse_sqrt":
        return config.rate * min(warm, warm**-0.5)
    return config.rate * min(warm, 1, (1 - share) / DECAY_SHARE)


def orthogonalize(matrices: Tensor) -> Tensor:
    """Push the singular values of (count, short, long) towards 1, by Jordan et al.'s iteration."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x


def matrices(*modules: nn.Module) -> list[nn.Parameter]:
    return [weight for module in modules for weight in module.parameters() if weight.ndim > 1]


class Optimizer:
    def __init__(
        self,
        module: nn.Module,
        hidden: Iterable[nn.Parameter] = (),
        scales: Mapping[nn.Parameter, float] | None = None,
        weight_decay: float = 0.0,
        betas: tuple[float, float] = (0.9, 0.98),
    ) -> None:
        """Muon takes the `hidden` matrices. `scales` multiply the rates of some of the others."""
        by_shape, groups = defaultdict(list), defaultdict(list)
        for weight in hidden:
            by_shape[weight.shape].append(weight)
        self.stacks: list[list[nn.Parameter]] = list(by_shape.values())  # each is one batch
        self.parameters = [weight for stack in self.stacks for weight in stack]
        taken = set(self.parameters)
        for weight in module.parameters():
            if weight not in taken:
                self.parameters.append(weight)
                groups[(scales or {}).get(weight, 1.0), weight.ndim > 1].append(weight)

        # All gradients lie in one vector, so that clipping or averaging them is one kernel.
        first, sizes = self.parameters[0], [weight.numel() for weight in self.parameters]
        self.gradient = first.new_zeros(sum(sizes))
        for weight, part in zip(self.parameters, self.gradient.split(sizes), strict=True):
            weight.grad = part.view_as(weight)
        self.momenta = [first.new_zeros(len(stack), *stack[0].shape) for stack in self.stacks]
        self.weight_decay = weight_decay
        self.adam = torch.optim.AdamW(
            [
                {"params": weights, "scale": scale, "weight_decay": weight_decay * decays}
                for (scale, decays), weights in groups.items()
            ],
            betas=betas,
            eps=1e-9,
            fused=True,
            capturable=first.is_cuda,
        )
        self.loss_scale = first.new_tensor(FIRST_LOSS_SCALE)
        self.skipped_in_a_row = first.new_zeros(())

    def backward(self, loss: Tensor, dtype: torch.dtype, again: bool = False) -> None:
        """Set `gradient`. With `again`, another loss may go back through the same graph."""
        scale = self.loss_scale if dtype == torch.float16 else 1  # else small gradients are lost
        found = torch.autograd.grad(
            loss * scale, self.parameters, retain_graph=again, materialize_grads=True
        )
        torch.cat([part.reshape(-1) for part in found], out=self.gradient)
        if dtype == torch.float16:
            self.gradient /= scale

    @torch.no_grad()
    def update(self, rate: Tensor, dtype: torch.dtype) -> None:
        """One step down `gradient`. If that is not finite, the weights stay as they are."""
        norm = self.gradient.norm()
        good = norm.isfinite()
        self.skipped_in_a_row.add_(1).mul_(~good)
        if dtype == torch.float16:
            self.loss_scale *= torch.where(good, 2**0.001, 0.5)
        if not good.is_cuda and not good:
            return
        # Asking a GPU would stall it, so there a bad step is a step of no gradient and no rate.
        self.gradient.mul_((CLIP / norm).clamp(max=1)).nan_to_num_(0, 0, 0)
        rate = rate * good
        for group in self.adam.param_groups:
            group["lr"] = rate * group["scale"] if rate.is_cuda else rate.item() * group["scale"]
        self.adam.step()
        self._muon(rate, torch.bfloat16 if dtype == torch.bfloat16 else torch.float32)

    def _muon(self, rate: Tensor, dtype: torch.dtype) -> None:
        start = 0
        for weights, momentum in zip(self.stacks, self.momenta, strict=True):
            grad = self.gradient[start : (start := start + momentum.numel())].view_as(momentum)
            momentum.lerp_(grad, 1 - MOMENTUM)
            ahead = grad.lerp(momentum, MOMENTUM).to(dtype)  # Nesterov
            # Our convolution's taps go with its outputs, so that the short side stays short and
            # cheap. Those of torch's Conv2d come last, and go with its inputs.
            ahead = ahead.flatten(2) if ahead.ndim == 5 else ahead.flatten(1, -2)
            tall = ahead.shape[1] > ahead.shape[2]
            update = orthogonalize(ahead.mT).mT if tall else orthogonalize(ahead)
            # As large as Adam's updates, so that one rate serves both.
            update = update.float().reshape(grad.shape) * (
                -0.2 * max(ahead.shape[1:]) ** 0.5 * rate
            )
            torch._foreach_mul_(weights, 1 - rate * self.weight_decay)  # type: ignore[arg-type]
            torch._foreach_add_(weights, update.contiguous().unbind())  # type: ignore[arg-type]

    def state_dict(self) -> dict[str, Any]:
        adam = {"state": self.adam.state_dict()["state"]}
        return {"adam": adam, "momenta": self.momenta, "scale": self.loss_scale}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Adam's groups stay as they are: they belong to the device, which may be another."""
        self.adam.load_state_dict(self.adam.state_dict() | {"state": state["adam"]["state"]})
        for ours, stored in zip(self.momenta, state["momenta"], strict=True):
            ours.copy_(stored)
        self.loss_scale.copy_(state["scale"])
