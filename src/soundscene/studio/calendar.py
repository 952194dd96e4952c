"""What is heard on each day and at each time of one recorder, from a sample of its windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np

from soundscene.arrays import Flags, Ints
from soundscene.index.entries import Entry
from soundscene.index.store import Index

HOUR, DAY = 3600, 86_400
# A day has quarters of an hour, or hours if the survey is long or records only once an hour.
FINE_SLOTS, COARSE_SLOTS, MOST_FINE_DAYS = 96, 24, 100
ENOUGH_WINDOWS, MOST_WINDOWS_OF_A_PIECE = 30_000, 24


@dataclass(frozen=True)
class Sample:
    """Window `i` is row `rows[i]`, of `entries[owners[i]]`. Its cell counts slots from year 1."""

    entries: Sequence[Entry]
    slots: int
    cells: Ints
    owners: Ints
    rows: Ints


def sample_of(index: Index, entries: Sequence[Entry]) -> Sample:
    """The entries must have their times. A piece is the part of one of them in one cell."""
    began = np.array([_on_its_clock(entry.time_at(0) or datetime.min) for entry in entries])
    ended = began + [entry.seconds for entry in entries]
    days = max(len(np.unique(began // DAY)), (ended - began).sum() / DAY)
    is_hourly = len(np.unique(began // HOUR)) == len(entries) and (ended - began).max() <= HOUR / 4
    slots = COARSE_SLOTS if days > MOST_FINE_DAYS or is_hourly else FINE_SLOTS
    width, hop = DAY / slots, index.space.window.seconds / 2
    first, last = began // width, np.maximum(ended - hop, began) // width
    owners, within = _counted_out((last - first + 1).astype(int))  # [pieces]
    cells = first[owners] + within
    starts = np.maximum(cells * width, began[owners]) - began[owners]
    lengths = np.minimum((cells + 1) * width, ended[owners]) - began[owners] - starts
    most = np.clip(ENOUGH_WINDOWS // len(cells), 1, MOST_WINDOWS_OF_A_PIECE)
    counts = np.clip(lengths // (2 * hop), 1, most).astype(int)
    pieces, turns = _counted_out(counts)  # [windows]
    centres = starts[pieces] + lengths[pieces] * (turns + 0.5) / counts[pieces]
    owners = owners[pieces]
    firsts, windows = np.array([(entry.first_row, entry.windows) for entry in entries]).T
    numbers = np.clip(np.round(centres / hop - 1), 0, windows[owners] - 1).astype(int)
    return Sample(entries, slots, cells[pieces].astype(int), owners, firsts[owners] + numbers)


def _on_its_clock(time: datetime) -> float:
    return (time.replace(tzinfo=None) - datetime.min).total_seconds()


def _counted_out(counts: Ints) -> tuple[Ints, Ints]:
    """For `[2, 3]`: the owners `[0, 0, 1, 1, 1]`, and the turns `[0, 1, 0, 1, 2]`."""
    owners = np.repeat(np.arange(len(counts)), counts)
    return owners, np.arange(len(owners)) - (np.cumsum(counts) - counts)[owners]


def as_calendar(index: Index, sample: Sample, is_heard: Flags) -> dict[str, Any]:
    """`is_heard` is `[windows, names]`. A cell lists each name's share, and a place to hear it."""
    cells, inverse, sizes = np.unique(sample.cells, return_inverse=True, return_counts=True)
    days, day_numbers = np.unique(cells // sample.slots, return_inverse=True)
    found = [
        {"day": day, "slot": slot, "heard": []}
        for day, slot in zip(day_numbers.tolist(), (cells % sample.slots).tolist(), strict=True)
    ]
    windows, names = np.nonzero(is_heard)
    _, firsts, counts = np.unique(
        inverse[windows] * is_heard.shape[1] + names, return_index=True, return_counts=True
    )
    for window, name, count in zip(windows[firsts], names[firsts].tolist(), counts, strict=True):
        entry, cell = sample.entries[sample.owners[window]], inverse[window]
        start, _ = entry.span(int(sample.rows[window]) - entry.first_row, index.space.window)
        share = round(float(count / sizes[cell]), 2)
        found[cell]["heard"].append([name, share, entry.key, start])
    dates = [date.fromordinal(min(day + 1, date.max.toordinal())) for day in days.tolist()]
    return {"days": dates, "slots": sample.slots, "cells": found}
