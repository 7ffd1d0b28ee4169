"""Before a run, each part of the fast path must give the plain path's losses and gradients.

Cards, drivers and builds of torch are too many to list, and a wrong kernel spoils a run in silence.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import torch
from torch import Tensor

from fastspeech_spe.model.blocks import Dropout
from fastspeech_spe.progress import note
from fastspeech_spe.training.graphs import EAGER_CALLS
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.task import Task

PARTS = {
    "dtype": "mixed precision",
    "fused": "fused attention",
    "compiled": "compiling",
    "graphed": "the CUDA graph",
}
# A result may be off by so many times what rounding the weights does to it, plus a share of its
# own size: a larger one for a gradient, whose terms mostly cancel.
ROUNDINGS, OF_A_LOSS, OF_A_GRADIENT = 3, 0.02, 0.1
FEW = 100  # numbers. A smaller gradient may be near zero by chance, and is allowed more


def choose_path(task: Task, wanted: Hardware) -> None:
    """Give `task` as much of `wanted` as proves itself. Its weights and state stay as they are."""
    wanted, plain = task.suited(wanted), Hardware(wanted.device)
    if wanted.device.type == "cpu" and not wanted.compiled:  # the path that the tests check
        return task.use(wanted)
    if wanted.compiled:
        note("Compiling, which the run's time does not include.")
        torch.compiler.reset()  # earlier runs in this process count towards its limit of graphs
    with _trial_weights(task):
        task.use(plain)
        expected = _results(task)
        allowed = _allowed_errors(task, expected, wanted.dtype)
        proved = plain
        for part, label in PARTS.items():
            tried = task.suited(replace(proved, **{part: getattr(wanted, part)}))
            if tried == proved:
                continue
            try:
                task.use(tried)
                fault = _disagreement(_results(task), expected, allowed)
            except Exception as error:  # a compiler or a driver may raise anything
                cause = getattr(error, "inner_exception", error)
                fault = f"{type(cause).__name__}: {str(cause).strip().partition(chr(10))[0][:200]}"
            if fault:
                note(f"Training goes on without {label}, which failed its trial here ({fault}).")
            else:
                proved = tried
    task.use(proved)


@contextmanager
def _trial_weights(task: Task) -> Iterator[None]:
    """Without dropout, and with no layer at zero, which would hide all the gradients behind it."""
    saved = {name: value.clone() for name, value in task.module.state_dict().items()}
    dropouts = [module for module in task.module.modules() if isinstance(module, Dropout)]
    random = torch.Generator().manual_seed(0)
    for weight in task.module.parameters():
        weight.data += 0.02 * torch.randn(weight.shape, generator=random).to(weight.device)
    for dropout in dropouts:
        dropout.switch(False)
    try:
        yield
    finally:
        task.module.load_state_dict(saved)
        for dropout in dropouts:
            dropout.switch(True)


def _results(task: Task) -> dict[str, Tensor]:
    """The first batch's losses and gradients. A graph is recorded on another batch."""
    for _ in range((EAGER_CALLS + 1) * task.hardware.graphed):
        task.backward(task.batch(1)[0])
    losses = task.backward(task.batch(0)[0])
    while task.hardware.dtype == torch.float16 and (overflown := _overflown(task)):
        for optimizer in overflown:  # as training would, in its first steps
            optimizer.loss_scale /= 8
        losses = task.backward(task.batch(0)[0])
    found = {f"the {name} loss": loss for name, loss in losses.items()}
    found |= {f"the gradient of {name}": w.grad for name, w in task.module.named_parameters()}
    return {name: value.clone() for name, value in found.items() if value is not None}


def _overflown(task: Task) -> list:
    return [o for o in task.optimizers if o.loss_scale > 1 and not o.gradient.isfinite().all()]


def _allowed_errors(task: Task, expected: dict[str, Tensor], dtype: torch.dtype) -> Tensor:
    """Models differ widely in what rounding does to them: a sine of 16πx makes much of it."""
    exact = {weight: weight.detach().clone() for b in task.blocks for weight in b.parameters()}
    for weight in exact:
        weight.data.copy_(weight.to(torch.float16 if dtype == torch.float32 else dtype))
    rounded = _errors(_results(task), expected)
    for weight, value in exact.items():
        weight.data.copy_(value)
    sizes = torch.stack([value.norm() for value in expected.values()])
    is_loss = sizes.new_tensor([name.endswith(" loss") for name in expected]).bool()
    is_small = sizes.new_tensor([value.numel() < FEW for value in expected.values()]).bool()
    usual = sizes.where(~is_small, sizes.maximum(sizes[~is_loss].median()))
    return (
        ROUNDINGS * rounded + torch.where(is_loss, OF_A_LOSS * sizes, OF_A_GRADIENT * usual) + 1e-6
    )


def _errors(found: dict[str, Tensor], expected: dict[str, Tensor]) -> Tensor:
    return torch.stack([(found[name] - value).norm() for name, value in expected.items()])


def _disagreement(found: dict[str, Tensor], expected: dict[str, Tensor], allowed: Tensor) -> str:
    errors = _errors(found, expected)
    excess = (errors / allowed).nan_to_num(torch.inf)
    if excess.max() <= 1:
        return ""
    name = list(expected)[worst := int(excess.argmax())]
    return f"{name} is off by {errors[worst] / expected[name].norm():.0%}"
