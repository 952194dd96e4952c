"""What a name or a header says of a recording."""

from dataclasses import dataclass
from datetime import datetime

YEARS = range(1970, 2200)


@dataclass(frozen=True)
class Clock:
    """When a file starts, and which recorder says so. Either may be missing.

    `start` has a time zone only where it is known, and is exact to `resolution` seconds. Where a
    name can be read in two ways, there is no `start`, and `doubt` gives both readings.
    """

    start: datetime | None = None
    recorder: str = ""
    is_triggered: bool = False
    resolution: float = 1.0
    doubt: str = ""
