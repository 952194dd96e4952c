"""What the report shows of scenes."""

from collections.abc import Iterator, Sequence

import numpy as np

from soundscene.evaluation.result import Result
from soundscene.outputs.plots import charts
from soundscene.outputs.report.media import chart, player
from soundscene.outputs.text.scores import breakdowns

MISTAKES_SHOWN = 6


def scene_content(results: Sequence[Result]) -> dict[str, object]:
    scored = [result.predictions for result in results if result.predictions.has_probabilities]
    return {
        "sections": [_section(result) for result in results],
        "reliability": scored and chart(5, 4, lambda axes: charts.draw_reliability(axes, scored)),
    }


def _section(result: Result) -> dict[str, object]:
    curves, side = result.predictions.curves, min(3.2 + 0.25 * len(result.labels), 10)
    return {
        "result": result,
        "breakdowns": breakdowns(result),
        "confusion": chart(
            side, side, lambda axes: charts.draw_confusion(axes, result.confusion, result.labels)
        ),
        "curves": curves and chart(5, 3.2, lambda axes: charts.draw_curves(axes, curves)),
        "mistakes": list(_mistakes(result)),
    }


def _mistakes(result: Result) -> Iterator[dict[str, object]]:
    predictions = result.predictions
    confidence = predictions.probabilities.max(axis=1)
    wrong = np.flatnonzero(predictions.truth != predictions.predicted)
    for row in wrong[np.argsort(-confidence[wrong], kind="stable")][:MISTAKES_SHOWN]:
        clip = predictions.corpus.clips[predictions.tested[row]]
        heard_as = predictions.labels[predictions.predicted[row]]
        yield {"clip": clip, "heard_as": heard_as, "confidence": confidence[row], **player(clip)}
