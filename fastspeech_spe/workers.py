"""Work on many clips at once. Threads suffice: decoding, numpy and our kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeAlias

from threadpoolctl import threadpool_limits

Map: TypeAlias = Callable[..., Iterator[Any]]
MOST_THREADS = 8  # more only wait for the interpreter


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def parallel_map() -> Iterator[Map]:
    """Yield a `map` that keeps order and runs only a little ahead, so that memory is bounded."""
    threads = min(cores(), MOST_THREADS)
    pool = ThreadPoolExecutor(threads)

    def ordered_map(function: Callable, *arguments: Iterable) -> Iterator[Any]:
        pending: deque[Future] = deque()
        for given in zip(*arguments, strict=True):
            pending.append(pool.submit(function, *given))
            if len(pending) > 8 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    # One thread for each matrix product: faster here, and the same sums on any number of cores.
    with threadpool_limits(1, "blas"):
        try:
            yield ordered_map
        finally:
            pool.shutdown(cancel_futures=True)
