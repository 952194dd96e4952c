"""A survey as a table."""

from datetime import datetime
from itertools import chain
from typing import TextIO

from soundscene.choices import SurveyFormat
from soundscene.outputs.text.formats import Number, write_aligned, write_delimited
from soundscene.survey.summary import Period, Survey
from soundscene.survey.tally import Tally

BY_SUFFIX: dict[str, SurveyFormat] = {".csv": "csv", ".txt": "table"}


def write_survey(stream: TextIO, file_format: SurveyFormat, survey: Survey) -> None:
    is_csv, tags = file_format == "csv", survey.tags or ()
    # A recorder's one row needs no column for its period.
    periods = [] if survey.by == "recorder" else [survey.by.replace("-", "_")]

    def cells(recorder: str, period: Period, tally: Tally) -> list[str]:
        events = {tag: tally.events[tag] if tally.seconds else None for tag in tags}
        shares = (
            Number.of(tally.share(label), ".4f")
            if is_csv
            else _shown(tally, label, events.get(label))
            for label in survey.labels
        )
        return [
            recorder,
            *(_period_name(period, "T" if is_csv else " ") for _ in periods),
            Number.of(tally.seconds, ".3f" if is_csv else ",.0f"),
            *shares,
            Number.of(tally.level_dbfs, ".2f" if is_csv else ".1f"),
            "yes" if tally.is_triggered else "",
            *(Number.of(count, "d") for count in events.values() if is_csv),
        ]

    rows = (cells(name, *each) for name, own in survey.periods.items() for each in own.items())
    shares = [f"share_{label}" if is_csv else label for label in survey.labels]
    header = ["recorder", *periods, "seconds", *shares, "level_dbfs", "triggered"]
    if is_csv:
        write_delimited(stream, chain([[*header, *(f"events_{tag}" for tag in tags)]], rows))
    else:
        write_aligned(stream, header, rows)
        if tags:
            print("\nBeside each share of the time is the number of events, as in 3×.", file=stream)


def _shown(tally: Tally, label: str, events: int | None) -> Number:
    """For people. Most tags are absent most of the time, and a table of zeros hides the others."""
    if events is not None and not tally.share(label):
        return Number("–")
    return Number((f"{events}× " if events else "") + Number.of(tally.share(label), ".0%"))


def _period_name(period: Period, separator: str) -> str:
    return period.isoformat(separator, "minutes") if isinstance(period, datetime) else str(period)
