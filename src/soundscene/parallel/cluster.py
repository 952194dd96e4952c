"""A map over the workers of a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from soundscene.errors import SoundsceneError, require_extra
from soundscene.parallel.processes import WorkerDied
from soundscene.progress import log

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
TASKS_PER_THREAD = 4


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    require_extra("cluster", "--scheduler")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SoundsceneError(
            f'no Dask scheduler answers at "{address}". Start one with "dask scheduler", '
            "and give the address that it prints."
        ) from error
    with client:
        yield client


def check_cluster(address: str) -> None:
    with _connected(address):
        pass


def _hold(function: Callable[[T], R]) -> Callable[[T], R]:
    return function


def _call(function: Callable[[T], R], item: T) -> R:
    return function(item)


def map_cluster(
    function: Callable[[T], R], items: Sequence[T], address: str
) -> Iterator[tuple[T, R | WorkerDied]]:
    """Each item with its result, as they finish. Dask redoes the work of a worker that is lost."""
    with _connected(address) as client:
        from distributed import KilledWorker, as_completed

        if not (threads := sum(client.nthreads().values())):
            log.info('The cluster has no workers yet. Start them with "dask worker %s".', address)
        # As the result of a task, not scattered data, the function outlives any worker.
        shared = client.submit(_hold, function, pure=False)
        remaining, running, finishing = iter(items), {}, as_completed(loop=client.loop)

        def submit(count: int) -> None:
            for item in islice(remaining, count):
                future = client.submit(_call, shared, item, pure=False)
                running[future.key] = item
                finishing.add(future)

        submit(TASKS_PER_THREAD * max(threads, 8))
        for future in finishing:
            if future.status == "cancelled":
                raise SoundsceneError(
                    f'the scheduler at "{address}" was lost. Start it again and repeat the command.'
                )
            submit(1)
            died = isinstance(future.exception(), KilledWorker)
            yield running.pop(future.key), WorkerDied() if died else future.result()
