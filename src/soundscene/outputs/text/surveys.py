"""A survey as a table."""

from datetime import datetime
from itertools import chain
from typing import TextIO

from soundscene.choices import By, SurveyFormat
from soundscene.outputs.text.formats import Number, write_aligned, write_delimited
from soundscene.survey.summary import Period, Survey

BY_SUFFIX: dict[str, SurveyFormat] = {".csv": "csv", ".txt": "table"}


def write_survey(stream: TextIO, file_format: SurveyFormat, survey: Survey, by: By) -> None:
    is_csv = file_format == "csv"
    rows = (
        [
            recorder,
            _period_name(period, "T" if is_csv else " "),
            Number.of(tally.seconds, ".3f" if is_csv else ",.0f"),
            *(Number.of(tally.share(label), ".4f" if is_csv else ".0%") for label in survey.labels),
            Number.of(tally.level_dbfs, ".2f" if is_csv else ".1f"),
            "yes" if tally.is_triggered else "",
        ]
        for recorder in survey.hours
        for period, tally in survey.periods(recorder, by).items()
    )
    shares = [f"share_{label}" if is_csv else label for label in survey.labels]
    header = ["recorder", by.replace("-", "_"), "seconds", *shares, "level_dbfs", "triggered"]
    if is_csv:
        write_delimited(stream, chain([header], rows))
    else:
        write_aligned(stream, header, rows)


def _period_name(period: Period, separator: str) -> str:
    return period.isoformat(separator, "minutes") if isinstance(period, datetime) else str(period)
