"""What the report shows of tags."""

from collections.abc import Iterator, Sequence

import numpy as np

from soundscene.arrays import Flags, Floats
from soundscene.evaluation.tags.predictions import TagPredictions
from soundscene.evaluation.tags.result import TagResult
from soundscene.outputs.report.media import player
from soundscene.outputs.report.weakness import weakest

# With more tags, each gets one false alarm and one miss, with no spectrogram: the page stays small.
FEW_TAGS = 15
MOST_TAGS_HEARD = 100
CURVE_POINTS = 100


def tag_content(results: Sequence[TagResult]) -> dict[str, object]:
    return {"sections": [{"result": each, "tags": list(_tags(each))} for each in results]}


def _tags(result: TagResult) -> Iterator[dict[str, object]]:
    predictions, are_few = result.predictions, len(result.labels) <= FEW_TAGS
    by_score = sorted(result.labels, key=lambda tag: result.per_class[tag]["average_precision"])
    weak = weakest({tag: own["average_precision"] for tag, own in result.per_class.items()})
    for tag, scores in result.per_class.items():
        column = predictions.labels.index(tag)
        own, truth = predictions.probabilities[:, column], predictions.truth[:, column]
        is_given, is_checked = predictions.is_given[:, column], ~np.isnan(truth)
        order, count = np.argsort(-own), (1 + are_few) * (tag in by_score[:MOST_TAGS_HEARD])
        worst = {
            "False alarm": order[(is_given & (truth == 0))[order]][:count],
            "Miss": order[(~is_given & (truth == 1))[order]][::-1][:count],
        }
        yield {
            "name": tag,
            "scores": scores,
            "is_weak": tag in weak,
            "curve": _curve(own[is_checked], truth[is_checked] == 1),
            "mistakes": [
                {"kind": kind, "probability": own[row], **_heard(predictions, row, are_few)}
                for kind, rows in worst.items()
                for row in rows
            ],
        }


def _heard(predictions: TagPredictions, row: int, with_picture: bool) -> dict[str, object]:
    clip = predictions.corpus.clips[predictions.tested[row]]
    return {"clip": clip, **player(clip, with_picture=with_picture)}


def _curve(probabilities: Floats, is_there: Flags) -> str:
    """Precision against recall, as the points of an SVG polyline in a square of 100."""
    from sklearn.metrics import precision_recall_curve

    precision, recall, _ = precision_recall_curve(is_there, probabilities, drop_intermediate=True)
    # The last point is a convention: a precision of 1 where nothing is given.
    precision[-1] = precision[-2]
    some = np.linspace(0, len(recall) - 1, min(len(recall), CURVE_POINTS)).astype(int)
    return " ".join(f"{100 * recall[at]:.1f},{100 - 100 * precision[at]:.1f}" for at in some)
