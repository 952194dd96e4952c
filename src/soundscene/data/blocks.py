"""Groups by recorder time: runs of recordings, cut into blocks of bounded length."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

MINUTE, DAY = 60, 86_400
SAME_RUN_GAP = 30 * MINUTE
LONGEST_BLOCK = 60 * MINUTE
# Sound this near to a test clip is much the same sound, whichever block it lies in.
NEIGHBOUR_SECONDS = 5 * MINUTE


@dataclass(frozen=True, order=True)
class Interval:
    """When a clip was recorded, in seconds by its recorder's clock."""

    start: float
    end: float
    clip: int


def by_recorder(intervals: Iterable[tuple[Hashable, Interval]]) -> list[list[Interval]]:
    own = defaultdict(list)
    for recorder, interval in intervals:
        own[recorder].append(interval)
    return [sorted(each) for each in own.values()]


def blocks(intervals: Sequence[Interval]) -> Iterator[Sequence[Interval]]:
    """One recorder's clips, in order, as blocks that no split may divide."""
    gaps, reached = [], intervals[0].end
    for interval in intervals[1:]:
        gaps.append(interval.start - reached)
        reached = max(reached, interval.end)
    cuts = [
        index + 1
        for index, (earlier, later) in enumerate(pairwise(intervals))
        if gaps[index] > SAME_RUN_GAP
        or (gaps[index] > NEIGHBOUR_SECONDS and earlier.start // DAY != later.start // DAY)
    ]
    pending = list(pairwise([0, *cuts, len(intervals)]))
    while pending:
        first, last = pending.pop()
        if intervals[last - 1].start - intervals[first].start < LONGEST_BLOCK:
            yield intervals[first:last]
        else:
            cut = _best_cut(intervals, gaps, first, last)
            pending += [(first, cut), (cut, last)]


def _best_cut(intervals: Sequence[Interval], gaps: Sequence[float], first: int, last: int) -> int:
    """Where the fewest neighbours are parted, and of such places the one nearest the middle."""
    middle = (intervals[first].start + intervals[last - 1].start) / 2
    return max(
        range(first + 1, last),
        key=lambda cut: (gaps[cut - 1] > NEIGHBOUR_SECONDS, -abs(intervals[cut].start - middle)),
    )


def neighbours(intervals: Sequence[Interval]) -> Iterator[tuple[int, int]]:
    """Pairs of clips, of which the first lies mostly within minutes of the second.

    Where a recorder ran without a pause, these are the clips on both sides of a block's edge.
    """
    for index, earlier in enumerate(intervals):
        for position in range(index + 1, len(intervals)):
            later = intervals[position]
            if (gap := later.start - earlier.end) > NEIGHBOUR_SECONDS:
                break
            for near, other in ((earlier, later), (later, earlier)):
                if gap + (near.end - near.start) / 2 <= NEIGHBOUR_SECONDS:
                    yield near.clip, other.clip
