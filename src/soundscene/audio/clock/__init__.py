"""When and by which recorder a file was made. Its modification time does not tell."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from soundscene.audio.clock.folders import recorder_folder
from soundscene.audio.clock.headers import read_headers
from soundscene.audio.clock.names import read_name
from soundscene.audio.clock.record import Clock
from soundscene.audio.riff import Wav

__all__ = ["Clock", "read_clock", "recorder_folder"]

# A name may give the scheduled time, and a header the moment that the recording began.
_SAME_CLOCK = timedelta(minutes=1)


def read_clock(path: Path, wav: Wav | None = None, tags: Mapping[str, str] | None = None) -> Clock:
    """Headers come first, and the name fills in what they lack. The disk is not read."""
    named = read_name(path)
    clocks = [*read_headers(wav.chunks if wav else {}, tags or {}), named]
    timed = next((clock for clock in clocks if clock.start), named)
    return replace(
        timed,
        start=timed.start and _with_zone(timed.start, clocks),
        recorder=next((clock.recorder for clock in clocks if clock.recorder), ""),
        is_triggered=any(clock.is_triggered for clock in clocks),
    )


def _with_zone(start: datetime, clocks: list[Clock]) -> datetime:
    """A time may lack the zone that the same recorder wrote elsewhere."""
    zoned = (clock.start for clock in clocks if clock.start and clock.start.tzinfo)
    for other in () if start.tzinfo else zoned:
        if abs(other.replace(tzinfo=None) - start) < _SAME_CLOCK:
            return start.replace(tzinfo=other.tzinfo)
    return start
