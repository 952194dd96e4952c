"""Each scene's share of each hour or day, from timelines."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path

from soundscene.audio.levels import decibels
from soundscene.choices import By
from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.errors import DataError, counted, some_of
from soundscene.progress import log
from soundscene.survey.coverage import each_second_once
from soundscene.survey.recorders import site_keys, tell_apart
from soundscene.survey.timelines import TimelineRow, read_timeline
from soundscene.survey.zones import HOUR, by_hour, instant, local, zone_named

Period = datetime | date | int

# A longer gap is a clock that was reset, and is not filled with blank rows.
LONGEST_GAP = timedelta(days=366)


@dataclass
class Tally:
    by_label: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    energy: float = 0.0
    is_triggered: bool = False

    @property
    def seconds(self) -> float:
        return sum(self.by_label.values())

    def share(self, label: str) -> float | None:
        return self.by_label.get(label, 0) / self.seconds if self.seconds else None

    @property
    def level_dbfs(self) -> float | None:
        return decibels(self.energy / self.seconds) if self.seconds else None

    def add(self, other: "Tally") -> None:
        for label, seconds in other.by_label.items():
            self.by_label[label] += seconds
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


def summarise(
    paths: Sequence[Path],
    zone: str | None = None,
    clock: str | None = None,
    sites: Mapping[str, str] | None = None,
) -> Survey:
    """Times are shown in `zone`. `clock` is the zone of recorders that do not state theirs."""
    shown = zone_named(zone) if zone else None
    assumed = zone_named(clock) if clock else None
    rows = _without_excerpts([row for path in paths for row in read_timeline(path)])
    tell_apart(rows)
    by_recorder = defaultdict(list)
    names = sites or {}
    for row, key in zip(rows, site_keys(rows, names), strict=True):
        if row.began:
            by_recorder[names[key] if key else row.recorder, row.recorder, key].append(row)

    hours: dict[str, dict[datetime, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for (site, *_), own in by_recorder.items():
        for stretch in each_second_once(own, assumed):
            row, power = stretch.row, 10 ** (stretch.row.level_dbfs / 10)
            its_zone = shown or stretch.file.began.tzinfo
            for hour, seconds in by_hour(stretch.began, stretch.seconds, its_zone):
                tally = hours[site][hour]
                tally.by_label[row.label] += seconds
                tally.energy += power * seconds
                tally.is_triggered |= row.is_triggered

    problems = _untimed(rows)
    if not hours:
        raise DataError(problems[0] if problems else "the timelines have no segments.")
    for problem in problems:
        log.error("%s", problem)
    _warn_of_triggers(rows)
    if shown and (unzoned := [s for s, own in hours.items() if not all(h.tzinfo for h in own)]):
        log.warning(
            "The clock of %s states no zone, so its times are shown as they are. "
            "To convert them, give its zone as --clock.",
            some_of(unzoned),
        )
    heard = {label for own in hours.values() for tally in own.values() for label in tally.by_label}
    labels = (*sorted(heard - {UNKNOWN, SILENCE}), UNKNOWN, SILENCE)
    filled = {name: _with_blanks(hours[name], shown) for name in sorted(hours)}
    return Survey(filled, labels, zone, tuple(problems))


def _without_excerpts(rows: list[TimelineRow]) -> list[TimelineRow]:
    others = [row for row in rows if not row.is_of_excerpt]
    if others and (passed_over := len(rows) - len(others)):
        log.info("Passed over %s of excerpts from sample.", counted(passed_over, "row"))
    return others or rows


def _untimed(rows: Sequence[TimelineRow]) -> list[str]:
    files = {str(row.recording.path): row.recording.clock.doubt for row in rows if not row.began}
    if not files:
        return []
    doubts = (f' The name "{file}" may mean {doubt}.' for file, doubt in files.items() if doubt)
    return [
        f"there is no start_time for {some_of(files)}.{next(doubts, '')} Name recordings by "
        "their start, as in 20240531_223911.wav, and run timeline again."
    ]


def _warn_of_triggers(rows: Sequence[TimelineRow]) -> None:
    if files := list({row.recording.path: None for row in rows if row.is_triggered}):
        log.warning(
            'Triggered, in %s such as "%s": quiet stretches are missing, so the shares lean to '
            "loud scenes and the times run early.",
            counted(len(files), "recording"),
            files[0],
        )


def _with_blanks(hours: dict[datetime, Tally], zone: tzinfo | None) -> dict[datetime, Tally]:
    filled: dict[datetime, Tally] = {}
    for hour in sorted(hours, key=instant):
        last = next(reversed(filled), hour)
        while HOUR < timedelta(seconds=instant(hour) - instant(last)) <= LONGEST_GAP:
            last = local(last + HOUR, zone)
            filled[last] = Tally()
        filled[hour] = hours[hour]
    return filled
