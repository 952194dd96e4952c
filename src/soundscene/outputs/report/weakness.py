"""Which labels a report marks as the weakest."""

from collections.abc import Mapping
from statistics import fmean

MOST_SHARE, LEAST_GAP = 0.2, 0.02


def weakest(scores: Mapping[str, float]) -> list[str]:
    """The worst fifth, from the worst. One that is about as good as the mean is not among them."""
    limit = fmean(scores.values()) - LEAST_GAP
    ranked = sorted(scores, key=scores.__getitem__)[: max(round(MOST_SHARE * len(scores)), 1)]
    return [label for label in ranked if scores[label] < limit]
