"""From a noisy score for each window to a few runs of one state."""

import heapq
from itertools import pairwise

import numpy as np

from soundscene.arrays import Flags, Floats, Ints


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
