"""Each label's share of each period, from timelines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta, tzinfo
from pathlib import Path

from soundscene.choices import By
from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.data.tagging import NONE, SEPARATOR
from soundscene.errors import DataError, counted, some_of
from soundscene.progress import log
from soundscene.survey.coverage import DRIFT_SECONDS, Stretch, each_second_once
from soundscene.survey.overlaps import are_of_tags, flattened
from soundscene.survey.recorders import site_keys, tell_apart
from soundscene.survey.tally import Tally
from soundscene.survey.timelines import TimelineRow, read_timeline
from soundscene.survey.zones import HOUR, MINUTE, by_period, instant, local, zone_named

Period = datetime | date | int | str

# A longer gap is a clock that was reset, and is not filled with blank rows.
LONGEST_GAP = timedelta(days=366)
# Where only a recording's own seconds count, one without a time is placed at this one.
NO_TIME = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Survey:
    """For each recorder, its hours in order, and its periods of the kind that was asked for.

    An hour has a fixed offset, or none if that is unknown.
    """

    hours: dict[str, dict[datetime, Tally]]
    periods: dict[str, dict[Period, Tally]]
    by: By
    labels: tuple[str, ...]
    zone: str | None
    problems: tuple[str, ...]

    @property
    def tags(self) -> tuple[str, ...] | None:
        """A survey of scenes has none."""
        return self.labels[:-1] if self.labels[-1] == NONE else None


@dataclass(frozen=True)
class _Heard:
    """A stretch with its labels, and those of them that the stretch before it did not have."""

    stretch: Stretch
    labels: frozenset[str]
    starting: frozenset[str]


def summarise(
    paths: Sequence[Path],
    zone: str | None = None,
    clock: str | None = None,
    sites: Mapping[str, str] | None = None,
    by: By = "hour",
) -> Survey:
    """Times are shown in `zone`. `clock` is the zone of recorders that do not state theirs."""
    shown = zone_named(zone) if zone else None
    assumed = zone_named(clock) if clock else None
    timelines = [read_timeline(path) for path in paths]
    has_tags, needs_times = are_of_tags(timelines), by not in ("file", "recorder")
    rows = _without_excerpts(
        [r for own in timelines for r in (flattened(own) if has_tags else own)]
    )
    tell_apart(rows)
    problems = _untimed(rows) if needs_times else []
    heard: dict[str, list[_Heard]] = defaultdict(list)
    for site, own in _by_clock(rows, sites or {}, needs_times=needs_times):
        heard[site] += _in_order(each_second_once(own, assumed), has_tags=has_tags)
    heard = {site: heard[site] for site in sorted(heard) if heard[site]}
    if not heard:
        raise DataError(problems[0] if problems else "the timelines have no segments.")
    for problem in problems:
        log.error("%s", problem)
    _warn_of_triggers(rows)

    hours = {site: _with_blanks(_by_time(own, shown, HOUR), shown) for site, own in heard.items()}
    if shown and (unzoned := [s for s, own in hours.items() if not all(h.tzinfo for h in own)]):
        log.warning(
            "The clock of %s states no zone, so its times are shown as they are. "
            "To convert them, give its zone as --clock.",
            some_of(unzoned),
        )
    periods = {site: _periods(heard[site], hours[site], by, shown) for site in heard}
    special = (NONE,) if has_tags else (UNKNOWN, SILENCE)
    labels = {label for own in heard.values() for each in own for label in each.labels}
    ordered = (*sorted(labels.difference(special)), *special)
    return Survey(hours, periods, by, ordered, zone, tuple(problems))


def _by_clock(
    rows: Sequence[TimelineRow], sites: Mapping[str, str], *, needs_times: bool
) -> Iterator[tuple[str, list[TimelineRow]]]:
    """The rows that share a clock, with their site. A recording with no time is its own clock."""
    sharing = defaultdict(list)
    for row, key in zip(rows, site_keys(rows, sites), strict=True):
        if row.began or not needs_times:
            untimed = None if row.began else row.recording.path
            row.began = row.began or NO_TIME
            sharing[sites[key] if key else row.recorder, row.recorder, key, untimed].append(row)
    return ((site, own) for (site, *_), own in sharing.items())


def _in_order(stretches: Iterable[Stretch], *, has_tags: bool) -> Iterator[_Heard]:
    """A sound that runs on into the next file is one event."""
    before, reached = frozenset[str](), 0.0
    for stretch in stretches:
        label, (start, end) = stretch.row.label, stretch.extent
        labels = frozenset(label.split(SEPARATOR) if has_tags else [label])
        yield _Heard(
            stretch, labels, labels - before if start - reached < DRIFT_SECONDS else labels
        )
        before, reached = labels, end


def _by_time(
    heard: Iterable[_Heard], zone: tzinfo | None, period: timedelta
) -> dict[datetime, Tally]:
    tallies: dict[datetime, Tally] = defaultdict(Tally)
    for each in heard:
        stretch, starting = each.stretch, each.starting
        if stretch.file.began.replace(tzinfo=None) != NO_TIME:
            its_zone = zone or stretch.file.began.tzinfo
            for start, seconds in by_period(stretch.began, stretch.seconds, its_zone, period):
                tallies[start].count(stretch.row, seconds, each.labels)
                tallies[start].events.update(starting)
                starting = frozenset()
    return {start: tallies[start] for start in sorted(tallies, key=instant)}


def _periods(
    heard: Sequence[_Heard], hours: dict[datetime, Tally], by: By, zone: tzinfo | None
) -> dict[Period, Tally]:
    if by == "minute":
        return dict(_by_time(heard, zone, MINUTE).items())
    if by not in ("file", "recorder"):
        return from_hours(hours, by)
    periods: dict[Period, Tally] = defaultdict(Tally)
    for each in heard:
        tally = periods[each.stretch.row.file if by == "file" else ""]
        tally.count(each.stretch.row, each.stretch.seconds, each.labels)
        tally.events.update(each.starting)
    return periods


def from_hours(hours: dict[datetime, Tally], by: By) -> dict[Period, Tally]:
    periods: dict[Period, Tally] = {h: Tally() for h in range(24) if by == "hour-of-day"}
    for hour, tally in hours.items():
        keys: dict[By, Period] = {"hour": hour, "day": hour.date(), "hour-of-day": hour.hour}
        periods.setdefault(keys[by], Tally()).add(tally)
    return periods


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
            "loud sounds and the times run early.",
            counted(len(files), "recording"),
            files[0],
        )


def _with_blanks(hours: dict[datetime, Tally], zone: tzinfo | None) -> dict[datetime, Tally]:
    filled: dict[datetime, Tally] = {}
    for hour in hours:
        last = next(reversed(filled), hour)
        while HOUR < timedelta(seconds=instant(hour) - instant(last)) <= LONGEST_GAP:
            last = local(last + HOUR, zone)
            filled[last] = Tally()
        filled[hour] = hours[hour]
    return filled
