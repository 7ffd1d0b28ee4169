"""Work on many clips at once. Threads suffice: decoding, numpy and our kernels release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

Map: TypeAlias = Callable[..., Iterator[Any]]
MOST_THREADS = 8  # more only wait for the interpreter


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_ahead(pool: Executor, ahead: int, function: Callable, *arguments: Iterable) -> Iterator:
    """As `pool.map`, but only `ahead` items in front of the reader, so that memory is bounded."""
    pending: deque[Future] = deque()
    for given in zip(*arguments, strict=True):
        pending.append(pool.submit(function, *given))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def parallel_map() -> Iterator[Map]:
    """Yield a `map_ahead` on a thread for each core."""
    from threadpoolctl import threadpool_limits  # the install that only speaks lacks it

    threads = min(cores(), MOST_THREADS)
    pool = ThreadPoolExecutor(threads)
    # One thread for each matrix product: faster here, and the same sums on any number of cores.
    with threadpool_limits(1, "blas"):
        try:
            yield partial(map_ahead, pool, 8 * threads)
        finally:
            pool.shutdown(cancel_futures=True)
