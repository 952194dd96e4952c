"""What the report shows of scenes. The browser draws it, so any script and length of name works."""

from collections.abc import Iterator, Sequence

import numpy as np

from soundscene.evaluation.metrics import reliability
from soundscene.evaluation.result import Result
from soundscene.outputs.plots.palette import colours
from soundscene.outputs.report.media import player
from soundscene.outputs.report.weakness import weakest
from soundscene.outputs.text.scores import breakdowns
from soundscene.training.fit import Curve

MISTAKES_SHOWN, CONFUSIONS_LISTED = 6, 8
# Of more labels, the matrix shows those with the most mistakes.
MOST_LABELS_IN_A_MATRIX = 100


def scene_content(results: Sequence[Result]) -> dict[str, object]:
    palette = colours([result.system for result in results])
    diagrams = [
        {"system": each.system, "colour": palette[each.system], "dots": list(_dots(each))}
        for each in results
        if each.predictions.has_probabilities
    ]
    return {"sections": [_section(result) for result in results], "reliability": diagrams}


def _dots(result: Result) -> Iterator[dict[str, float]]:
    bins = reliability(result.predictions.truth, result.predictions.probabilities)
    for confidence, accuracy, size in zip(*(each.tolist() for each in bins), strict=True):
        radius = 1 + 4 * (size / result.clips) ** 0.5
        yield {"confidence": confidence, "accuracy": accuracy, "clips": size, "radius": radius}


def _section(result: Result) -> dict[str, object]:
    return {
        "result": result,
        "weak": weakest({label: scores["recall"] for label, scores in result.per_class.items()}),
        "breakdowns": breakdowns(result),
        **_confusion(result),
        "curves": _curves(result.predictions.curves),
        "mistakes": list(_mistakes(result)),
    }


def _confusion(result: Result) -> dict[str, object]:
    counts, names = np.array(result.confusion), result.labels
    wrong = counts - np.diag(np.diag(counts))
    involved = wrong.sum(axis=0) + wrong.sum(axis=1)
    shown = np.sort(np.argsort(-involved, kind="stable")[:MOST_LABELS_IN_A_MATRIX])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    worst = np.argsort(-wrong, axis=None, kind="stable")[:CONFUSIONS_LISTED]
    return {
        "matrix": [
            (names[row], list(zip(counts[row, shown], shares[row, shown], strict=True)))
            for row in shown
        ],
        "confusions": [
            (names[row], names[column], wrong[row, column])
            for row, column in zip(*np.unravel_index(worst, wrong.shape), strict=True)
            if wrong[row, column]
        ],
    }


def _curves(curves: Sequence[Curve]) -> dict[str, object] | None:
    """Each line as the points of an SVG polyline in a square of 100."""
    lines = [(k, own) for c in curves for k in ("training", "validation") if (own := getattr(c, k))]
    if not lines:
        return None
    top, epochs = max(max(own) for _, own in lines) or 1, max(len(own) for _, own in lines)

    def points(losses: Sequence[float]) -> str:
        across = np.linspace(0, 100, epochs)
        return " ".join(
            f"{x:.1f},{100 - 100 * y / top:.1f}" for x, y in zip(across, losses, strict=False)
        )

    return {"top": top, "epochs": epochs, "lines": [(kind, points(own)) for kind, own in lines]}


def _mistakes(result: Result) -> Iterator[dict[str, object]]:
    """The most confident or, with no probabilities, one of each of the most frequent kinds."""
    predictions = result.predictions
    confidence = predictions.probabilities.max(axis=1)
    wrong = np.flatnonzero(predictions.truth != predictions.predicted)
    if predictions.has_probabilities:
        chosen = wrong[np.argsort(-confidence[wrong], kind="stable")]
    else:
        kinds = predictions.truth[wrong] * len(predictions.labels) + predictions.predicted[wrong]
        _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
        chosen = wrong[firsts[np.argsort(-counts, kind="stable")]]
    for row in chosen[:MISTAKES_SHOWN]:
        clip = predictions.corpus.clips[predictions.tested[row]]
        heard_as = predictions.labels[predictions.predicted[row]]
        yield {"clip": clip, "heard_as": heard_as, "confidence": confidence[row], **player(clip)}
