"""Progress and notes, on standard error so that standard output stays machine-readable."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from threading import Lock
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

LOG_SECONDS = 30  # between lines, where standard error is a file and cannot show a bar


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def plain(text: str) -> str:
    """Without control characters, which a terminal would obey."""
    return "".join(character if character.isprintable() else "?" for character in text)


@cache
def _bars() -> "Progress":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        progress.TextColumn("left  {task.fields[detail]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
    )


@contextmanager
def progress_bar(title: str, total: float, start: float = 0) -> Iterator[Callable[..., None]]:
    """Yield `update(done, detail="")`, which shows the share done and the time left. Bars nest."""
    if not (sys.stderr.isatty() and find_spec("rich")):  # the install without torch lacks it
        yield _log_lines(title, total, start)
        return
    bars = _bars()
    task = bars.add_task(title, total=total, completed=start, detail="")  # type: ignore[arg-type]
    bars.start()
    try:
        yield lambda done, detail="": bars.update(task, completed=done, detail=detail)
    finally:
        bars.remove_task(task)
        if not bars.tasks:
            bars.stop()


@contextmanager
def counting(title: str, total: float) -> Iterator[Callable[..., None]]:
    """As `progress_bar`, but yield a function by which any thread adds to what is done."""
    done, lock = 0, Lock()

    def count(more: int = 1) -> None:
        nonlocal done
        with lock:
            update(done := done + more)

    with progress_bar(title, max(total, 1)) as update:
        yield count


def _log_lines(title: str, total: float, start: float) -> Callable[..., None]:
    began = shown = time.monotonic()

    def update(done: float, detail: str = "") -> None:
        nonlocal shown
        now = time.monotonic()
        if now - shown >= LOG_SECONDS and done > start:
            shown = now
            left = max(0, round((now - began) * (total - done) / (done - start)))
            note(f"{title}: {done / total:.0%}, {left // 60}:{left % 60:02} left  {detail}")

    return update
