"""What a search gives."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from soundscene.index.entries import Entry
from soundscene.tabular import Tabular

COLUMNS = ("file", "start", "end", "score", "recorder", "start_time")


@dataclass(frozen=True)
class Hit:
    """The best window of one event. `score` is a cosine, so 1 is the very same sound."""

    file: str
    start: float
    end: float
    score: float
    recorder: str
    start_time: datetime | None
    entry: Entry = field(repr=False, compare=False)


class Hits(list[Hit], Tabular):
    """A list of hits, with the best first."""

    def records(self) -> list[dict[str, Any]]:
        return [{name: getattr(hit, name) for name in COLUMNS} for hit in self]
