"""Unpack an archive whole or not at all, and only inside its folder."""

import filecmp
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from soundscene.errors import DataError, OutputError, some_of
from soundscene.files import make_folder, writing


def check_space(folder: Path, needed: float) -> None:
    if (free := shutil.disk_usage(folder).free) < needed:
        raise OutputError(
            f'"{folder}" has {free / 1e9:.1f} GB free, and this needs about {needed / 1e9:.1f} GB. '
            "Free some space, or choose another folder."
        )


def unpack(packed: Path, folder: Path, *, overwrite: bool) -> None:
    """No file is put in its place until all have passed their checksums."""
    staging = make_folder(packed.with_name("unpacking"))
    try:
        with writing(folder), zipfile.ZipFile(packed) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            targets = _targets([member.filename for member in members], folder, packed.name)
            check_space(folder, sum(member.file_size for member in members))
            drafts = {target: staging / str(number) for number, target in enumerate(targets)}
            for member, target in zip(members, targets, strict=True):
                with archive.open(member) as source, drafts[target].open("wb") as file:
                    shutil.copyfileobj(source, file)
            if not overwrite:
                _refuse_losses(drafts)
            for target, draft in drafts.items():
                draft.replace(make_folder(target.parent) / target.name)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _targets(members: Sequence[str], folder: Path, archive_name: str) -> list[Path]:
    """Where each member goes. The folder that wraps an archive's content is left out."""
    # Read as on Windows, a name shows every separator and drive that any system would see.
    names = [PureWindowsPath(member) for member in members]
    is_wrapped = len({name.parts[0] for name in names if name.parts}) == 1
    targets = [folder.joinpath(*n.parts[is_wrapped and len(n.parts) > 1 :]) for n in names]
    for name, target in zip(names, targets, strict=True):
        if name.anchor or ".." in name.parts or folder.resolve() not in target.resolve().parents:
            raise DataError(f'{archive_name} holds "{name}", which lies outside "{folder}".')
    return targets


def _refuse_losses(drafts: dict[Path, Path]) -> None:
    differing = [
        str(target)
        for target, draft in drafts.items()
        if target.exists() and target.stat().st_size and not filecmp.cmp(target, draft, False)
    ]
    if differing:
        raise OutputError(
            f"the download would replace {some_of(differing)} with other content. Move them, or "
            "add --overwrite, and repeat the command; nothing is fetched twice."
        )
