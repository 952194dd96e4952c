"""Train and test a system on each split."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from soundscene.data.corpus.protocol import EvaluationProtocol
from soundscene.data.corpus.splits import Split
from soundscene.evaluation.predictions import ClipPredictions
from soundscene.progress import track
from soundscene.training.calibration import HeldOutScores, tempered
from soundscene.training.fit import Fit, Scores, predict
from soundscene.training.preparation import FeatureCache, Prepared
from soundscene.training.system import Run, System


def cross_validate(
    system: System,
    features: FeatureCache,
    protocol: EvaluationProtocol,
    run: Run,
    on_fit: Callable[[Split, Prepared, Fit], None] = lambda split, train, fit: None,
) -> ClipPredictions:
    """Each fold's classifier is the one that `train` would save from that fold's training clips.

    So its window, band, labels and inner groups all come from those clips alone.
    """
    corpus, splits = features.corpus, protocol.splits
    folds, curves = [], []
    for split in splits:
        system.check_test_clips(corpus.subset(split.test))
    for split in track(splits, f"Cross-validating {system.name}", len(splits)):
        training = corpus.subset(split.train)
        prepared = features.for_training_on(training)
        train, test = prepared.examples.sides(split)
        train = train.renumbered(training.truth)
        fit = system.fit(train, prepared.spec, run)
        temperature = HeldOutScores(fit.held_out_fits).temperature() if run.calibrate else 1.0
        scores = predict(tempered(fit.classifier, temperature), test)
        folds.append((split, test, _over_all_labels(scores, training.labels, corpus.labels)))
        curves += [replace(curve, name=f"fold {split.name}, {curve.name}") for curve in fit.curves]
        on_fit(split, replace(prepared, corpus=training, examples=train), fit)

    voters = dict.fromkeys(name for _, _, scores in folds for name in scores.voters)
    return ClipPredictions(
        system=system.name,
        corpus=corpus,
        labels=corpus.labels,
        tested=np.concatenate([test.clips for _, test, _ in folds]),
        folds=tuple(split.name for split, test, _ in folds for _ in test.clips),
        probabilities=np.concatenate([test.by_clip(s.probabilities) for _, test, s in folds]),
        voters={
            name: np.concatenate(
                [test.by_clip(s.voters.get(name, 0 * s.probabilities)) for _, test, s in folds]
            )
            for name in voters
        },
        method=protocol.description,
        curves=curves,
        notes=protocol.notes,
    )


def _over_all_labels(scores: Scores, learnt: Sequence[str], labels: Sequence[str]) -> Scores:
    """A label that a fold did not train on gets a probability of 0."""
    placing = np.array(learnt)[:, None] == np.array(labels)
    voters = {name: probabilities @ placing for name, probabilities in scores.voters.items()}
    return replace(scores, probabilities=scores.probabilities @ placing, voters=voters)
