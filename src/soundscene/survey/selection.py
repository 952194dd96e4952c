"""Choose a varied few of many excerpts, and sort them by sound."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from soundscene.arrays import Floats, Ints
from soundscene.parallel.state import ignoring_warnings
from soundscene.survey.candidates import EmbeddedCandidate

DIMENSIONS = 32
# Of each cluster, the most typical share competes on its day, hour and recorder.
TYPICAL_SHARE = 0.3
# The least sure candidates, this many for each excerpt wanted, are thinned out to a varied few.
DOUBTFUL_POOL = 4
EXCERPTS_IN_FOLDER, MOST_FOLDERS = 6, 40


def _points(embedded: Sequence[EmbeddedCandidate], seed: int) -> Floats:
    vectors = scale(np.stack([each.vector for each in embedded]).astype(float))
    points: Floats = PCA(min(DIMENSIONS, len(embedded)), random_state=seed).fit_transform(vectors)
    # Half whitened: otherwise a few broad axes, such as steady against sparse, decide everything.
    points /= np.sqrt(points.std(axis=0) + 1e-6)
    return points


def choose(
    embedded: Sequence[EmbeddedCandidate], count: int, seed: int
) -> tuple[list[EmbeddedCandidate], Ints]:
    """The excerpts, and for each a folder number from 0, with similar sounds in near numbers."""
    if len(embedded) < 2:
        return list(embedded), np.zeros(len(embedded), int)
    with ignoring_warnings():
        points, pool = _points(embedded, seed), np.arange(len(embedded))
        if embedded[0].guess is not None:
            doubts = np.array([each.doubt for each in embedded])
            pool = np.flatnonzero(doubts >= np.sort(doubts)[-DOUBTFUL_POOL * count :][0])
        chosen = pool
        if len(pool) > count:
            chosen = pool[
                _representatives([embedded[i] for i in pool.tolist()], points[pool], count, seed)
            ]
    folders = np.zeros(len(chosen), int)
    if len(chosen) > 1:
        wanted = min(max(len(chosen) // EXCERPTS_IN_FOLDER, 2), MOST_FOLDERS)
        folders = fcluster(linkage(points[chosen], "ward"), wanted, "maxclust") - 1
    return [embedded[index] for index in chosen.tolist()], folders


def _representatives(
    embedded: Sequence[EmbeddedCandidate], points: Floats, count: int, seed: int
) -> list[int]:
    """One of each cluster, so that a rare sound gets an excerpt as a common one does."""
    clusters = KMeans(count, n_init=1, random_state=seed).fit(points)
    distances = np.linalg.norm(points - clusters.cluster_centers_[clusters.labels_], axis=1)
    used: Counter[object] = Counter()
    chosen = []
    for cluster in np.unique(clusters.labels_):
        members = np.flatnonzero(clusters.labels_ == cluster)
        typical = members[np.argsort(distances[members])][: int(TYPICAL_SHARE * len(members)) + 1]
        repeats = [sum(used[each] for each in embedded[i].candidate.occasions) for i in typical]
        chosen.append(int(typical[np.argmin(repeats)]))
        used.update(embedded[chosen[-1]].candidate.occasions)
    return chosen
