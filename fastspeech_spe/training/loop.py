"""The training loop, for the acoustic model and the vocoder alike."""

import re
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from fastspeech_spe.errors import UserError
from fastspeech_spe.progress import note, progress_bar
from fastspeech_spe.training import distributed
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.length import Length
from fastspeech_spe.training.records import Progress, Records
from fastspeech_spe.training.task import Task
from fastspeech_spe.training.trial import choose_path

LOG_STEPS = 25


def fit(task: Task, length: Length, out: Path, keep: str = "best") -> Progress:
    """Train, or go on from the checkpoint beside `out`. The weights that are kept go to `out`."""
    records, config = Records(task, out, keep), task.config.train
    progress = records.progress
    share = length.share(progress.step, progress.seconds)
    if progress.step:
        state = "resuming from" if share < 1 else "finished at"
        note(f"{task.name}: {state} step {progress.step}.")
    with memory_advice(task.batch_setting):
        if share < 1:
            choose_path(task, Hardware.choose(config, length))
            progress.hardware = str(task.hardware)
        origin = time.monotonic() - progress.seconds
        with stop_requests() as stop, progress_bar(task.name, 1, share) as show:
            while share < 1:
                began = time.monotonic()
                batch, frames = task.batch(progress.step)
                losses = task.step(batch, progress.step, share)
                records.add(losses, frames, began)

                elapsed = time.monotonic() - origin
                progress.seconds, stopping = distributed.all_max(elapsed, stop.is_set())
                before, share = share, length.share(progress.step, progress.seconds)
                if int(share * config.validations) > int(before * config.validations):
                    records.validate()
                elif stopping or progress.seconds - records.saved_at >= config.checkpoint_seconds:
                    records.save()
                elif progress.step % LOG_STEPS == 0:
                    records.log()
                if stopping:
                    saved = f"Saved at step {progress.step}. The same command resumes."
                    raise KeyboardInterrupt(saved)
                show(share, f"step {progress.step}")
        records.finish()
    return progress


def speed(task: Task, length: Length, seconds: float) -> tuple[float, float]:
    """Steps and frames a second, on the path that a run of `length` takes. Nothing is written."""
    choose_path(task, Hardware.choose(task.config.train, length))
    warm = 5 if task.hardware.graphed else 3
    step, frames, began = 0, 0, time.monotonic()
    while step <= warm or time.monotonic() - began < seconds:
        batch, count = task.batch(step)
        task.step(batch, step, 0)
        step, frames = step + 1, frames + count
        if step == warm or step % LOG_STEPS == 0:
            task.hardware.synchronize()
        if step == warm:
            frames, began = 0, time.monotonic()
    task.hardware.synchronize()
    elapsed = time.monotonic() - began
    return (step - warm) / elapsed, frames / elapsed


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into a flag, so that the step ends and is saved."""
    stop = threading.Event()
    may_listen = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if may_listen else ()
    before = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def memory_advice(setting: str) -> Iterator[None]:
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # As Linux, Windows and Apple's GPUs say it.
        said = re.search("allocate memory|not enough memory|out of memory", str(error))
        if not (said or isinstance(error, MemoryError | torch.OutOfMemoryError)):
            raise
        raise UserError(
            f"Out of memory. Lower '{setting}' with --set {setting}=N, and run again."
        ) from error
