"""Speaking several sentences at once, on one thread each: that scales better than sharing one."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from typing import Any, TypeVar

from fastspeech_spe.workers import MOST_THREADS, cores, map_ahead

Item = TypeVar("Item")
Result = TypeVar("Result")

# So many pieces are spoken one by one, on all the engine's threads. The first is then heard
# soonest, and a short text does not pay for starting the workers.
FIRST = 8


def default_workers() -> int:
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores(), MOST_THREADS, (int(limit) or 1) if limit.isdecimal() else MOST_THREADS)


def speak_all(
    speak: Callable[[Any, Item], Result], engine: Any, takes: Iterable[Item], workers: int
) -> Iterator[Result]:
    """In order. Torch has one count of threads for the whole program, so it gets no workers."""
    takes, alone = iter(takes), workers < 2 or not hasattr(engine, "session")
    yield from map(partial(speak, engine), islice(takes, None if alone else FIRST))
    for following in takes:
        pool, single = ThreadPoolExecutor(workers, "voice"), partial(speak, engine.single_threaded)
        try:
            yield from map_ahead(pool, 4 * workers, single, chain([following], takes))
        finally:
            pool.shutdown(cancel_futures=True)
