"""A map over worker processes, in which a worker that dies costs only the item it was on."""

import math
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from soundscene.parallel.runtime import THREAD_VARIABLES
from soundscene.parallel.state import keep_freed_memory

T = TypeVar("T")
R = TypeVar("R")

# Items travel in chunks of about this much work, so that messages cost little.
CHUNK_SECONDS, LARGEST_CHUNK = 0.25, 128


@dataclass(frozen=True)
class WorkerDied:
    """Stands for the result of an item that took its worker down."""


def map_processes(
    function: Callable[[T], R], items: Sequence[T], workers: int
) -> Iterator[tuple[T, R | WorkerDied]]:
    """Each item with its result, as they finish. `function` is sent to each worker once."""
    pool = _Pool(function, items, workers)
    try:
        pool.hand_out()
        while pool.busy:
            finished = pool.collect()
            # The caller gets its results only once every worker has work again.
            pool.hand_out()
            yield from finished
    finally:
        pool.close()


@dataclass(frozen=True)
class _Chunk(Generic[T]):
    worker: Any
    items: list[T]
    is_retry: bool


class _Pool(Generic[T, R]):
    """The items of a chunk whose worker died are suspects. Each is tried once more, alone."""

    def __init__(self, function: Callable[[T], R], items: Sequence[T], workers: int) -> None:
        self.function, self.workers = function, workers
        self.waiting, self.suspects = deque(items), deque[T]()
        self.chunk_size = 1
        self.idle = [self._new_worker() for _ in range(min(workers, len(items)))]
        self.busy: dict[Future[Any], _Chunk[T]] = {}

    def _new_worker(self) -> Any:
        # Unlike the standard pool, loky neither forks threads nor runs the user's script again.
        from loky import ProcessPoolExecutor

        # An executor for each worker tells which items a dead one held.
        return ProcessPoolExecutor(
            1,
            initializer=_start_worker,
            initargs=(self.function, os.getpid()),
            env=dict.fromkeys(THREAD_VARIABLES, "1"),
        )

    def hand_out(self) -> None:
        while self.idle and (self.waiting or self.suspects):
            chunk = self._next_chunk(self.idle.pop())
            self.busy[_submit(chunk)] = chunk

    def _next_chunk(self, worker: Any) -> _Chunk[T]:
        if self.suspects:
            return _Chunk(worker, [self.suspects.popleft()], is_retry=True)
        # Near the end the chunks shrink, so that the workers finish together.
        size = min(self.chunk_size, math.ceil(len(self.waiting) / self.workers))
        return _Chunk(worker, [self.waiting.popleft() for _ in range(size)], is_retry=False)

    def collect(self) -> list[tuple[T, R | WorkerDied]]:
        """Wait for at least one chunk, and give the items that are settled."""
        finished: list[tuple[T, R | WorkerDied]] = []
        for future in wait(self.busy, return_when=FIRST_COMPLETED).done:
            chunk = self.busy.pop(future)
            has_died = isinstance(future.exception(), BrokenExecutor)
            self.idle.append(self._new_worker() if has_died else chunk.worker)
            if not has_died:
                results, seconds = future.result()
                items_a_second = len(results) / (seconds + 1e-6)
                self.chunk_size = int(min(CHUNK_SECONDS * items_a_second + 1, LARGEST_CHUNK))
                finished += zip(chunk.items, results, strict=True)
            elif chunk.is_retry:
                finished.append((chunk.items[0], WorkerDied()))
            else:
                self.suspects.extend(chunk.items)
        return finished

    def close(self) -> None:
        for worker in self.idle:
            worker.shutdown()
        for chunk in self.busy.values():
            chunk.worker.shutdown(kill_workers=True)


def _submit(chunk: _Chunk[Any]) -> Future[Any]:
    """A worker that died while it was idle fails the chunk like any other."""
    try:
        future: Future[Any] = chunk.worker.submit(_run_chunk, chunk.items)
    except BrokenExecutor as error:
        future = Future()
        future.set_exception(error)
    return future


# The rest runs in the workers.

_function: Callable[[Any], Any]


def _start_worker(function: Callable[[Any], Any], parent: int) -> None:
    global _function
    _function = function
    keep_freed_memory()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()


def _leave_with(parent: int) -> None:
    if sys.platform == "win32":
        # There an orphan keeps its parent's number, but loky gives it a handle to wait on.
        if process := multiprocessing.parent_process():
            process.join()
    else:
        while os.getppid() == parent:
            time.sleep(0.5)
    os._exit(1)


def _run_chunk(items: Sequence[Any]) -> tuple[list[Any], float]:
    started = time.perf_counter()
    return [_function(item) for item in items], time.perf_counter() - started
