"""What the text formats share."""

import csv
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TextIO, TypeVar

from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.data.tables.rows import as_cell
from soundscene.data.tagging import NONE
from soundscene.errors import UsageError, printable
from soundscene.overwriting import Output

F = TypeVar("F", bound=str)

ROWS_THAT_SET_WIDTHS = 1000


def choose_format(chosen: F | None, output: Path | None, by_suffix: Mapping[str, F], usual: F) -> F:
    if chosen or output is None:
        return chosen or usual
    for suffix, file_format in by_suffix.items():
        if output.name.lower().endswith(suffix):
            return file_format
    raise UsageError(
        f'the name "{output}" does not tell the format. '
        f"End it in {' or '.join(by_suffix)}, or give --format."
    )


@contextmanager
def opened(output: Output | None) -> Iterator[TextIO]:
    """Standard output, or a file that appears only once it is complete."""
    if output is None:
        yield sys.stdout
        sys.stdout.flush()
    else:
        with output.replacing_text() as stream:
            yield stream


class Number(str):
    """A formatted number. Unlike users' text, it may start with a minus sign."""

    __slots__ = ()

    @classmethod
    def of(cls, value: float | None, spec: str) -> "Number":
        return cls("" if value is None else format(value, spec))


def shown_confidence(label: str, confidence: float) -> Number:
    """For people. That of (unknown), (silence) or (none) is of a label that was not given."""
    return Number.of(None if label in (SILENCE, UNKNOWN, NONE) else confidence, ".0%")


def write_delimited(stream: TextIO, rows: Iterable[Sequence[str]], separator: str = ",") -> None:
    csv.writer(stream, delimiter=separator, lineterminator="\n").writerows(
        [cell if isinstance(cell, Number) else as_cell(cell) for cell in row] for row in rows
    )


def write_aligned(stream: TextIO, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A table for reading, which never cuts a cell short. Numbers align to the right."""
    from rich.cells import cell_len

    remaining = iter(rows)
    first = [header, *islice(remaining, ROWS_THAT_SET_WIDTHS)]
    columns = list(zip(*first, strict=True))
    widths = [max(cell_len(printable(cell)) for cell in column) for column in columns]
    to_right = [isinstance(column[-1], Number) for column in columns]
    for row in chain(first, remaining):
        cells = []
        for cell, width, right in zip(map(printable, row), widths, to_right, strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(gap + cell if right else cell + gap)
        stream.write("  ".join(cells).rstrip() + "\n")
