"""Fuse files of predictions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from soundscene.arrays import Floats
from soundscene.choices import Rule, Weighting
from soundscene.data.corpus.reading import as_listed
from soundscene.data.readers.layouts import read_dataset
from soundscene.data.readers.predictions import PredictionFile, read_predictions
from soundscene.errors import DataError, UsageError, some_of
from soundscene.evaluation.saved import score_predictions
from soundscene.fusion import fuse, vote_weights
from soundscene.model.decision import SceneDecision
from soundscene.model.prediction import Prediction


def fuse_files(
    paths: Sequence[Path],
    rule: Rule,
    validation: Sequence[Path] = (),
    truth: Path | None = None,
    weighting: Weighting = "f1",
) -> tuple[tuple[str, ...], list[tuple[str, Prediction]]]:
    """The labels, and each file's fused prediction in the order of the first of `paths`."""
    if rule == "weighted" and (truth is None or len(validation) != len(paths)):
        raise UsageError(
            "the weighted vote needs each system's predictions for labelled clips. Give one "
            "--validation FILE for each, in the same order, and their labels as --truth DATA."
        )
    if rule != "weighted" and (validation or truth):
        raise UsageError("--validation and --truth give weights. Add --rule weighted.")
    voters = [read_predictions(path) for path in paths]
    labels = tuple(sorted({label for voter in voters for label in voter.labels}))
    for voter in voters:
        if voter.is_given is not None:
            raise UsageError(
                f'"{voter.source}" has tags, and fuse takes scenes. Train an ensemble.'
            )
        if rule == "geometric" and not voter.has_probabilities:
            raise DataError(f'"{voter.source}" has no probabilities. Use --rule majority.')
        if voter.has_probabilities and (lacking := sorted(set(labels) - set(voter.labels))):
            raise DataError(f'"{voter.source}" has no label {some_of(lacking)}, as the others do.')
    stacked = np.stack([_in_order(voter, voters[0], labels) for voter in voters], axis=1)
    weights = None
    if truth is not None:
        weights = np.stack([_weights(path, truth, labels, weighting) for path in validation])
    fused = fuse(stacked, rule, weights)
    rows = zip(voters[0].files, fused, strict=True)
    return labels, [(file, SceneDecision(labels).predict(row)) for file, row in rows]


def _in_order(voter: PredictionFile, first: PredictionFile, labels: tuple[str, ...]) -> Floats:
    rows, wanted = {file: row for row, file in enumerate(voter.files)}, set(first.files)
    faults = {
        "repeats": [file for file, count in Counter(voter.files).items() if count > 1],
        "is missing": [file for file in first.files if file not in rows],
        "has the extra": [file for file in rows if file not in wanted],
    }
    for fault, files in faults.items():
        if files:
            raise DataError(
                f'"{voter.source}" {fault} {some_of(files)}. Each must list the same clips once.'
            )
    return voter.over(labels)[[rows[file] for file in first.files]]


def _weights(path: Path, truth: Path, labels: tuple[str, ...], weighting: Weighting) -> Floats:
    predictions, dataset = read_predictions(path), read_dataset(truth)
    if dataset.has_tags or predictions.is_given is not None:
        raise UsageError(f'"{path}" or "{truth}" has tags, and fuse takes scenes.')
    scored = score_predictions(predictions, as_listed(dataset))
    known = tuple(dict.fromkeys((*labels, *scored.labels)))
    numbers = np.array([known.index(label) for label in scored.labels])
    weights = vote_weights(numbers[scored.truth], numbers[scored.predicted], len(known), weighting)
    return weights[: len(labels)]
