"""Download and unpack a public dataset, one archive at a time."""

import zipfile
import zlib
from pathlib import Path

from soundscene.data.downloads.catalogue import Archive, PublicDataset, catalogue
from soundscene.data.downloads.fetch import fetch, is_intact
from soundscene.data.downloads.unpack import check_space, unpack
from soundscene.errors import DataError, UsageError, did_you_mean
from soundscene.files import make_folder, writing
from soundscene.progress import Task, log, task

# Zipped WAV unpacks to at most about this many times its size.
UNPACKED_RATIO = 2.0


def dataset_named(name: str) -> PublicDataset:
    datasets = catalogue()
    plain = {known.replace("-", ""): dataset for known, dataset in datasets.items()}
    if (dataset := plain.get(name.lower().replace("-", ""))) is None:
        names = [*datasets, "yamnet"]
        raise UsageError(
            f'there is no dataset "{name}".{did_you_mean(name, names)} '
            f"Choose from {', '.join(names)}."
        )
    return dataset


def download(dataset: PublicDataset, folder: Path, *, overwrite: bool = False) -> None:
    """Afterwards `folder` is DATA. The same call resumes an interrupted one."""
    log.info(
        "%s: %.1f GB to download. Licence: %s.", dataset.title, dataset.bytes / 1e9, dataset.licence
    )
    work = make_folder(folder / ".download")
    pending = [each for each in dataset.archives if not (work / f"{each.file}.done").exists()]
    sizes = [archive.bytes for archive in pending]
    present = sum(path.stat().st_size for path in work.iterdir())
    check_space(folder, UNPACKED_RATIO * sum(sizes) + max(sizes, default=0) - present)
    with task(f"Downloading {dataset.title}", dataset.bytes) as progress:
        progress.skip(dataset.bytes - sum(sizes))
        for archive in pending:
            _install(archive, work, folder, progress, overwrite)


def _install(archive: Archive, work: Path, folder: Path, progress: Task, overwrite: bool) -> None:
    packed, before = work / archive.file, progress.done
    if not (packed.exists() and is_intact(archive, packed)):
        fetch(archive, packed, lambda size: progress.advance(before + size - progress.done))
    try:
        unpack(packed, folder, overwrite=overwrite)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        packed.unlink()
        raise DataError(f"{archive.file} is damaged ({error}). Repeat the command.") from error
    with writing(work):
        (work / f"{archive.file}.done").touch()
        packed.unlink()
