"""The excerpts of an archive that may be offered for labelling, with their vectors."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.index.query import Place
from soundscene.index.store import Index

# Of a larger archive, this many are drawn. A search still goes through all of it.
MOST_EXCERPTS = 40_000


def excerpt_counts(index: Index) -> Ints:
    """`[recordings]`. Excerpts are every other window, so that they do not overlap."""
    window = index.space.window.seconds
    return np.array([max(int(e.seconds / window + 1e-3), 1) for e in index.entries], int)


class Pool:
    """Excerpt `i` is row `rows[i]` of the index, in its recording number `owners[i]`."""

    def __init__(self, index: Index) -> None:
        self.index, counts = index, excerpt_counts(index)
        ends, total = np.cumsum(counts), int(counts.sum())
        bounds = np.linspace(0, total, min(MOST_EXCERPTS, total) + 1).astype(int)
        slots = np.random.default_rng(0).integers(bounds[:-1], bounds[1:])
        owners = np.searchsorted(ends, slots, side="right")
        last_rows = np.array([entry.rows.stop - 1 for entry in index.entries], int)
        rows = index.first_rows[owners] + 2 * (slots - (ends - counts)[owners])
        rows = np.minimum(rows, last_rows[owners])
        vectors = index.vectors_at(rows)
        has_sound = vectors.any(axis=1)
        self.rows, self.owners = rows[has_sound], owners[has_sound]
        self.vectors = vectors[has_sound]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def points(self) -> Floats:
        return self.index.space.points(self.vectors)

    def place(self, excerpt: int) -> Place:
        entry = self.index.entries[self.owners[excerpt]]
        number = int(self.rows[excerpt]) - entry.first_row
        return Place(entry, *entry.span(number, self.index.space.window))

    def within(self, places: Iterable[Place]) -> Flags:
        """`[excerpts]`: those of which a good part lies in one of the places."""
        window = self.index.space.window
        rows = [own.entry.rows_within(own.start, own.end, window, least=0.25) for own in places]
        return np.isin(self.rows, np.concatenate([np.zeros(0, int), *rows]))

    def in_recordings(self, is_chosen: Sequence[bool]) -> Flags:
        chosen: Flags = np.array(is_chosen, bool)[self.owners]
        return chosen
