"""Published datasets as they unpack, with their official folds."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from soundscene.data.clips import Clip, Dataset, clean_label
from soundscene.data.manifest import file_name, read_manifest, read_rows
from soundscene.data.tables import Row

DCASE_NAME = re.compile(r"(?P<place>[a-z_]+-(?P<city>[a-z]+)-\d+)-\d+(-\d+)*(-(?P<device>\w+))?")
TUT_NAME = re.compile(r"(?P<place>[a-z]\d{3})_\d+_\d+")

TUT_2017, TUT_2018 = "TUT Acoustic Scenes 2017", "TUT Urban Acoustic Scenes 2018"
_DCASE_SETS_BY_SIZE = {
    1_170: "TUT Acoustic Scenes 2016",
    4_680: TUT_2017,
    8_640: TUT_2018,
    14_400: "TAU Urban Acoustic Scenes 2019",
    23_035: "TAU Urban Acoustic Scenes 2020 Mobile",
    230_350: "TAU Urban Acoustic Scenes 2022 Mobile",
}


def _read_dcase(listing: Path) -> Dataset:
    listed = read_manifest(listing)
    tested_in: dict[str, str] = {}
    trains_in: dict[str, set[str]] = defaultdict(set)
    for split in sorted((listing.parent / "evaluation_setup").iterdir()):
        if match := re.fullmatch(r"fold(\d+)_(train|evaluate)\.(txt|csv)", split.name):
            for name in map(file_name, read_rows(split)):
                if match[2] == "train":
                    trains_in[name].add(match[1])
                else:
                    tested_in[name] = match[1]
    clips = [_with_place(clip) for clip in listed]
    if trains_in:
        clips = [
            replace(clip, fold=tested_in.get(clip.name), trains_in=frozenset(trains_in[clip.name]))
            for clip in clips
            if clip.name in tested_in or clip.name in trains_in
        ]
    name = _DCASE_SETS_BY_SIZE.get(len(listed), "DCASE dataset")
    return Dataset(listing.parent, tuple(clips), name)


def _with_place(clip: Clip) -> Clip:
    if match := DCASE_NAME.fullmatch(clip.path.stem):
        device = clip.columns.get("source_label") or match["device"] or ""
        columns = {"city": match["city"], "device": device}
        return replace(clip, group=clip.group or match["place"], columns=columns)
    match = TUT_NAME.fullmatch(clip.path.stem)
    return replace(clip, group=clip.group or (match["place"] if match else None))


def _read_freesound_set(listing: Path, name: str, folder: Callable[[Row], str]) -> Dataset:
    # UrbanSound8K's start and end are times in the original upload, not in the clip.
    root = listing.parent.parent
    clips = (
        Clip(
            path=root / folder(row) / row.text("file"),
            name=f"{folder(row)}/{row['file']}",
            label=clean_label(row.text("label")),
            group=row.text("group"),
            fold=row.text("fold"),
            columns={key: row[key] for key in ("salience", "esc10") if row[key]},
            origin=row.origin,
        )
        for row in read_rows(listing)
    )
    return Dataset(root, tuple(clips), name)


def _read_esc50(listing: Path) -> Dataset:
    return _read_freesound_set(listing, "ESC-50", lambda row: "audio")


def _read_urbansound(listing: Path) -> Dataset:
    return _read_freesound_set(listing, "UrbanSound8K", lambda row: f"audio/fold{row['fold']}")


_LAYOUTS = {
    "meta.csv": _read_dcase,
    "meta.txt": _read_dcase,
    "meta/esc50.csv": _read_esc50,
    "metadata/UrbanSound8K.csv": _read_urbansound,
}


def read_public(path: Path) -> Dataset | None:
    """Read the dataset of which `path` is the folder or the main list, if it is one."""
    for relative, read in _LAYOUTS.items():
        listing = path / relative if path.is_dir() else path
        has_splits = read is not _read_dcase or (listing.parent / "evaluation_setup").is_dir()
        if listing.is_file() and listing.match(relative) and has_splits:
            return read(listing)
    return None
