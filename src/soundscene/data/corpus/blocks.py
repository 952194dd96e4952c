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
class TimeSpan:
    """When a clip was recorded, in seconds by its recorder's clock."""

    start: float
    end: float
    clip: int


def by_recorder(spans: Iterable[tuple[Hashable, TimeSpan]]) -> list[list[TimeSpan]]:
    own = defaultdict(list)
    for recorder, span in spans:
        own[recorder].append(span)
    return [sorted(each) for each in own.values()]


def blocks(spans: Sequence[TimeSpan]) -> Iterator[Sequence[TimeSpan]]:
    """One recorder's clips, in order, as blocks that no split may divide."""
    gaps, reached = [], spans[0].end
    for span in spans[1:]:
        gaps.append(span.start - reached)
        reached = max(reached, span.end)
    cuts = [
        index + 1
        for index, (earlier, later) in enumerate(pairwise(spans))
        if gaps[index] > SAME_RUN_GAP
        or (gaps[index] > NEIGHBOUR_SECONDS and earlier.start // DAY != later.start // DAY)
    ]
    pending = list(pairwise([0, *cuts, len(spans)]))
    while pending:
        first, last = pending.pop()
        if spans[last - 1].start - spans[first].start < LONGEST_BLOCK:
            yield spans[first:last]
        else:
            cut = _best_cut(spans, gaps, first, last)
            pending += [(first, cut), (cut, last)]


def _best_cut(spans: Sequence[TimeSpan], gaps: Sequence[float], first: int, last: int) -> int:
    """Where the fewest neighbours are parted, and of such places the one nearest the middle."""
    middle = (spans[first].start + spans[last - 1].start) / 2
    return max(
        range(first + 1, last),
        key=lambda cut: (gaps[cut - 1] > NEIGHBOUR_SECONDS, -abs(spans[cut].start - middle)),
    )


def neighbours(spans: Sequence[TimeSpan]) -> Iterator[tuple[int, int]]:
    """Pairs of clips, of which the first lies mostly within minutes of the second.

    Where a recorder ran without a pause, these are the clips on both sides of a block's edge.
    """
    for index, earlier in enumerate(spans):
        for position in range(index + 1, len(spans)):
            later = spans[position]
            if (gap := later.start - earlier.end) > NEIGHBOUR_SECONDS:
                break
            for near, other in ((earlier, later), (later, earlier)):
                if gap + (near.end - near.start) / 2 <= NEIGHBOUR_SECONDS:
                    yield near.clip, other.clip
