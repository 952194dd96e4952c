"""The one map over files, which chooses between threads, processes and a Dask cluster."""

import multiprocessing
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from soundscene.parallel.jobs import F, Failure, File, FileJob, R
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.parallel.threads import map_threads
from soundscene.progress import task

FEW_BYTES = 64 << 20


def map_files(
    job: FileJob[F, R],
    files: Sequence[F],
    runtime: RuntimeOptions,
    description: str,
    *,
    done_before: int = 0,
) -> Iterator[tuple[int, R | Failure]]:
    """Each file's index with its result, as they finish. `done_before` only moves the progress."""
    with task(description, done_before + len(files)) as progress:
        progress.skip(done_before)
        with closing(_spread(job, files, runtime)) as results:
            for each in results:
                yield each
                progress.advance()


def results_of(
    job: FileJob[F, R], files: Sequence[F], runtime: RuntimeOptions, description: str
) -> list[R | Failure]:
    """In the order of the files."""
    results = dict(map_files(job, files, runtime, description))
    return [results[index] for index in range(len(files))]


def is_small(job: FileJob[Any, Any], files: Sequence[File]) -> bool:
    """Whether the work takes about as long as starting processes would."""
    if len(files) > job.few_files:
        return False
    return sum(size_and_time(path)[0] for path in {file.path for file in files}) <= FEW_BYTES


def size_and_time(path: Path) -> tuple[int, int]:
    try:
        status = path.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _spread(
    job: FileJob[F, R], files: Sequence[F], runtime: RuntimeOptions
) -> Generator[tuple[int, R | Failure], None, None]:
    if runtime.scheduler is None:
        job.expect(files)
    is_local = runtime.scheduler is None or not job.can_travel
    if is_local and job.splits_files and len(files) < max(runtime.cores, 2):
        yield from enumerate(map(job.on(runtime).attempt, files))
        return
    job = job.on(runtime.for_worker)
    may_have_children = job.can_travel and not multiprocessing.current_process().daemon
    if is_local and (not may_have_children or is_small(job, files)):
        yield from enumerate(
            map_threads(job.attempt, files, workers=runtime.cores, on_end=job.cancel)
        )
    else:
        yield from _in_other_processes(job, files, runtime)


def _in_other_processes(
    job: FileJob[F, R], files: Sequence[F], runtime: RuntimeOptions
) -> Iterator[tuple[int, R | Failure]]:
    """There, small steps do not queue for the interpreter lock, and a crash costs one file."""
    from soundscene.parallel.cluster import map_cluster
    from soundscene.parallel.processes import WorkerDied, map_processes

    def attempt(numbered: tuple[int, F]) -> R | Failure:
        return job.attempt(numbered[1])

    if runtime.scheduler:
        finishing = map_cluster(attempt, list(enumerate(files)), runtime.scheduler)
    else:
        finishing = map_processes(attempt, list(enumerate(files)), runtime.cores)
    for (index, file), result in finishing:
        if isinstance(result, WorkerDied):
            result = Failure(f'"{file.name}" crashed its worker. Check the file, and free memory.')
        yield index, result
