"""The moments of an archive that are most like a query: one for each event, from many nights."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.errors import UsageError
from soundscene.index.entries import Entry
from soundscene.index.hits import Hit, Hits
from soundscene.index.query import Place, Query
from soundscene.index.space import BYTE
from soundscene.index.store import Index
from soundscene.parallel.threads import map_threads

MOST_HITS = 10_000
ROWS_AT_ONCE = 1 << 17
# An event lasts while its score keeps this share of its peak's, or is back within a few windows.
EVENT_SHARE, EVENT_GAP = 0.6, 3
# A hit counts less by this times the square of its recorder's and night's share of the list.
NIGHT_DISCOUNT, MOST_DISCOUNT = 1.2, 0.7
# Beyond so many peaks for each hit, a list is as varied as it will get.
PEAKS_FOR_A_HIT, LEAST_PEAKS = 50, 50_000
HALF_A_DAY = 43_200


def search(index: Index, query: Query, count: int) -> Hits:
    if not 1 <= count <= MOST_HITS:
        raise UsageError(f"a search gives from 1 to {MOST_HITS:,} hits, not {count}.")
    scores, window = cosines(index, query.direction), index.space.window
    is_given, is_unlike = (_overlapping(index, own) for own in (query.likes, query.unlikes))
    ranked: list[tuple[float, Hit]] = []
    nights: Counter[object] = Counter()
    to_beat = -np.inf
    for row, entry in _peaks(index, scores, max(PEAKS_FOR_A_HIT * count, LEAST_PEAKS)):
        if (score := float(scores[row])) <= to_beat:
            break
        if is_given[row] or is_unlike[row]:
            continue
        number = row - entry.first_row
        start, end = entry.span(number, window)
        if nights[night := _night(entry, start)] >= count:
            continue
        event = is_given[entry.rows][_event(scores[entry.rows], number)]
        is_new, event[:] = not event.any(), True
        if not is_new:
            continue
        hit = Hit(entry.file, start, end, score, entry.recorder, entry.time_at(start), entry)
        discount = min(NIGHT_DISCOUNT * (nights[night] / count) ** 2, MOST_DISCOUNT)
        ranked.append((score - abs(score) * discount, hit))
        nights[night] += 1
        if len(ranked) % count == 0:
            to_beat = sorted(merit for merit, _ in ranked)[-count]
    best = sorted(ranked, key=lambda pair: -pair[0])[:count]
    return Hits(sorted((hit for _, hit in best), key=lambda hit: -hit.score))


def cosines(index: Index, direction: Floats) -> Floats:
    """`[rows]`. It is -inf for silence, and for the rows of recordings that were removed."""
    import numkong

    # Whitening the query a second time saves whitening every row.
    weights = index.space.whitening @ direction
    step = np.float32(np.abs(weights).max() / BYTE + 1e-30)
    as_bytes = np.round(weights / step).astype(np.int8)[None]
    scores = np.empty(index.rows, np.float32)

    def score(first: int) -> None:
        rows = slice(first, min(first + ROWS_AT_ONCE, index.rows))
        products, scales = (
            np.asarray(numkong.cdist(as_bytes, index.vectors(rows), "dot")),
            index.scales(rows),
        )
        np.multiply(products[0], scales * step, out=scores[rows], casting="unsafe")
        scores[rows][scales == 0] = -np.inf

    list(map_threads(score, range(0, index.rows, ROWS_AT_ONCE)))
    for gap in index.unused_rows:
        scores[gap] = -np.inf
    return scores


def _peaks(index: Index, scores: Floats, most: int) -> Iterator[tuple[int, Entry]]:
    """The rows that no neighbour in their recording beats, best first."""
    rises = np.ones(len(scores) + 1, bool)
    rises[1:-1] = scores[1:] > scores[:-1]
    is_edge = np.zeros_like(rises)
    is_edge[index.first_rows] = is_edge[-1] = True
    is_peak = (rises | is_edge)[:-1] & (~rises | is_edge)[1:] & (scores > -np.inf)
    for rows in _best_first(np.flatnonzero(is_peak), scores, most):
        owners = np.searchsorted(index.first_rows, rows, side="right") - 1
        yield from zip(rows.tolist(), map(index.entries.__getitem__, owners.tolist()), strict=True)


def _best_first(rows: Ints, scores: Floats, most: int) -> Iterator[Ints]:
    """In two helpings, since the first is nearly always enough and sorting is slow."""
    negated, done = -scores[rows], 0
    for wanted in (min(most // 50, len(rows)), min(most, len(rows))):
        if wanted > done:
            best = np.flatnonzero(negated <= np.partition(negated, wanted - 1)[wanted - 1])
            yield rows[best[np.argsort(negated[best], kind="stable")][done:wanted]]
            done = wanted


def _overlapping(index: Index, places: Sequence[Place]) -> Flags:
    overlaps = np.zeros(index.rows, bool)
    for place in places:
        shares = place.entry.shares_within(place.start, place.end, index.space.window)
        overlaps[place.entry.rows] |= shares > 0
    return overlaps


def _event(scores: Floats, peak: int) -> slice:
    """The windows of one recording around a peak. From a lesser peak they reach the best."""
    high = np.flatnonzero(scores >= scores[peak] - (1 - EVENT_SHARE) * abs(scores[peak]))
    breaks = np.flatnonzero(np.diff(high) > EVENT_GAP + 1)
    firsts, lasts = high[np.append(0, breaks + 1)], high[np.append(breaks, -1)]
    own = np.searchsorted(lasts, peak)
    # One more on each side overlaps it.
    return slice(max(firsts[own] - 1, 0), lasts[own] + 2)


def _night(entry: Entry, seconds: float) -> object:
    """From noon to noon. A recording with no time is a night of its own."""
    noon = entry.time_at(seconds - HALF_A_DAY)
    return (entry.recorder, noon.date()) if noon else entry.key
