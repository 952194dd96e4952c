"""How many cores to use, and a map over threads for work that releases the interpreter lock."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from threading import Event
from typing import TypeVar

from soundscene.parallel.state import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def cores() -> int:
    """As many as the affinity mask, a container's quota and `SOUNDSCENE_THREADS` allow."""
    from loky import cpu_count

    available: int = cpu_count()
    cap = os.environ.get("SOUNDSCENE_THREADS", "")
    return max(min(int(cap), available), 1) if cap.isdecimal() else available


def limit_threads(count: int) -> None:
    """Cap this process and its workers, in the libraries already loaded and in those to come."""
    from threadpoolctl import threadpool_limits

    os.environ["SOUNDSCENE_THREADS"] = str(count)
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(cores())))
    threadpool_limits(cores())


def map_threads(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    stop: Event | None = None,
) -> Iterator[R]:
    """Results in the order of `items`, with only a few in hand at a time.

    `stop` is set when the caller gives up, so that a long `function` can end early.
    """
    if (workers := workers or cores()) == 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    # The items share the cores, so the matrix library must not also spread over them.
    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        try:
            for item in items:
                # The context tells an item's progress which task it is part of.
                pending.append(pool.submit(copy_context().run, function, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            if stop is not None:
                stop.set()
            pool.shutdown(cancel_futures=True)
