"""Open a model by its path, or by the name of a ready-made one."""

from pathlib import Path

from soundscene.arguments import checks_arguments
from soundscene.choices import EVERYDAY
from soundscene.files import PathLike
from soundscene.model.classifier import Model
from soundscene.model.reading import read_model
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.progress import log


@checks_arguments
def load(path: PathLike, *, threads: int | None = None, device: str = "auto") -> Model:
    """Open a model file, or "everyday". It runs on `threads` cores, by default on all.

    `device` is cpu, cuda or cuda:N. With auto, a model moves to a GPU once it has had enough work
    to pay for the start.
    """
    runtime = RuntimeOptions(threads=threads, device=device)
    if is_everyday(path):
        from soundscene.everyday import UNCALIBRATED, everyday

        log.info(UNCALIBRATED)
        return everyday(runtime)
    return read_model(Path(path), runtime)


def is_everyday(path: PathLike) -> bool:
    """A file of that name wins."""
    return str(path).lower() == EVERYDAY and not Path(path).is_file()
