"""Outputs that appear whole or not at all, and the place for scratch data."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO
from uuid import uuid4

from soundscene.errors import OutputError

PathLike = str | os.PathLike[str]


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the system's refusal to write `path` into one plain line."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f'cannot write "{path}": {error.strerror or error}. '
            "Free some space there, or choose another place."
        ) from error


def is_stream(path: Path) -> bool:
    # A rename would replace /dev/null or a named pipe with a plain file.
    return path.is_char_device() or path.is_fifo()


def check_writable(path: Path) -> None:
    """Fail now, before the long work, if `path` cannot be written."""
    with writing(path):
        if path.is_dir():
            raise OutputError(f'cannot write "{path}": it is a folder. Give a file name.')
        if not path.parent.is_dir():
            raise OutputError(
                f'cannot write "{path}": there is no folder "{path.parent}". Create it first.'
            )
        if not is_stream(path):
            tempfile.TemporaryFile(dir=path.parent).close()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` only if the block succeeds."""
    with writing(path):
        if is_stream(path):
            yield path
            return
        target = path.resolve()
        draft = target.with_name(f".{uuid4().hex[:12]}.draft{target.suffix}")
        try:
            yield draft
            with draft.open("rb+") as finished:
                os.fsync(finished.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def open_text(path: Path) -> TextIO:
    """For writing. A file's name that is not UTF-8 keeps its bytes."""
    return path.open("w", encoding="utf-8", errors="surrogateescape", newline="")


def absolute(path: PathLike) -> Path:
    """The same from any working folder. Links keep the names that the user gave them."""
    return Path(os.path.normpath(Path(path).absolute()))


def one_or_many(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def make_folder(path: Path) -> Path:
    with writing(path):
        path.mkdir(parents=True, exist_ok=True)
    return path


def cache_root() -> Path:
    import platformdirs

    return Path(os.environ.get("SOUNDSCENE_CACHE") or platformdirs.user_cache_dir("soundscene"))


def cache_folder(name: str) -> Path:
    """A private folder for scratch data. Not the temporary folder, which is often in memory."""
    root = cache_root()
    with writing(root):
        (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / name


def safe_name(text: str) -> str:
    """`text` as part of a file's name, on any system."""
    return re.sub(r"[^\w.-]", "_", text).strip(".") or "_"


def digest(*parts: object) -> str:
    """A short name for whatever `parts` describe. Pass bulky data as bytes."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part if isinstance(part, bytes) else ascii(part).encode())
        hashed.update(b"\0")
    return hashed.hexdigest()[:16]
