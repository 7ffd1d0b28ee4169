"""What a run keeps: its progress, checkpoint, best weights and log."""

import math
import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from fastspeech_spe.errors import UserError
from fastspeech_spe.progress import note
from fastspeech_spe.training import distributed
from fastspeech_spe.training.board import Board
from fastspeech_spe.training.checkpoint import Checkpoint
from fastspeech_spe.training.task import Losses, Task

MOST_SKIPPED = 20  # updates in a row; fp16 may skip a dozen while it finds its loss scale


@dataclass
class Progress:
    step: int = 0
    frames: int = 0
    seconds: float = 0.0  # all that --minutes counts
    step_seconds: float = 0.0  # without validating and saving
    best: float = -math.inf
    history: list[dict[str, float]] = field(default_factory=list)  # a row for each validation
    hardware: str = ""  # that took the latest steps


class Records:
    """Keeps a run's checkpoint, its best weights and its log. Only the main process writes."""

    def __init__(self, task: Task, out: Path, keep: str) -> None:
        self.task, self.out, self.keep = task, out, keep
        self.checkpoint = Checkpoint(out.parent, task.name)
        self.progress = Progress()
        self.best_weights: dict[str, Tensor] = {}
        if saved := self.checkpoint.load():
            self.progress, self.best_weights = Progress(**saved["progress"]), saved["best"]
            try:
                task.module.load_state_dict(saved["weights"])
            except RuntimeError as error:
                raise UserError(
                    f"The layers of the model, or of its plugin, have changed since {out.parent} "
                    f"was begun. Choose another folder. {error}"
                ) from error
            for optimizer, state in zip(task.optimizers, saved["optimizers"], strict=True):
                optimizer.load_state_dict(state)
        self.board = Board(out.parent, task.name, self.progress.step)
        self.saved_at, self.loss = self.progress.seconds, math.nan
        self.recent: list[Tensor] = []
        self.names: list[str] = []
        self.began = 0.0  # the first of the recent steps

    def add(self, losses: Losses, frames: int, began: float) -> None:
        """One step, which `began` at that time."""
        self.names, self.began = list(losses), self.began if self.recent else began
        self.recent.append(torch.stack(list(losses.values())))
        self.progress.step, self.progress.frames = (
            self.progress.step + 1,
            self.progress.frames + frames,
        )

    def log(self) -> None:
        """This waits for the device, so it is not done at every step."""
        if not self.recent:
            return
        skipped = max(int(optimizer.skipped_in_a_row) for optimizer in self.task.optimizers)
        self.progress.step_seconds += time.monotonic() - self.began
        if skipped >= MOST_SKIPPED or skipped == self.progress.step:
            raise UserError(
                f"The loss was not a number for {skipped} steps in a row, so training stopped. "
                "The last good checkpoint is kept. Try --set train.precision=fp32, or a lower "
                "train.rate in a new folder."
            )
        means, self.recent = torch.stack(self.recent).nanmean(0).tolist(), []
        self.loss = sum(means)
        if distributed.is_main():
            self.board.scalars(
                "loss", dict(zip(self.names, means, strict=True)), self.progress.step
            )

    def validate(self) -> None:
        """Score the weights, save, and keep them if they are the best so far."""
        self.log()
        if not distributed.is_main():
            return
        module, progress = self.task.module, self.progress
        with torch.no_grad():
            module.eval()
            result = self.task.validate()
            module.train()
        self.board.validation(result, progress.step)
        progress.history.append({"step": progress.step, "loss": self.loss, **result.scalars})
        shown = [f"{k} {v:.3f}" for k, v in result.scalars.items() if "validation" not in k]
        note(f"{self.task.name}, step {progress.step}: {', '.join(shown)}")
        kept = result.score > progress.best or (self.keep == "last" and math.isfinite(result.score))
        if kept:
            progress.best = result.score
            self.best_weights = {k: v.clone() for k, v in module.state_dict().items()}
        self.save()  # first, so that there is never a voice without a checkpoint
        if kept:
            self.task.save(self.out)

    def save(self) -> None:
        self.log()
        self.saved_at = self.progress.seconds
        if distributed.is_main():
            state: dict = {"weights": self.task.module.state_dict(), "best": self.best_weights}
            state |= {"optimizers": [optimizer.state_dict() for optimizer in self.task.optimizers]}
            self.checkpoint.save(state | {"progress": asdict(self.progress), **self.task.header()})

    def finish(self) -> None:
        """Leave the kept weights in the module, in every process."""
        if distributed.is_main():
            if self.progress.step not in (row["step"] for row in self.progress.history):
                self.validate()  # the run was cut short by asking for fewer steps
            if not self.best_weights:
                raise UserError("No validation gave a finite score. Try a lower train.rate.")
            self.task.module.load_state_dict(self.best_weights)
            self.task.save(self.out)
        distributed.broadcast(self.task.module)
        self.task.module.eval()
