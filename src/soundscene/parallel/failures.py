"""Whatever goes wrong with one file costs only that file."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from soundscene.errors import AudioError, SoundsceneError

R = TypeVar("R")


@dataclass(frozen=True)
class Failure:
    """Stands for the result of a file that could not be done."""

    reason: str


def attempt(name: str, work: Callable[[], R]) -> R | Failure:
    """Do the work on the file `name`. Errors that are not the file's, such as a full disk, pass."""
    try:
        return work()
    except AudioError as error:
        return Failure(str(error))
    except SoundsceneError:
        raise
    except OSError as error:
        return Failure(f'"{name}" cannot be read: {error.strerror or error}. Check the drive.')
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".partition("\n")[0][:200]
        return Failure(f'"{name}" failed unexpectedly ({cause}). Export it again, as WAV or FLAC.')
