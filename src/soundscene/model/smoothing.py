"""From a noisy score for each window to a few runs of one state."""

import heapq
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.audio.levels import TICKS_A_SECOND
from soundscene.audio.windows import Window
from soundscene.choices import SWITCH_PENALTY
from soundscene.errors import UsageError


@dataclass(frozen=True)
class Smoothing:
    hop: float | None = None
    min_duration: float | None = None
    switch_penalty: float = SWITCH_PENALTY

    def __post_init__(self) -> None:
        for name in ("min_duration", "switch_penalty"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise UsageError(f"the {name.replace('_', ' ')} must be a number from 0 up.")

    def hop_samples(self, window: Window) -> int:
        if self.hop is None:
            return window.samples // 2
        if not 1 / TICKS_A_SECOND <= self.hop <= window.seconds:
            raise UsageError(
                f"the hop must be from {1 / TICKS_A_SECOND} s to the model's window, "
                f"{window.seconds:g} s, not {self.hop:g}."
            )
        return round(self.hop * window.sample_rate)


def best_path(scores: Floats, penalty: float) -> Ints:
    """The states `[steps]` with the highest sum of `scores`, less `penalty` for each change."""
    switched = np.empty(scores.shape, bool)
    leaders = np.empty(len(scores), int)
    totals = np.zeros(scores.shape[1])
    for step, row in enumerate(scores):
        leaders[step] = totals.argmax()
        totals -= totals[leaders[step]]
        switched[step] = totals < -penalty
        totals = np.maximum(totals, -penalty) + row
    path, state = np.empty(len(scores), int), int(totals.argmax())
    for step in reversed(range(len(scores))):
        path[step] = state
        if switched[step, state]:
            state = leaders[step]
    return path


def best_switches(evidence: Floats, penalty: float) -> Flags:
    """`best_path` for many switches at once: each column of `[steps, switches]` is on or off."""
    leads = np.array(evidence)  # By how much the best path that ends on beats the best off.
    for step in range(1, len(leads)):
        leads[step] += np.minimum(np.maximum(leads[step - 1], -penalty), penalty)
    # A step whose lead is not worth a change follows the next step whose lead is.
    is_settled = np.abs(leads) >= penalty
    is_settled[-1] = True
    settled = np.where(is_settled, np.arange(len(leads), dtype=np.int32)[:, None], len(leads))
    following = np.minimum.accumulate(settled[::-1], axis=0)[::-1]
    return np.take_along_axis(leads >= 0, following, axis=0)


def runs(path: Ints) -> list[tuple[int, int]]:
    return list(pairwise([0, *(np.flatnonzero(np.diff(path)) + 1).tolist(), len(path)]))


def absorb_short_runs(
    path: Ints, scores: Floats, edges: Ints, least: float, is_kept: Flags
) -> Ints:
    """Give each run shorter than `least` to the neighbour that suits it better, shortest first.

    Step `i` lasts from `edges[i]` to `edges[i + 1]`. A run with a step that `is_kept` stays.
    """
    path = path.copy()
    end_of = dict(runs(path))
    start_of = {end: start for start, end in end_of.items()}
    queue = [(edges[end] - edges[start], start, end) for start, end in end_of.items()]
    heapq.heapify(queue)
    while queue and len(end_of) > 1:
        length, start, end = heapq.heappop(queue)
        if length >= least:
            break
        if end_of.get(start) != end or (is_kept[start:end].any() and length > 0):
            continue
        neighbours = [path[step] for step in (start - 1, end) if 0 <= step < len(path)]
        path[start:end] = state = max(neighbours, key=scores[start:end].sum(axis=0).__getitem__)
        if start > 0 and path[start - 1] == state:
            del end_of[start]
            start = start_of.pop(start)
        if end < len(path) and path[end] == state:
            del start_of[end]
            end = end_of.pop(end)
        end_of[start], start_of[end] = end, start
        heapq.heappush(queue, (edges[end] - edges[start], start, end))
    return path
