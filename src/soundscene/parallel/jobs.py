"""A job is what is done with each file. Whatever goes wrong with one costs only that file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Generic, Protocol, Self, TypeVar

from soundscene.errors import AudioError, SoundsceneError
from soundscene.parallel.runtime import RuntimeOptions


class File(Protocol):
    """A recording or a part of one. `name` is what the user calls it."""

    @property
    def path(self) -> Path: ...
    @property
    def name(self) -> str: ...


F = TypeVar("F", bound=File)
R = TypeVar("R")


@dataclass(frozen=True)
class NamedFile:
    path: Path
    name: str

    @classmethod
    def at(cls, path: Path) -> Self:
        # A worker on another machine has another working folder.
        return cls(path.absolute(), str(path))


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a file that could not be done."""

    reason: str


class FileJob(ABC, Generic[F, R]):
    """It is pickled for worker processes, unless it cannot travel."""

    # For so few files, threads are done before workers have started and imported what they need.
    few_files: ClassVar[int] = 300
    # Whether it can keep every core busy with one file.
    splits_files: ClassVar[bool] = False

    @abstractmethod
    def __call__(self, file: F) -> R: ...

    @property
    def can_travel(self) -> bool:
        return True

    def on(self, runtime: RuntimeOptions) -> Self:
        """The same job, within those options."""
        return self

    def expect(self, files: Sequence[F]) -> None:
        """These are about to be done on this machine."""

    def cancel(self) -> None:
        """The map has ended. A long file that a thread is still on need not be finished."""

    def attempt(self, file: F) -> R | Failure:
        """Errors that are not the file's, such as a full disk, pass."""
        try:
            return self(file)
        except AudioError as error:
            return Failure(str(error))
        except SoundsceneError:
            raise
        except OSError as error:
            cause = error.strerror or error
            return Failure(f'"{file.name}" cannot be read: {cause}. Check the drive.')
        except Exception as error:
            cause = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
            return Failure(
                f'"{file.name}" failed unexpectedly ({cause}). Export it again, as WAV or FLAC.'
            )
