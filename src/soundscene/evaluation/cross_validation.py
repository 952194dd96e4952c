"""Train and test a system on each split."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from soundscene.data.splits import Protocol, Split
from soundscene.evaluation.outcome import Outcome
from soundscene.progress import track
from soundscene.training.calibration import HeldOut, tempered
from soundscene.training.examples import Examples
from soundscene.training.preparation import Prepared
from soundscene.training.system import Fit, Run, System, predict


def cross_validate(
    system: System,
    prepared: Prepared,
    protocol: Protocol,
    run: Run,
    on_fit: Callable[[Split, Examples, Fit], None] = lambda split, train, fit: None,
) -> Outcome:
    """Each fold's classifier is the one that `train` would save from that fold's training clips."""
    corpus, splits = prepared.examples.corpus, protocol.splits
    folds, curves = [], []
    for split in track(splits, f"Cross-validating {system.name}", len(splits)):
        train, test = prepared.examples.sides(split)
        fit = system.fit(train, prepared.form, run)
        temperature = HeldOut(fit.rehearsals).temperature() if run.calibrate else 1.0
        folds.append((split, test, predict(tempered(fit.classifier, temperature), test)))
        curves += [replace(curve, name=f"fold {split.name}, {curve.name}") for curve in fit.curves]
        on_fit(split, train, fit)

    voters = dict.fromkeys(name for _, _, scores in folds for name in scores.voters)
    return Outcome(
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
        method=f"cross-validation on {protocol.description}",
        curves=curves,
        notes=protocol.notes,
    )
