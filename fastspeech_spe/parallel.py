"""Work on several threads, with its results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import Any

MOST_THREADS = 8  # more only wait for the interpreter


def useful_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


def map_ahead(
    pool: Executor, ahead: int, function: Callable, *arguments: Iterable
) -> Iterator[Any]:
    """As `pool.map`, but only `ahead` items in front of the reader, so that memory is bounded."""
    pending: deque[Future] = deque()
    for given in zip(*arguments, strict=True):
        pending.append(pool.submit(function, *given))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
