"""The scores of tag predictions, and comparisons between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import combinations, compress
from typing import Any, TypedDict

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.errors import DataError
from soundscene.evaluation import bootstrap
from soundscene.evaluation.metrics import LabelMetrics, confusion, label_metrics
from soundscene.evaluation.result import Comparison, Difference
from soundscene.evaluation.tags.predictions import TagPredictions
from soundscene.tabular import Tabular
from soundscene.training.tags.calibration import checked
from soundscene.training.tags.precision import (
    average_precision,
    can_be_scored,
    mean_average_precision,
)

# Each draw ranks every clip for every tag, so there are fewer than for an accuracy.
DRAWS = 500


class TagMetrics(LabelMetrics):
    average_precision: float


class TagFoldMetrics(TypedDict):
    fold: str
    clips: int
    mean_average_precision: float | None


@dataclass(frozen=True, kw_only=True, repr=False)
class TagResult(Tabular):
    """Scores run from 0 to 1. `interval` is the mean average precision's, at 95 %.

    `chance` is what guessing would give. Precision, recall and F1 are at each tag's threshold.
    """

    system: str
    clips: int
    mean_average_precision: float
    interval: tuple[float, float]
    chance: float
    macro_f1: float
    per_class: dict[str, TagMetrics]
    folds: list[TagFoldMetrics]
    labels: tuple[str, ...]
    method: str
    grouping: str
    notes: tuple[str, ...]
    problems: tuple[str, ...]
    predictions: TagPredictions = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    def records(self) -> list[dict[str, Any]]:
        return [{"tag": tag, **scores} for tag, scores in self.per_class.items()]

    def headline(self) -> dict[str, Any]:
        shown = ("system", "clips", "mean_average_precision", "macro_f1")
        return {name: getattr(self, name) for name in shown}

    def _caption(self) -> str:
        low, high = self.interval
        score = (
            f"mean average precision {self.mean_average_precision:.1%} ({low:.1%} to {high:.1%})"
        )
        return " ".join([f"{self.system}: {score}.", *self.notes])

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"TagResult(system={self.system!r}, clips={self.clips}, mean_average_precision="
            f"{self.mean_average_precision:.3f}, interval=({low:.3f}, {high:.3f}))"
        )


def score_tags(predictions: TagPredictions) -> TagResult:
    some = can_be_scored(predictions.truth)
    if not some.any():
        raise DataError("no tag is both there and absent among the tested clips. Add more clips.")
    truth, probabilities = predictions.truth[:, some], predictions.probabilities[:, some]
    columns = checked(probabilities, truth), checked(predictions.is_given[:, some] * 1.0, truth)
    per_class = {
        tag: _tag_metrics(own, is_there, given > 0)
        for tag, (own, is_there), (given, _) in zip(
            compress(predictions.labels, some), *columns, strict=True
        )
    }
    folds = np.array(predictions.folds)
    return TagResult(
        system=predictions.system,
        clips=len(truth),
        mean_average_precision=mean_average_precision(probabilities, truth) or 0.0,
        interval=interval(probabilities, truth, predictions.corpus.groups[predictions.tested]),
        chance=float(np.nanmean(truth, axis=0).mean()),
        macro_f1=float(np.mean([each["f1"] for each in per_class.values()])),
        per_class=per_class,
        folds=[
            {
                "fold": fold,
                "clips": int((own := folds == fold).sum()),
                "mean_average_precision": mean_average_precision(probabilities[own], truth[own]),
            }
            for fold in sorted(set(predictions.folds) - {""}, key=lambda name: (len(name), name))
        ],
        labels=tuple(per_class),
        method=predictions.method,
        grouping=predictions.corpus.grouping.description,
        notes=predictions.notes,
        problems=(*predictions.corpus.problems, *predictions.problems),
        predictions=predictions,
    )


def _tag_metrics(probabilities: Floats, is_there: Flags, is_given: Flags) -> TagMetrics:
    counts = confusion(is_there.astype(int), is_given.astype(int), 2)
    ranking = float(average_precision(probabilities, is_there)[0])
    return {"average_precision": ranking, **label_metrics(counts, 1)}


def interval(probabilities: Floats, truth: Floats, groups: Ints) -> tuple[float, float]:
    """A 95 % interval of the mean average precision."""
    (scores,) = _redrawn([probabilities], truth, groups)
    # With few examples of a tag, redrawing lifts its precision. Only the spread is kept.
    scores += (mean_average_precision(probabilities, truth) or 0) - np.median(scores)
    return bootstrap.interval_of(scores.clip(0, 1), groups)


def _redrawn(systems: Sequence[Floats], truth: Floats, groups: Ints) -> Floats:
    """`[systems, draws]` of the mean average precision, with the same draws for every system."""
    groups, parts = np.unique(groups, return_inverse=True)[1], []
    columns = [(tag, ~np.isnan(truth[:, tag])) for tag in np.flatnonzero(can_be_scored(truth))]

    def by_tag(own: Floats, weights: Floats) -> list[Floats]:
        return [average_precision(own[at, t], truth[at, t] == 1, weights[at]) for t, at in columns]

    for by_group in bootstrap.group_weights(int(groups.max()) + 1, DRAWS):
        weights = by_group[groups]  # [clips, draws]
        parts.append([by_tag(probabilities, weights) for probabilities in systems])
    means: Floats = np.concatenate(parts, axis=2).mean(axis=1)
    return means


def compare_tag_predictions(entries: Sequence[TagPredictions]) -> Comparison[TagResult]:
    """The entries must be of one corpus."""
    pairs = list(combinations(entries, 2))
    differences = (_difference(first, second, len(pairs)) for first, second in pairs)
    return Comparison(tuple(map(score_tags, entries)), tuple(filter(None, differences)))


def _difference(
    first: TagPredictions, second: TagPredictions, comparisons: int
) -> Difference | None:
    """On the clips and the tags that both have."""
    clips, *rows = np.intersect1d(first.tested, second.tested, return_indices=True)
    _, *columns = np.intersect1d(first.labels, second.labels, return_indices=True)
    cells = [np.ix_(*own) for own in zip(rows, columns, strict=True)]
    truth, groups = first.truth[cells[0]], first.corpus.groups[clips]
    if not can_be_scored(truth).any():
        return None
    sides = [
        (mean_average_precision(own := each.probabilities[at], truth) or 0, each.system, own)
        for each, at in zip((first, second), cells, strict=True)
    ]
    (best, leader, better), (worst, follower, worse) = sorted(sides, key=lambda side: -side[0])
    differences = np.subtract(*_redrawn([better, worse], truth, groups))
    differences += best - worst - differences.mean()
    low, high = bootstrap.interval_of_difference(differences, len(np.unique(groups)), comparisons)
    return Difference(
        leader,
        follower,
        lead=best - worst,
        interval=(low, high),
        exceeds_noise=low > 0,
        clips=len(clips),
        scores=(best, worst),
        is_partial=any(each.truth.shape != truth.shape for each in (first, second)),
    )
