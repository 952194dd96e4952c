"""Timelines written by hand, and what `summary` makes of them."""

from support import parse_csv, write_table

from soundscene.survey.summary import summarise

# As 0.2.0 wrote it, without the last two columns.
HEADER = ["file", "start", "end", "label", "confidence", "level_dbfs", "start_time"]


def summary(cli, tmp_path, segments, *options):
    rows = [
        [file, 0, seconds, label, 1, level, time] for file, seconds, label, level, time in segments
    ]
    finished = cli(
        "summary", write_table(tmp_path / "t.csv", [HEADER, *rows]), "--format", "csv", *options
    )
    return parse_csv(finished.out), finished


def timeline(path, *rows):
    """Each row is a file, start, end, label and start_time, and perhaps a recorder."""
    cells = [[*row[:4], 1, -20, *row[4:]] for row in rows]
    return write_table(path, [[*HEADER, "recorder"][: len(cells[0])], *cells])


def seconds_of(*timelines, **options):
    survey = summarise(timelines, **options)
    return {
        recorder: round(sum(tally.seconds for tally in hours.values()), 3)
        for recorder, hours in survey.hours.items()
    }
