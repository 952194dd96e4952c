"""When and by which recorder a file was made. Its modification time does not tell."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

from soundscene.audio.riff import Wav

_NAME_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_T$ ]| at )?"
    r"(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?!\d)(Z|\+\d{4}(?!\d)|-(?:0\d|1[0-2])[03]0(?!\d))?"
)
_AUDIOMOTH = re.compile(
    r"Recorded at (\d\d:\d\d:\d\d)(?:\.\d+)? (\d\d/\d\d/\d{4}) \(UTC(?:([+-])(\d+)(?::(\d\d))?)?\)"
    r"(?: by AudioMoth (\w+)| during deployment (\w+))?"
)
_DATE_OR_DATA = re.compile(r"(19|20)\d\d([-_.]?\d\d){2}|data|audio|[./\\]+", re.IGNORECASE)
# These write the time of the export into the broadcast chunk, not the time of the recording.
_EDITORS = re.compile(
    "pro tools|nuendo|cubase|wavelab|reaper|logic|adobe|audition|izotope|ardour", re.IGNORECASE
)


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


def read_clock(path: Path, wav: Wav | None = None, tags: Mapping[str, str] | None = None) -> Clock:
    found = list(_clocks(path, wav.chunks if wav else {}))
    if not found:
        return Clock()
    # A GUANO time may lack the zone that the same recorder wrote elsewhere.
    same = [c for c in found if c.start.replace(tzinfo=None) == found[0].start]
    start = next((clock.start for clock in same if clock.start.tzinfo), found[0].start)
    recorder = next((clock.recorder for clock in found if clock.recorder), "")
    return Clock(start, recorder, is_triggered(path, wav))


def recorder_folder(path: Path) -> Path:
    """The nearest folder that is not one of dates, or one that recorders make by themselves."""
    folders = (each for each in path.parents if not _DATE_OR_DATA.fullmatch(each.name))
    return next(folders, Path())


def is_triggered(path: Path, wav: Wav | None) -> bool:
    """Whether the recorder saved only what passed a threshold, as an AudioMoth can."""
    comment = wav.chunks.get(b"LIST", b"") if wav else b""
    is_named_so = re.search(r"\d{8}_\d{6}(_\d{3})?T$", path.stem)
    return bool(is_named_so or re.search(rb"Amplitude threshold was|Frequency trigger", comment))


def _clocks(path: Path, chunks: dict[bytes, bytes]) -> Iterator[Clock]:
    text = {name: content.decode(errors="replace") for name, content in chunks.items()}
    readers: tuple[Callable[[], Clock | None], ...] = (
        lambda: _from_guano(text.get(b"guan", "")),
        lambda: _from_audiomoth(text.get(b"LIST", "")),
        lambda: _from_broadcast_chunk(chunks.get(b"bext", b"")),
        lambda: _from_name(path.stem),
    )
    for read in readers:
        with suppress(ValueError, OverflowError):
            if (clock := read()) and 1970 <= clock.start.year < 2200:
                yield clock


def _from_guano(text: str) -> Clock:
    pairs = (line.partition(":") for line in text.splitlines())
    fields = {key.strip(): value.strip("\0 \t") for key, _, value in pairs}
    return Clock(datetime.fromisoformat(fields.get("Timestamp", "")), fields.get("Serial", ""))


def _from_audiomoth(comment: str) -> Clock | None:
    if not (match := _AUDIOMOTH.search(comment)):
        return None
    time, date, sign, hours, minutes, device, deployment = match.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    start = datetime.strptime(f"{date} {time}", "%d/%m/%Y %H:%M:%S")
    zone = timezone(-offset if sign == "-" else offset)
    return Clock(start.replace(tzinfo=zone), device or deployment or "")


def _from_broadcast_chunk(chunk: bytes) -> Clock | None:
    originator = chunk[256:288].partition(b"\0")[0].decode(errors="replace").strip()
    digits = re.sub(rb"\D", b"", chunk[320:338]).decode()
    if _EDITORS.search(originator) or len(digits) != 14:
        return None
    return Clock(datetime.strptime(digits, "%Y%m%d%H%M%S"), "")


def _from_name(stem: str) -> Clock | None:
    if not (match := _NAME_TIME.search(stem)):
        return None
    year, month, day, hour, minute, second = map(int, match.groups()[:6])
    zone = None
    if match[7]:
        zone = UTC if match[7] == "Z" else datetime.strptime(match[7], "%z").tzinfo
    prefix = stem[: match.start()].strip("-_ ")
    # A prefix of digits alone is a running number.
    recorder = "" if prefix.isdecimal() else prefix
    return Clock(datetime(year, month, day, hour, minute, second, tzinfo=zone), recorder)
