"""Scores of predictions. Labels are numbers here."""

from typing import TypedDict

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.model.decision import best_labels

CALIBRATION_BINS = 10


class LabelMetrics(TypedDict):
    precision: float
    recall: float
    f1: float
    clips: int


class Accuracies(TypedDict):
    clips: int
    accuracy: float
    macro_accuracy: float


class Rejections(TypedDict):
    """What the user gets once (unknown) is an answer. `accuracy` is among the clips that keep a
    label, and `right` and `rejected` are shares of all. `false_alarms` is the share of the
    counter-examples that get a label.
    """

    accuracy: float | None
    right: float
    rejected: float
    counter_examples: int
    false_alarms: float | None


def rejections(is_right: Flags, is_rejected: Flags, false_alarms: Flags) -> Rejections:
    return {
        "accuracy": None if is_rejected.all() else float(is_right[~is_rejected].mean()),
        "right": float(np.mean(is_right & ~is_rejected)),
        "rejected": float(is_rejected.mean()),
        "counter_examples": len(false_alarms),
        "false_alarms": float(false_alarms.mean()) if len(false_alarms) else None,
    }


def confusion(truth: Ints, predicted: Ints, labels: int) -> Ints:
    """Counts, with a row for each true label."""
    return np.bincount(truth * labels + predicted, minlength=labels**2).reshape(labels, labels)


def accuracies(truth: Ints, predicted: Ints) -> Accuracies:
    is_right, support = truth == predicted, np.bincount(truth)
    recalls = np.bincount(truth, is_right)[support > 0] / support[support > 0]
    return {
        "clips": len(truth),
        "accuracy": float(is_right.mean()),
        "macro_accuracy": float(recalls.mean()),
    }


def label_metrics(counts: Ints, label: int) -> LabelMetrics:
    right, support, claimed = map(
        int, (counts[label, label], counts[label].sum(), counts[:, label].sum())
    )
    return {
        "precision": right / max(claimed, 1),
        "recall": right / max(support, 1),
        "f1": 2 * right / max(support + claimed, 1),
        "clips": support,
    }


def log_loss(truth: Ints, probabilities: Floats) -> float:
    given = probabilities[np.arange(len(truth)), truth]
    return float(-np.log(np.maximum(given, np.finfo(float).eps)).mean())


def reliability(truth: Ints, probabilities: Floats) -> tuple[Floats, Floats, Ints]:
    """For each bin of confidence that is not empty: its mean confidence, accuracy and size."""
    confidence, is_right = probabilities.max(axis=1), best_labels(probabilities) == truth
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    _, bins, sizes = np.unique(bins, return_inverse=True, return_counts=True)
    return np.bincount(bins, confidence) / sizes, np.bincount(bins, is_right) / sizes, sizes


def calibration_error(truth: Ints, probabilities: Floats) -> float:
    confidence, accuracy, sizes = reliability(truth, probabilities)
    return float(np.average(np.abs(confidence - accuracy), weights=sizes))
