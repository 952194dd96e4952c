"""A map over threads, for work that releases the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from soundscene.parallel.runtime import cores
from soundscene.parallel.state import one_blas_thread

T = TypeVar("T")
R = TypeVar("R")


def map_threads(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    workers: int | None = None,
    on_end: Callable[[], None] = lambda: None,
) -> Iterator[R]:
    """Results in the order of `items`, with only a few in hand at a time.

    `on_end` is called before the threads are awaited, so that a long `function` can stop early.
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
            on_end()
            pool.shutdown(cancel_futures=True)
