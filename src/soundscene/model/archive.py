"""Run a model over many files: on every core or on a cluster, and resuming where it stopped."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, TypeVar

from soundscene.audio.decode import Decoder, open_decoder, warn_of_damage
from soundscene.audio.recording import Recording
from soundscene.audio.sources import Source, Watched
from soundscene.errors import counted
from soundscene.files import absolute, cache_folder, digest
from soundscene.model.classifier import Model
from soundscene.model.journal import Journal
from soundscene.model.prediction import Prediction
from soundscene.model.timeline import Segment, Smoothing
from soundscene.parallel.failures import Failure, attempt
from soundscene.parallel.threads import cores, map_threads
from soundscene.progress import log, task
from soundscene.version import __version__

R = TypeVar("R")
Entry = dict[str, Any]

# Below these, starting worker processes takes longer than the work.
FEW_FILES, FEW_BYTES = 48, 64 << 20


@dataclass(frozen=True)
class FileJob:
    """Classifies a file, or with `smoothing`, makes its timeline. It travels to the workers."""

    model: Model
    unknown: bool = True
    smoothing: Smoothing | None = None
    shows_progress: bool = False

    def __call__(self, file: tuple[Path, str]) -> Entry:
        path, name = file
        entry = attempt(name, lambda: self._label(path, name))
        return {"problem": entry.reason} if isinstance(entry, Failure) else entry

    def _label(self, path: Path, name: str) -> Entry:
        with open_decoder(path, name=name) as decoder, self._followed(decoder) as source:
            if self.smoothing is None:
                result: Any = vars(self.model.classify_source(source, unknown=self.unknown))
                return {"result": result, "damage": decoder.damage}
            recording = Recording.of(absolute(path), decoder)
            result = [
                vars(each) | {"start_time": each.start_time and each.start_time.isoformat()}
                for each in self.model.timeline_source(source, self.smoothing, recording)
            ]
        return {"result": result, "damage": decoder.damage, "doubt": recording.clock.doubt}

    @contextmanager
    def _followed(self, decoder: Decoder) -> Iterator[Source]:
        if not self.shows_progress:
            yield decoder
            return
        with task(Path(decoder.name).name, decoder.stated_seconds or 3600) as progress:
            yield Watched(decoder, lambda seconds: progress.advance(seconds - progress.done))


@dataclass
class Results(Generic[R]):
    """Each readable file's name and result, in the order of the input."""

    files: Sequence[Path]
    journal: Journal
    restore: Callable[[Any], R]
    problems: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        """False if every file failed, in which case an existing output must stay as it is."""
        return next(iter(self), None) is not None

    def __iter__(self) -> Iterator[tuple[str, R]]:
        for file in self.files:
            if "result" in (entry := self.journal.get(file.absolute())):
                yield str(file), self.restore(entry["result"])


def classify_files(
    model: Model, files: Sequence[Path], *, unknown: bool = True, **options: Any
) -> AbstractContextManager[Results[Prediction]]:
    return _run(model, files, unknown, None, lambda fields: Prediction(**fields), **options)


def timeline_files(
    model: Model, files: Sequence[Path], smoothing: Smoothing, **options: Any
) -> AbstractContextManager[Results[list[Segment]]]:
    def restore(rows: list[Entry]) -> list[Segment]:
        for row in rows:
            row["start_time"] = row["start_time"] and datetime.fromisoformat(row["start_time"])
        return [Segment(**row) for row in rows]

    smoothing.hop_samples(model.window)
    return _run(model, files, smoothing.unknown, smoothing, restore, **options)


@contextmanager
def _run(
    model: Model,
    files: Sequence[Path],
    unknown: bool,
    smoothing: Smoothing | None,
    restore: Callable[[Any], R],
    *,
    output: Path | None = None,
    scheduler: str | None = None,
) -> Iterator[Results[R]]:
    """The journal stays until the block, which writes the output, has ended well."""
    job_name = digest(__version__, model.content, unknown, smoothing)
    stamps = {(file.absolute(), str(file)): _stamp(file) for file in files}
    versions = {file: digest(job_name, stamp) for file, stamp in stamps.items()}
    is_small = len(files) <= FEW_FILES and sum(size for size, _ in stamps.values()) <= FEW_BYTES
    journal = Journal(None if is_small else _journal_path(output, digest(job_name, files)))
    results = Results(files, journal, restore)
    try:
        pending = [file for file in stamps if not journal.has(file[0], versions[file])]
        if done := len(stamps) - len(pending):
            log.info("Resuming: %s already done.", counted(done, "file"))
        with task(f"Labelling {counted(len(files), 'file')}", len(stamps)) as progress:
            progress.skip(done)
            for file, entry in _spread(model, unknown, smoothing, pending, is_small, scheduler):
                journal.put(file[0], versions[file] if "result" in entry else None, entry)
                if "problem" in entry:
                    log.error("%s", entry["problem"])
                    results.problems.append(entry["problem"])
                warn_of_damage(file[1], entry.get("damage", ()))
                if doubt := entry.get("doubt"):
                    log.warning('"%s" gets no start_time: its name may mean %s.', file[1], doubt)
                progress.advance()
        yield results
        journal.discard()
    finally:
        journal.close()


def _spread(
    model: Model,
    unknown: bool,
    smoothing: Smoothing | None,
    files: Sequence[tuple[Path, str]],
    is_small: bool,
    scheduler: str | None,
) -> Iterator[tuple[tuple[Path, str], Entry]]:
    if scheduler is None and len(files) < max(cores(), 2):
        # Too few files to share out, so each one's windows are.
        yield from zip(files, map(FileJob(model, unknown, smoothing, True), files), strict=True)
        return
    job = FileJob(model.on_one_core, unknown, smoothing)
    if scheduler is None and is_small:
        yield from zip(files, map_threads(job, files), strict=True)
        return
    from soundscene.parallel.cluster import map_cluster
    from soundscene.parallel.processes import WorkerDied, map_processes

    for file, entry in (
        map_cluster(job, files, scheduler) if scheduler else map_processes(job, files)
    ):
        if isinstance(entry, WorkerDied):
            entry = {"problem": entry.reason(file[1])}
        yield file, entry


def _stamp(file: Path) -> tuple[int, int]:
    try:
        status = file.stat()
    except OSError:
        return 0, 0
    return status.st_size, status.st_mtime_ns


def _journal_path(output: Path | None, run_name: str) -> Path:
    if output is None or (output.exists() and not output.is_file()):
        return cache_folder("journals") / digest(run_name, Path.cwd())
    return output.with_name(f".{output.name}.journal")
