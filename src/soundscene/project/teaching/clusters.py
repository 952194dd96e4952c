"""The kinds of sound in an archive, before any has a name."""

from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.index.space import unit
from soundscene.parallel.state import ignoring_warnings
from soundscene.project.teaching.pool import Pool

MOST_CLUSTERS, LEAST_MEMBERS = 16, 12
ENOUGH_EXCERPTS = 4000


@dataclass(frozen=True)
class Clusters:
    """`centres` is `[clusters, width]`, among the points of the index.

    The largest is first, and each next is the least like those before it, so the first few differ.
    """

    centres: Floats

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"sound {number + 1}" for number in range(len(self.centres)))

    def nearest(self, points: Floats) -> Ints:
        numbers: Ints = (points @ self.centres.T).argmax(axis=1)
        return numbers


def fit_clusters(pool: Pool) -> Clusters:
    from sklearn.cluster import KMeans

    points = pool.points[:: len(pool) // ENOUGH_EXCERPTS + 1]
    if (count := min(len(points) // LEAST_MEMBERS, MOST_CLUSTERS)) < 2:
        return Clusters(np.zeros((1, pool.index.width), np.float32))
    with ignoring_warnings():  # Of copies, which leave fewer distinct points than clusters.
        found = KMeans(count, n_init=1, random_state=0).fit(points)
    centres, order = unit(found.cluster_centers_), [int(np.bincount(found.labels_).argmax())]
    while left := [number for number in range(count) if number not in order]:
        order.append(left[(centres[left] @ centres[order].T).max(axis=1).argmin()])
    return Clusters(centres[order])
