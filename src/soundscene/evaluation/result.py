"""The scores of a system's predictions, and comparisons between them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from itertools import combinations
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from soundscene.evaluation import bootstrap, metrics
from soundscene.evaluation.metrics import Accuracies, LabelMetrics, Rejections
from soundscene.evaluation.predictions import ClipPredictions
from soundscene.model.decision import best_labels
from soundscene.tabular import Tabular

MOST_BREAKDOWN_VALUES = 50


class FoldMetrics(Accuracies):
    fold: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Tabular):
    """Scores run from 0 to 1, over all tested clips. `interval` is the macro accuracy's, at 95 %.

    `notes` say what limits the score. `problems` name input that could not be used.
    """

    system: str
    clips: int
    accuracy: float
    macro_accuracy: float
    interval: tuple[float, float]
    log_loss: float | None
    calibration_error: float | None
    rejections: Rejections | None
    per_class: dict[str, LabelMetrics]
    folds: list[FoldMetrics]
    views: dict[str, Accuracies]
    breakdown: dict[str, dict[str, Accuracies]]
    labels: tuple[str, ...]
    confusion: list[list[int]]
    method: str
    grouping: str
    notes: tuple[str, ...]
    problems: tuple[str, ...]
    predictions: ClipPredictions = field(compare=False)

    def to_dict(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    def records(self) -> list[dict[str, Any]]:
        return [{"label": label, **scores} for label, scores in self.per_class.items()]

    def headline(self) -> dict[str, Any]:
        shown = ("system", "clips", "macro_accuracy", "accuracy", "log_loss", "calibration_error")
        return {name: getattr(self, name) for name in shown}

    def _caption(self) -> str:
        low, high = self.interval
        score = f"macro accuracy {self.macro_accuracy:.1%} ({low:.1%} to {high:.1%})"
        return " ".join([f"{self.system}: {score}.", *self.notes])

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"Result(system={self.system!r}, clips={self.clips}, accuracy={self.accuracy:.3f}, "
            f"macro_accuracy={self.macro_accuracy:.3f}, interval=({low:.3f}, {high:.3f}))"
        )


@dataclass(frozen=True)
class Difference:
    """By how much `better` leads `worse` in their main score, on the clips that both answered.

    `scores` are theirs on those `clips`. It `is_partial` if one of them covers more.
    """

    better: str
    worse: str
    lead: float
    interval: tuple[float, float]
    exceeds_noise: bool
    clips: int
    scores: tuple[float, float]
    is_partial: bool


class _Scored(Protocol):
    @property
    def interval(self) -> tuple[float, float]: ...
    def headline(self) -> dict[str, Any]: ...
    def to_dict(self) -> dict[str, Any]: ...


R_co = TypeVar("R_co", bound=_Scored, covariant=True)


@dataclass(frozen=True)
class Comparison(Tabular, Generic[R_co]):
    results: tuple[R_co, ...]
    differences: tuple[Difference, ...]

    def records(self) -> list[dict[str, Any]]:
        return [
            result.headline() | dict(zip(("low", "high"), result.interval, strict=True))
            for result in self.results
        ]

    def to_dict(self) -> dict[str, Any]:
        return {
            "results": [result.to_dict() for result in self.results],
            "differences": [asdict(difference) for difference in self.differences],
        }


def score(predictions: ClipPredictions) -> Result:
    truth, predicted, probabilities = (
        predictions.truth,
        predictions.predicted,
        predictions.probabilities,
    )
    counts = metrics.confusion(truth, predicted, len(predictions.labels))
    clips = [predictions.corpus.clips[index] for index in predictions.tested]

    def by_value(values: Sequence[str]) -> dict[str, Accuracies]:
        each = np.array(values)
        return {
            value: metrics.accuracies(truth[each == value], predicted[each == value])
            for value in sorted(set(values) - {""}, key=lambda v: (v.isdecimal() * len(v), v))
        }

    columns = {
        name: [clip.columns.get(name, "") for clip in clips]
        for name in dict.fromkeys(name for clip in clips for name in clip.columns)
    }
    is_scored = predictions.has_probabilities
    return Result(
        system=predictions.system,
        **metrics.accuracies(truth, predicted),
        interval=bootstrap.interval(
            truth, predictions.corpus.groups[predictions.tested], truth == predicted
        ),
        log_loss=metrics.log_loss(truth, probabilities) if is_scored else None,
        calibration_error=metrics.calibration_error(truth, probabilities) if is_scored else None,
        rejections=None
        if predictions.is_rejected is None
        else metrics.rejections(
            truth == predicted, predictions.is_rejected, predictions.false_alarms
        ),
        per_class={
            label: metrics.label_metrics(counts, number)
            for number, label in enumerate(predictions.labels)
            if counts[number].any()
        },
        folds=[{"fold": fold, **scores} for fold, scores in by_value(predictions.folds).items()],
        views={
            name: metrics.accuracies(truth[voted], best_labels(own[voted]))
            for name, own in predictions.voters.items()
            if (voted := own.any(axis=1)).any()
        },
        breakdown={
            name: by_value(values)
            for name, values in columns.items()
            if 1 < len(set(values)) <= min(MOST_BREAKDOWN_VALUES, len(values) - 1)
        },
        labels=predictions.labels,
        confusion=counts.tolist(),
        method=predictions.method,
        grouping=predictions.corpus.grouping.description,
        notes=predictions.notes,
        problems=(*predictions.corpus.problems, *predictions.problems),
        predictions=predictions,
    )


def compare_predictions(entries: Sequence[ClipPredictions]) -> Comparison[Result]:
    """The entries must be of one corpus."""
    pairs = list(combinations(entries, 2))
    differences = (_difference(first, second, len(pairs)) for first, second in pairs)
    return Comparison(tuple(map(score, entries)), tuple(filter(None, differences)))


def _difference(
    first: ClipPredictions, second: ClipPredictions, comparisons: int
) -> Difference | None:
    shared, in_first, in_second = np.intersect1d(first.tested, second.tested, return_indices=True)
    if not len(shared):
        return None
    sides = [(first, in_first), (second, in_second)]
    scores = [
        metrics.accuracies(each.truth[rows], each.predicted[rows])["macro_accuracy"]
        for each, rows in sides
    ]
    if scores[0] < scores[1]:
        sides.reverse()
    better, worse = ((each.truth == each.predicted)[rows] for each, rows in sides)
    truth, groups = first.truth[in_first], first.corpus.groups[shared]
    low, high = bootstrap.difference_interval(truth, groups, better, worse, comparisons)
    (leader, _), (follower, _) = sides
    return Difference(
        leader.system,
        follower.system,
        lead=abs(scores[0] - scores[1]),
        interval=(low, high),
        exceeds_noise=low > 0,
        clips=len(shared),
        scores=(max(scores), min(scores)),
        is_partial=len(shared) < max(len(first.tested), len(second.tested)),
    )
