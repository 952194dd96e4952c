"""Time zones, and the hours that a stretch of time falls into."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from soundscene.errors import UsageError, did_you_mean

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


def zone_named(name: str) -> tzinfo:
    if match := re.fullmatch(r"(?:UTC|GMT)?([+-])(1?\d|0\d)(?::?([0-5]\d))?", name.upper()):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(offset if match[1] == "+" else -offset)
    with suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return UTC if name.upper() == "UTC" else ZoneInfo(name)
    raise UsageError(
        f'there is no time zone "{name}".{did_you_mean(name, available_timezones())} '
        "Give a name such as Europe/Helsinki, or an offset such as +02:00."
    )


def local(time: datetime, zone: tzinfo | None) -> datetime:
    """With a fixed offset, so that the hour which a clock change repeats stays two hours.

    A time without a zone cannot be converted, and stays as it is.
    """
    if zone is None or time.tzinfo is None:
        return time
    return time.astimezone(timezone(time.astimezone(zone).utcoffset() or timedelta()))


def instant(time: datetime) -> float:
    """Seconds that put times in order. A time without a zone is taken as it reads."""
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()


def by_period(
    began: datetime, seconds: float, zone: tzinfo | None, period: timedelta
) -> Iterator[tuple[datetime, float]]:
    """Each hour or minute in `zone` that the stretch touches, with its seconds in it."""
    while seconds > 1e-6:
        began = local(began, zone)
        start = began - (began - began.replace(minute=0, second=0, microsecond=0)) % period
        part = min(seconds, (start + period - began).total_seconds())
        yield start, part
        began, seconds = start + period, seconds - part
