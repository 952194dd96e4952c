"""Each scene's share of each hour or day, from timelines."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from soundscene.audio.levels import decibels
from soundscene.audio.recording import Recording
from soundscene.choices import By
from soundscene.data.clips import SILENCE, UNKNOWN, clean_label
from soundscene.data.tables import Row, fold_name, read_table, read_text
from soundscene.errors import DataError, UsageError, counted, did_you_mean, some_of
from soundscene.progress import log

Period = datetime | date | int

HOUR = timedelta(hours=1)
# A longer gap is a clock that was reset, and is not filled with blank rows.
LONGEST_GAP = timedelta(days=366)
_COLUMNS = ("file", "start", "end", "label", "level_dbfs", "start_time")


@dataclass
class Tally:
    by_label: Counter[str] = field(default_factory=Counter)
    energy: float = 0.0
    is_triggered: bool = False

    @property
    def seconds(self) -> float:
        return self.by_label.total()

    def share(self, label: str) -> float | None:
        return self.by_label[label] / self.seconds if self.seconds else None

    @property
    def level_dbfs(self) -> float | None:
        return decibels(self.energy / self.seconds) if self.seconds else None

    def add(self, other: "Tally") -> None:
        self.by_label.update(other.by_label)
        self.energy += other.energy
        self.is_triggered |= other.is_triggered


@dataclass(frozen=True)
class Survey:
    """For each recorder, its hours in order. Each has a fixed offset, or none if it is unknown."""

    hours: dict[str, dict[datetime, Tally]]
    labels: tuple[str, ...]
    zone: str | None
    problems: tuple[str, ...]

    def periods(self, recorder: str, by: By) -> dict[Period, Tally]:
        periods: dict[Period, Tally] = {h: Tally() for h in range(24) if by == "hour-of-day"}
        for hour, tally in self.hours[recorder].items():
            keys: dict[By, Period] = {"hour": hour, "day": hour.date(), "hour-of-day": hour.hour}
            periods.setdefault(keys[by], Tally()).add(tally)
        return periods


def summarise(paths: Sequence[Path], zone: str | None = None, clock: str | None = None) -> Survey:
    """Times are shown in `zone`. `clock` is the zone of recorders that do not state theirs."""
    shown, assumed = zone and _zone(zone), _zone(clock or "UTC")
    hours: dict[str, dict[datetime, Tally]] = defaultdict(lambda: defaultdict(Tally))
    recorders: dict[str, tuple[str, bool]] = {}
    untimed: dict[str, None] = {}
    seen, has_naive = set(), False
    for row in (row for path in paths for row in _rows(path)):
        if not row["start_time"]:
            untimed[row["file"]] = None
            continue
        began = _time(row)
        if (identity := (row["file"], began)) in seen:
            continue
        seen.add(identity)
        has_naive |= began.tzinfo is None
        if began.tzinfo is None and (zone or clock):
            began = began.replace(tzinfo=assumed)
        if row["file"] not in recorders:
            recorders[row["file"]] = _recorder(Path(row["file"].replace("\\", "/")))
        recorder, triggered = recorders[row["file"]]
        label, power = clean_label(row.text("label")), _power(row)
        for hour, seconds in _by_hour(began, _duration(row), shown or began.tzinfo):
            hours[recorder][hour].add(Tally(Counter({label: seconds}), power * seconds, triggered))

    problems = []
    if untimed:
        problems.append(
            f"there is no start_time for {some_of(untimed)}. Name recordings by their start, as in "
            "20240531_223911.wav, and run timeline again."
        )
    if not hours:
        raise DataError(problems[0] if problems else "the timelines have no segments.")
    for problem in problems:
        log.error("%s", problem)
    if has_naive and zone and not clock:
        log.warning("Clocks that state no zone were taken as UTC. If they are not, give --clock.")
    if triggered_files := [file for file, (_, triggered) in recorders.items() if triggered]:
        log.warning(
            "Triggered, in %s such as %s: quiet stretches are missing, so the shares lean to "
            "loud scenes and the times run early.",
            *(counted(len(triggered_files), "recording"), some_of(triggered_files[:1])),
        )
    heard = {label for own in hours.values() for tally in own.values() for label in tally.by_label}
    labels = (*sorted(heard - {UNKNOWN, SILENCE}), UNKNOWN, SILENCE)
    filled = {name: _with_blanks(hours[name], shown or None) for name in sorted(hours)}
    return Survey(filled, labels, zone, tuple(problems))


def _zone(name: str) -> tzinfo:
    if match := re.fullmatch(r"(?:UTC|GMT)?([+-])(1?\d|0\d)(?::?([0-5]\d))?", name.upper()):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    raise UsageError(
        f'there is no time zone "{name}".{did_you_mean(name, available_timezones())} '
        "Give a name such as Europe/Helsinki, or an offset such as +02:00."
    )


def _rows(path: Path) -> Iterator[Row]:
    if path.suffix.lower() != ".jsonl":
        yield from read_table(path, {name: (fold_name(name),) for name in _COLUMNS}, _COLUMNS)
        return
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        origin = f"{path.name}, line {number}"
        try:
            record = dict(json.loads(line)) if line.strip() else {}
        except (ValueError, TypeError, RecursionError) as error:
            raise DataError(f"{origin}: this is no JSON object. Run timeline again.") from error
        if record:
            yield Row(
                origin, {key: str(value) for key, value in record.items() if value is not None}
            )


def _time(row: Row) -> datetime:
    with suppress(ValueError):
        if 1900 < (time := datetime.fromisoformat(row["start_time"])).year < 3000:
            return time
    raise DataError(
        f'{row.origin}: the start_time "{row["start_time"]}" is not like 2024-05-31T22:39:11. '
        "A spreadsheet may have changed it; use the file that timeline wrote."
    )


def _duration(row: Row) -> float:
    if not 0 <= (seconds := row.number("end") - row.number("start")) <= LONGEST_GAP.total_seconds():
        raise DataError(f"{row.origin}: the segment lasts {seconds:g} s. Check its start and end.")
    return seconds


def _power(row: Row) -> float:
    is_silent = row["level_dbfs"].lower() in ("", "-inf", "#name?")
    return 0.0 if is_silent else float(10 ** (min(row.number("level_dbfs"), 200) / 10))


def _recorder(path: Path) -> tuple[str, bool]:
    recording = Recording.named(path)
    return recording.recorder, recording.clock.is_triggered


def _local(time: datetime, zone: tzinfo | None) -> datetime:
    """With a fixed offset, so that the hour which a clock change repeats stays two hours."""
    if zone is None:
        return time
    return time.astimezone(timezone(time.astimezone(zone).utcoffset() or timedelta()))


def _by_hour(
    began: datetime, seconds: float, zone: tzinfo | None
) -> Iterator[tuple[datetime, float]]:
    while seconds > 1e-6:
        began = _local(began, zone)
        hour = began.replace(minute=0, second=0, microsecond=0)
        part = min(seconds, (hour + HOUR - began).total_seconds())
        yield hour, part
        began, seconds = hour + HOUR, seconds - part


def _with_blanks(hours: dict[datetime, Tally], zone: tzinfo | None) -> dict[datetime, Tally]:
    def instant(hour: datetime) -> datetime:
        return hour if hour.tzinfo else hour.replace(tzinfo=UTC)

    filled: dict[datetime, Tally] = {}
    for hour in sorted(hours, key=instant):
        last = next(reversed(filled), hour)
        while HOUR < instant(hour) - instant(last) <= LONGEST_GAP:
            last = _local(last + HOUR, zone)
            filled[last] = Tally()
        filled[hour] = hours[hour]
    return filled
