"""A map over worker processes, in which a worker that dies costs only the item it was on."""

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
from typing import Any, TypeVar

from soundscene.parallel.state import keep_freed_memory
from soundscene.parallel.threads import THREAD_VARIABLES, cores

T = TypeVar("T")
R = TypeVar("R")

# Items travel in chunks of about this much work, so that messages cost little.
CHUNK_SECONDS, LARGEST_CHUNK = 0.25, 128

# For fewer clips than this, threads are done before workers have started.
CLIPS_WORTH_PROCESSES = 300

_function: Callable[[Any], Any]


@dataclass(frozen=True)
class WorkerDied:
    """Stands for the result of an item that took its worker down."""

    def reason(self, name: str) -> str:
        return f'"{name}" crashed its worker. Check the file, and free memory.'


def are_worth_starting(clips: int) -> bool:
    """Short clips are mostly small steps, for which threads would queue at the interpreter lock."""
    may_have_children = not multiprocessing.current_process().daemon
    return clips >= CLIPS_WORTH_PROCESSES and cores() > 1 and may_have_children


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


def map_processes(
    function: Callable[[T], R], items: Sequence[T]
) -> Iterator[tuple[T, R | WorkerDied]]:
    """Each item with its result, as they finish. `function` is sent to each worker once."""
    # Unlike the standard pool, loky neither forks threads nor runs the user's script again.
    from loky import ProcessPoolExecutor

    def new_worker() -> Any:
        # A pool for each worker tells which item a dead one held.
        return ProcessPoolExecutor(
            1,
            initializer=_start_worker,
            initargs=(function, os.getpid()),
            env=dict.fromkeys(THREAD_VARIABLES, "1"),
        )

    waiting, suspects, size = deque(items), deque[T](), 1
    idle = [new_worker() for _ in range(min(cores(), len(items)))]
    busy: dict[Future[Any], tuple[Any, list[T], bool]] = {}
    finished: list[tuple[T, R | WorkerDied]] = []
    try:
        while waiting or suspects or busy:
            while idle and (waiting or suspects):
                is_retry = bool(suspects)
                share = min(size, -(-len(waiting) // cores()))
                chunk = (
                    [suspects.popleft()] if is_retry else [waiting.popleft() for _ in range(share)]
                )
                worker = idle.pop()
                busy[_submit(worker, chunk)] = worker, chunk, is_retry
            # The caller gets its results only now that every worker has work again.
            yield from finished
            finished = []
            for future in wait(busy, return_when=FIRST_COMPLETED).done:
                worker, chunk, is_retry = busy.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    idle.append(new_worker())
                    if is_retry:
                        finished.append((chunk[0], WorkerDied()))
                    else:
                        suspects.extend(chunk)
                    continue
                idle.append(worker)
                results, seconds = future.result()
                size = int(min(CHUNK_SECONDS * len(chunk) / (seconds + 1e-6) + 1, LARGEST_CHUNK))
                finished += zip(chunk, results, strict=True)
        yield from finished
    finally:
        for worker in idle:
            worker.shutdown()
        for worker, _, _ in busy.values():
            worker.shutdown(kill_workers=True)


def _submit(worker: Any, chunk: Sequence[Any]) -> Future[Any]:
    try:
        future: Future[Any] = worker.submit(_run_chunk, chunk)
    except BrokenExecutor as error:
        future = Future()
        future.set_exception(error)
    return future
