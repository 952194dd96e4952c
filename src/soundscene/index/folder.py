"""The parts of a project's folder, and `project.json`, which says how its index is made."""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from soundscene.errors import DataError
from soundscene.files import replacing

FORMAT_VERSION = 1
PLAN, LABELS, INDEX = "project.json", "labels.csv", "index"
_MARK = "soundscene_project"


def is_project(path: Path) -> bool:
    """Other programs have a project.json too."""
    try:
        return (path / INDEX / "encoder.onnx").is_file() or _MARK in (path / PLAN).read_text(
            "utf-8"
        )
    except (OSError, ValueError):
        return False


@dataclass(frozen=True)
class Plan:
    """New recordings are looked for in the `sources` that were added, less those `removed`."""

    system: str
    settings: dict[str, Any] = field(default_factory=dict)
    sources: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()

    def with_sources(self, places: Iterable[Path]) -> Self:
        """Naming a place again brings back what was removed from it."""
        added = tuple(map(str, places))
        removed = [own for own in self.removed if not _is_near(Path(own), added)]
        sources = tuple(dict.fromkeys((*self.sources, *added)))
        return replace(self, sources=sources, removed=tuple(removed))

    def without(self, places: Collection[Path]) -> Self:
        sources = (own for own in self.sources if not any(map(Path(own).is_relative_to, places)))
        return replace(self, sources=tuple(sources), removed=(*self.removed, *map(str, places)))

    @classmethod
    def check_version(cls, folder: Path) -> None:
        with suppress(DamagedIndexError):
            cls.read(folder)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / PLAN
        try:
            stated = json.loads(path.read_text("utf-8"))
            if (version := int(stated[_MARK])) > FORMAT_VERSION:
                raise DataError(
                    f'"{folder}" is a project of the newer format {version}, and this release '
                    f"reads up to {FORMAT_VERSION}. Upgrade soundscene."
                )
            sources, removed = (tuple(map(str, stated[key])) for key in ("sources", "removed"))
            return cls(str(stated["system"]), dict(stated["settings"]), sources, removed)
        except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise DamagedIndexError(folder, f"{PLAN} cannot be read") from error

    def write(self, folder: Path) -> None:
        with replacing(folder / PLAN) as draft:
            text = json.dumps({_MARK: FORMAT_VERSION, **asdict(self)}, indent=2, default=str)
            draft.write_text(text + "\n", "utf-8")


def _is_near(path: Path, places: Iterable[str]) -> bool:
    return any(path.is_relative_to(place) or Path(place).is_relative_to(path) for place in places)


class DamagedIndexError(DataError):
    def __init__(self, folder: Path, cause: object) -> None:
        super().__init__(
            f'the index of "{folder}" is damaged ({cause}). Run index with --rebuild to make it '
            f"again from the audio; {LABELS} is kept as it is."
        )
