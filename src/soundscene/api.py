"""The public calls that train and score."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from soundscene.choices import DEFAULT_SYSTEM, FOLDS
from soundscene.data.clips import Dataset
from soundscene.data.corpus import as_listed, read_corpus, read_usable
from soundscene.data.layouts import read_dataset
from soundscene.data.predictions import read_predictions
from soundscene.data.splits import evaluation_protocol
from soundscene.errors import UsageError
from soundscene.evaluation.checks import Finding, find_faults
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.outcome import Outcome
from soundscene.evaluation.outlook import outlook
from soundscene.evaluation.result import Comparison, Result, compare_outcomes
from soundscene.evaluation.saved import score_model, score_predictions
from soundscene.files import PathLike
from soundscene.model.classifier import Model, load
from soundscene.parallel.cluster import check_cluster
from soundscene.systems import configure
from soundscene.training.calibration import HeldOut
from soundscene.training.export import to_model
from soundscene.training.preparation import prepare, resumable
from soundscene.training.system import Run


def train(
    data: PathLike | Dataset,
    system: str = DEFAULT_SYSTEM,
    *,
    seed: int = 0,
    device: str = "auto",
    group_by: str = "auto",
    scheduler: str | None = None,
    **settings: Any,
) -> Model:
    """Train on all of `data`: a folder with a subfolder for each label, a manifest or a dataset.

    `settings` are the system's. Unreadable files are logged, left out and listed in
    `model.problems`. If training is interrupted, the same call resumes it. With `scheduler`, a
    Dask cluster computes the features.
    """
    run = Run(seed=seed, device=device, scheduler=scheduler)
    (chosen,) = configure([system], settings)
    chosen.check(run)
    if scheduler:
        check_cluster(scheduler)
    corpus = read_usable(read_dataset(data), group_by)
    with resumable(run, "train", corpus.digest, chosen) as run:
        prepared = prepare(chosen, corpus, run)
        fit = chosen.fit(prepared.examples, prepared.form, run)
        held_out = HeldOut(fit.rehearsals)
        summary = outlook(prepared.examples, held_out)
        model = to_model(chosen, prepared, prepared.examples, fit, held_out, run, summary)
    model.problems = corpus.problems
    return model


def evaluate(
    data: PathLike,
    system: str | None = None,
    *,
    model: Model | PathLike | None = None,
    predictions: PathLike | None = None,
    **options: Any,
) -> Result:
    """Score one of: a system by cross-validation, a saved model, or a file of predictions.

    `options` are those of `compare`.
    """
    if sum(each is not None for each in (system, model, predictions)) > 1:
        raise UsageError(
            "evaluate takes a system, a model or predictions. Use compare for several."
        )
    return compare(
        data,
        [] if system is None else [system],
        models=[] if model is None else [model],
        predictions=[] if predictions is None else [predictions],
        **options,
    ).results[0]


def compare(
    data: PathLike,
    systems: Sequence[str] = (),
    *,
    models: Sequence[Model | PathLike] = (),
    predictions: Sequence[PathLike] = (),
    folds: int = FOLDS,
    seed: int = 0,
    device: str = "auto",
    group_by: str = "auto",
    **settings: Any,
) -> Comparison:
    """Score several on the same clips, and say which differences are larger than the noise.

    Systems are cross-validated on the data's own folds, or else on `folds` folds of whole groups.
    """
    if any(isinstance(each, str | os.PathLike) for each in (systems, models, predictions)):
        raise UsageError("compare takes lists of systems, models and predictions.")
    if folds < 2:
        raise UsageError(f"cross-validation needs at least 2 folds, not {folds}.")
    run = Run(seed=seed, device=device)
    names = list(dict.fromkeys(systems)) or ([] if models or predictions else [DEFAULT_SYSTEM])
    chosen = configure(names, settings)
    for system in chosen:
        system.check(run)
    loaded = [each if isinstance(each, Model) else load(each) for each in models]
    listed = [read_predictions(Path(each)) for each in predictions]
    dataset = read_dataset(data)
    if chosen or loaded:
        corpus = read_usable(dataset, group_by, for_training=bool(chosen))
    else:
        corpus = as_listed(dataset, group_by)

    saved = [score_model(model, corpus) for model in loaded]
    saved += [score_predictions(each, corpus) for each in listed]
    trained = []
    if chosen:
        protocol = evaluation_protocol(corpus, seed, folds)
        with resumable(run, "evaluate", corpus.digest, chosen) as run:
            for system in chosen:
                trained.append(cross_validate(system, prepare(system, corpus, run), protocol, run))
    return compare_outcomes(_uniquely_named([*trained, *saved]))


def _uniquely_named(outcomes: list[Outcome]) -> list[Outcome]:
    names = [outcome.system for outcome in outcomes]
    return [
        replace(outcome, system=f"{name} ({names[: index + 1].count(name)})")
        if names.count(name) > 1
        else outcome
        for index, (name, outcome) in enumerate(zip(names, outcomes, strict=True))
    ]


def check(data: PathLike, *, group_by: str = "auto", seed: int = 0) -> list[Finding]:
    """Look for faults in `data` that would spoil a model or its score."""
    return find_faults(read_corpus(read_dataset(data), group_by), seed)
