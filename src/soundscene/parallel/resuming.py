"""The map over files with a journal, so that an interrupted run goes on where it stopped."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

from soundscene.errors import counted
from soundscene.files import cache_folder, digest
from soundscene.parallel.files import is_small, map_files, size_and_time
from soundscene.parallel.jobs import Failure, FileJob, NamedFile, R
from soundscene.parallel.journal import Journal
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.progress import log
from soundscene.version import __version__

# A file's result as JSON can hold it.
Entry = dict[str, Any]


class ResumableJob(FileJob[NamedFile, Entry], Generic[R]):
    @property
    @abstractmethod
    def key(self) -> str:
        """Changes with everything that the results depend on."""

    @abstractmethod
    def restore(self, entry: Entry) -> R: ...

    @abstractmethod
    def warn(self, name: str, entry: Entry) -> None:
        """Tell the user what a worker found wrong with a file that it could still do."""


@dataclass
class FileResults(Generic[R]):
    """Each readable file's name and result, in the order of the input."""

    job: ResumableJob[R]
    files: Sequence[NamedFile]
    journal: Journal
    problems: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        """False if every file failed, in which case an existing output must stay as it is."""
        return next(iter(self), None) is not None

    def __iter__(self) -> Iterator[tuple[str, R]]:
        for file in self.files:
            if (entry := self.journal.get(file.path)) is not None:
                yield file.name, self.job.restore(entry)


@contextmanager
def map_resumably(
    job: ResumableJob[R], paths: Sequence[Path], runtime: RuntimeOptions, output: Path | None = None
) -> Iterator[FileResults[R]]:
    """The journal lies beside `output`. It stays until the block, which writes that, ends well."""
    files, key = [NamedFile.at(path) for path in paths], digest(__version__, job.key)
    versions = {file: digest(key, size_and_time(file.path)) for file in files}
    location = None if is_small(job, files) else _journal_path(output, digest(key, paths))
    with closing(Journal(location)) as journal:
        results = FileResults(job, files, journal)
        pending = [file for file in versions if not journal.has(file.path, versions[file])]
        if done := len(versions) - len(pending):
            log.info("Resuming: %s already done.", counted(done, "file"))
        description = f"Labelling {counted(len(files), 'file')}"
        for index, entry in map_files(job, pending, runtime, description, done_before=done):
            file = pending[index]
            if isinstance(entry, Failure):
                journal.put(file.path, None, None)
                log.error("%s", entry.reason)
                results.problems.append(entry.reason)
            else:
                journal.put(file.path, versions[file], entry)
                job.warn(file.name, entry)
        yield results
        journal.discard()


def _journal_path(output: Path | None, run_name: str) -> Path:
    if output is None or (output.exists() and not output.is_file()):
        return cache_folder("journals") / digest(run_name, Path.cwd())
    return output.with_name(f".{output.name}.journal")
