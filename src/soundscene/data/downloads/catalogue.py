"""The public datasets that can be downloaded."""

import csv
from dataclasses import dataclass
from importlib.resources import files
from itertools import groupby
from operator import itemgetter

ZENODO = "https://zenodo.org"
ESC50_COMMIT = "33c8ce9eb2cf0b1c2f8bcf322eb349b6be34dbb6"


@dataclass(frozen=True)
class Archive:
    """`checksum` is like "md5:0a1b". Without one, `bytes` is an estimate."""

    file: str
    url: str
    bytes: int
    checksum: str | None


@dataclass(frozen=True)
class PublicDataset:
    title: str
    licence: str
    archives: tuple[Archive, ...]

    @property
    def bytes(self) -> int:
        return sum(archive.bytes for archive in self.archives)


def catalogue() -> dict[str, PublicDataset]:
    listing = files(__package__).joinpath("archives.tsv").read_text(encoding="utf-8")
    datasets = {}
    for (name, record), rows in groupby(
        csv.DictReader(listing.splitlines(), delimiter="\t"),
        lambda row: (row["name"], row["record"]),
    ):
        page = f"{ZENODO}/records/{record}"
        archives = tuple(
            Archive(file, f"{page}/files/{file}?download=1", int(size), f"md5:{md5}")
            for file, size, md5 in map(itemgetter("file", "bytes", "md5"), rows)
        )
        licence = f"non-commercial use only, by Tampere University's terms at {page}"
        datasets[name] = PublicDataset(archives[0].file.partition(".")[0], licence, archives)
    # GitHub packs the archive anew for each request, so it has no lasting size or checksum.
    # The commit fixes the content, and unpacking checks each file's CRC.
    url = f"https://github.com/karolpiczak/ESC-50/archive/{ESC50_COMMIT}.zip"
    archive = Archive("ESC-50.zip", url, 650_000_000, None)
    return datasets | {
        "esc50": PublicDataset("ESC-50", "CC BY-NC 3.0, by Karol J. Piczak", (archive,))
    }
