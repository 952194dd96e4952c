"""Download and unpack a public dataset, one archive at a time."""

import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from soundscene.data.downloads.catalogue import Archive, Offer, catalogue
from soundscene.data.downloads.fetch import fetch, is_intact
from soundscene.errors import DataError, OutputError, UsageError, did_you_mean
from soundscene.files import make_folder, replacing, writing
from soundscene.progress import Task, log, task

# Zipped WAV unpacks to at most about this many times its size.
UNPACKED_RATIO = 2.0


def offer_named(name: str) -> Offer:
    offers = catalogue()
    plain = {known.replace("-", ""): offer for known, offer in offers.items()}
    if (offer := plain.get(name.lower().replace("-", ""))) is None:
        raise UsageError(
            f'there is no dataset "{name}".{did_you_mean(name, offers)} '
            f"Choose from {', '.join(offers)}."
        )
    return offer


def download(offer: Offer, folder: Path) -> None:
    """Afterwards `folder` is DATA. The same call resumes an interrupted one."""
    log.info("%s: %.1f GB to download. Licence: %s.", offer.title, offer.bytes / 1e9, offer.licence)
    work = make_folder(folder / ".download")
    pending = [each for each in offer.archives if not (work / f"{each.file}.done").exists()]
    sizes = [archive.bytes for archive in pending]
    present = sum(path.stat().st_size for path in work.iterdir())
    _check_space(folder, UNPACKED_RATIO * sum(sizes) + max(sizes, default=0) - present)
    with task(f"Downloading {offer.title}", offer.bytes) as progress:
        progress.skip(offer.bytes - sum(sizes))
        for archive in pending:
            _install(archive, work, folder, progress)


def _install(archive: Archive, work: Path, folder: Path, progress: Task) -> None:
    packed, before = work / archive.file, progress.done
    if not (packed.exists() and is_intact(archive, packed)):
        fetch(archive, packed, lambda size: progress.advance(before + size - progress.done))
    try:
        _unpack(packed, folder)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        packed.unlink()
        raise DataError(f"{archive.file} is damaged ({error}). Repeat the command.") from error
    with writing(work):
        (work / f"{archive.file}.done").touch()
        packed.unlink()


def _check_space(folder: Path, needed: float) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise OutputError(
            f'"{folder}" has {free / 1e9:.1f} GB free, and this needs about {needed / 1e9:.1f} GB. '
            "Free some space, or choose another folder."
        )


def _unpack(packed: Path, folder: Path) -> None:
    """The folder that wraps an archive's content is left out."""
    with zipfile.ZipFile(packed) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        # Read as on Windows, a name shows every separator and drive that any system would see.
        names = [PureWindowsPath(member.filename) for member in members]
        is_wrapped = len({name.parts[0] for name in names if name.parts}) == 1
        targets = [folder.joinpath(*n.parts[is_wrapped and len(n.parts) > 1 :]) for n in names]
        for name, target in zip(names, targets, strict=True):
            if (
                name.anchor
                or ".." in name.parts
                or folder.resolve() not in target.resolve().parents
            ):
                raise DataError(f'{packed.name} holds "{name}", which lies outside "{folder}".')
        _check_space(folder, sum(member.file_size for member in members))
        for member, target in zip(members, targets, strict=True):
            make_folder(target.parent)
            with (
                replacing(target) as draft,
                draft.open("wb") as file,
                archive.open(member) as source,
            ):
                shutil.copyfileobj(source, file)
