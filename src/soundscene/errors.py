"""The errors that a user can cause. Each message names the thing, the cause and the next step."""

import difflib
import importlib.util
import re
import shlex
import subprocess
import sys
from collections.abc import Iterable


class SoundsceneError(Exception):
    """Base of every error that a user can cause."""


class AudioError(SoundsceneError):
    """A recording cannot be read."""


class DataError(SoundsceneError):
    """Labelled data or a table is unusable."""


class ModelError(SoundsceneError):
    """A file is not a model that this release can run."""


class OutputError(SoundsceneError):
    """A result cannot be written."""


class UsageError(SoundsceneError):
    """An option or setting is wrong, whatever the input."""


def pasteable(*words: object) -> str:
    """A command that can be pasted into this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(list(map(str, words)))


def printable(text: str) -> str:
    """Users' text on one line, and unable to command a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", lambda match: ascii(match[0])[1:-1], text)


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known name, or nothing."""
    by_folded_name = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(typed.casefold(), by_folded_name, n=1)
    return f' Did you mean "{by_folded_name[close[0]]}"?' if close else ""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def some_of(names: Iterable[str], most: int = 5) -> str:
    """The first few names, quoted, and how many more there are."""
    quoted = [f'"{name}"' for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


_EXTRA_MODULES = {
    "neural": ("torch", "onnxscript"),
    "pretrained": ("torch", "onnxscript", "transformers"),
    "live": ("sounddevice",),
    "cluster": ("distributed",),
}


def require_extra(extra: str, purpose: str) -> None:
    """Refuse, with the install command, when an optional part of the package is missing."""
    for module in _EXTRA_MODULES[extra]:
        if importlib.util.find_spec(module) is None:
            raise SoundsceneError(
                f"{purpose} needs {module}, which is not installed. "
                f'Run: pip install "soundscene[{extra}]"'
            )
