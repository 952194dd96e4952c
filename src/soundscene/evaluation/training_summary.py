"""What training can tell of a new model, from the groups that it held out."""

from typing import Any

import numpy as np

from soundscene.data.corpus.corpus import Corpus
from soundscene.evaluation import bootstrap, metrics
from soundscene.model.decision import best_labels
from soundscene.training.calibration import HeldOutScores

ENOUGH_GROUPS = 5
WEAK_RECALL = 0.7
NOTABLE_CONFUSION = 0.1
MOST_CONFUSIONS = 5


def training_summary(corpus: Corpus, held_out: HeldOutScores) -> dict[str, Any]:
    """The part of a model's metadata that says how good it is likely to be."""
    labels = corpus.labels
    groups = corpus.groups_per_label
    recalls: dict[int, float] = {}
    summary: dict[str, Any] = {"grouping": corpus.grouping.description, "held_out": None}
    if held_out.is_enough:
        truth, predicted = held_out.truth, best_labels(held_out.probabilities())
        counts = metrics.confusion(truth, predicted, len(labels))
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        recalls = {int(label): float(shares[label, label]) for label in np.unique(truth)}
        np.fill_diagonal(shares, 0)
        worst = np.argsort(-shares, axis=None, kind="stable")[:MOST_CONFUSIONS]
        summary["held_out"] = {
            **metrics.accuracies(truth, predicted),
            "interval": bootstrap.interval(
                truth, corpus.groups[held_out.clips], truth == predicted
            ),
            "is_tuned": any(each.is_tuned for each in held_out.held_out_fits),
            "untested": [label for number, label in enumerate(labels) if number not in recalls],
            "confusions": [
                {
                    "label": labels[true],
                    "heard_as": labels[said],
                    "share": float(shares[true, said]),
                }
                for true, said in zip(*np.unravel_index(worst, shares.shape), strict=True)
                if shares[true, said] >= NOTABLE_CONFUSION
            ],
        }
    summary["needs_examples"] = [
        {"label": label, "groups": int(groups[number]), "recall": recalls.get(number)}
        for number, label in enumerate(labels)
        if groups[number] < ENOUGH_GROUPS or recalls.get(number, 1) < WEAK_RECALL
    ]
    return summary
