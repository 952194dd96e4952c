"""Published datasets as they unpack, with their official folds."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from soundscene.data.clips import Clip, Dataset, clean_label
from soundscene.data.readers.manifest import listed_clips, read_rows
from soundscene.data.tables.rows import Row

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


def _read_dcase(root: Path) -> Dataset | None:
    """The splits say which clips count. The main list, which may lack some, adds their places."""
    mains = [path for name in ("meta.csv", "meta.txt") if (path := root / name).is_file()]
    listed = {clip.name: clip for clip in listed_clips(mains[0])} if mains else {}
    known = dict(listed)
    folds: dict[str, dict[str, list[str]]] = defaultdict(lambda: {"train": [], "evaluate": []})
    for split in sorted((root / "evaluation_setup").iterdir()):
        if match := re.fullmatch(r"fold(\d+)_(train|evaluate)\.(txt|csv)", split.name):
            for clip in listed_clips(split):
                known.setdefault(clip.name, clip)
                folds[clip.name][match[2]].append(match[1])
    clips = tuple(
        replace(_with_place(clip), folds=tuple(own["evaluate"]), trains_in=frozenset(own["train"]))
        for name, clip in known.items()
        if (own := folds.get(name))
    )
    name = _DCASE_SETS_BY_SIZE.get(len(listed or known), "DCASE dataset")
    return Dataset(root, clips or tuple(map(_with_place, listed.values())), name) if known else None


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
            folds=(row.text("fold"),),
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


def read_public(path: Path) -> Dataset | None:
    """Read the dataset of which `path` is the folder or the main list, if it is one."""
    root = path.parent if path.name in ("meta.csv", "meta.txt") else path
    if (root / "evaluation_setup").is_dir():
        return _read_dcase(root)
    layouts = {"meta/esc50.csv": _read_esc50, "metadata/UrbanSound8K.csv": _read_urbansound}
    for relative, read in layouts.items():
        listing = path / relative if path.is_dir() else path
        if listing.is_file() and listing.match(relative):
            return read(listing)
    return None
