"""Train and test a system on each split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from soundscene.arrays import Flags, Floats
from soundscene.data.corpus.protocol import EvaluationProtocol
from soundscene.data.corpus.splits import Split
from soundscene.evaluation.predictions import ClipPredictions
from soundscene.progress import track
from soundscene.training.calibrated import Calibrated, calibrate
from soundscene.training.calibration import HeldOutScores
from soundscene.training.examples import Examples
from soundscene.training.fit import Fit, predict
from soundscene.training.linear.novelty import THRESHOLD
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
        train, test = train.renumbered(training.truth), test.originals()
        fit = system.fit(train, prepared.spec, run)
        calibrated = Calibrated(fit.classifier, HeldOutScores(()))
        if run.calibrate:
            calibrated = calibrate(fit, train, with_novelty=system.unknown)
        folds.append(_test(calibrated, test, training.labels))
        curves += [replace(curve, name=f"fold {split.name}, {curve.name}") for curve in fit.curves]
        on_fit(split, replace(prepared, corpus=training, examples=train), fit)

    voters = dict.fromkeys(name for fold in folds for name in fold.voters)
    return ClipPredictions(
        system=system.name,
        corpus=corpus,
        labels=corpus.labels,
        tested=np.concatenate([split.test for split in splits]),
        folds=tuple(split.name for split in splits for _ in split.test),
        probabilities=np.concatenate([fold.probabilities for fold in folds]),
        is_rejected=np.concatenate([fold.is_rejected for fold in folds]),
        voters={
            name: np.concatenate([f.voters.get(name, 0 * f.probabilities) for f in folds])
            for name in voters
        },
        method=protocol.description,
        curves=curves,
        notes=protocol.notes,
    ).with_counter_examples_apart()


@dataclass(frozen=True)
class _Fold:
    """A row for each of its test clips."""

    probabilities: Floats
    voters: dict[str, Floats]
    is_rejected: Flags


def _test(calibrated: Calibrated, test: Examples, learnt: Sequence[str]) -> _Fold:
    scores = predict(calibrated.classifier, test)
    probabilities, novelty = calibrated.of_scores(scores)
    # A label that the fold did not train on gets a probability of 0.
    placing = np.array(learnt)[:, None] == np.array(test.truth.labels)
    return _Fold(
        test.by_clip(probabilities) @ placing,
        {name: test.by_clip(own) @ placing for name, own in scores.voters.items()},
        test.by_clip(np.zeros(len(test)) if novelty is None else novelty) > THRESHOLD,
    )
