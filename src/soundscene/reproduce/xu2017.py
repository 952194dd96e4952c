"""The experiments of Xu, Chen and Yang."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from soundscene.data.readers.public import TUT_2017
from soundscene.evaluation.metrics import confusion
from soundscene.evaluation.result import Result
from soundscene.outputs.plots.confusion import draw_confusion
from soundscene.outputs.plots.figures import drawing
from soundscene.reproduce.study import Study
from soundscene.reproduce.write_up import Paper, WriteUp
from soundscene.training.neural.system import NeuralSystem

ALPHAS = {0: 0.7678, 0.2: 0.7702, 0.3: 0.7717, 0.5: 0.7779, 0.7: 0.7661, 0.8: 0.7796, 0.9: 0.7943}
SEPARATE = 0.75
VIEW_SETS = {
    "L": (("left",), 0.7783),
    "R": (("right",), 0.7892),
    "M": (("mid",), 0.7943),
    "LR": (("left", "right"), 0.8361),
    "LRM": (("left", "right", "mid"), 0.8431),
}
FOLDS = {"mean": 0.8431, "fold 1": 0.8342, "fold 2": 0.8764, "fold 3": 0.8338, "fold 4": 0.8282}
BASELINE = 0.748


def _table_1_systems(system: NeuralSystem) -> dict[str, NeuralSystem]:
    joint = system.configured({"views": "mid", "training": "joint"})
    systems = {f"α = {alpha}": joint.configured({"alpha": alpha}) for alpha in ALPHAS}
    return systems | {"separate": joint.configured({"training": "separate"})}


def _mean_accuracy(result: Result) -> float:
    return fmean(fold["accuracy"] for fold in result.folds)


def _by_fold(result: Result) -> dict[str, float]:
    each = {f"fold {fold['fold']}": fold["accuracy"] for fold in result.folds}
    return {"mean": _mean_accuracy(result), **each}


def _conduct(study: Study, write_up: WriteUp) -> None:
    whole = study.result(study.system, "xu2017")
    systems = _table_1_systems(study.system)
    scores = {
        name: _mean_accuracy(study.result(system, f"xu2017 {name.replace('α = ', 'alpha ')}"))
        for name, system in systems.items()
    }
    paper = dict(zip(systems, [*ALPHAS.values(), SEPARATE], strict=True))
    write_up.add_table(
        "Table 1: the influence of α, on mid", {"accuracy": scores}, {"accuracy": paper}
    )

    by_views = {
        name: study.result(study.system.configured({"views": views}), f"xu2017 {name}")
        for name, (views, _) in VIEW_SETS.items()
        if set(views) <= set(study.voters)
    }
    if len(by_views) < len(VIEW_SETS):
        write_up.notes.append(f"Only these views were trained: {', '.join(study.voters)}.")
    write_up.add_table(
        "Table 2: views and their fusion",
        {
            "accuracy": {
                k: _mean_accuracy(by_views[k]) if k in by_views else None for k in VIEW_SETS
            }
        },
        {"accuracy": {name: score for name, (_, score) in VIEW_SETS.items()}},
    )

    results = {"xu2017": whole, "dcase2017": study.result(study.baseline, "dcase2017")}
    write_up.add_table(
        "Table 3: accuracy in each fold, with the baseline",
        {name: _by_fold(result) for name, result in results.items()},
        {"xu2017": FOLDS, "dcase2017": {"mean": BASELINE}},
    )
    shown = {str(name): by_views[name] for name in ("L", "R", "LR") if name in by_views}
    _draw_figure_2(study, write_up, shown or {"xu2017": whole})
    if study.unlabelled:
        _submit(study, write_up, whole)


def _draw_figure_2(study: Study, write_up: WriteUp, results: dict[str, Result]) -> None:
    fold = study.protocol.splits[0].name
    with drawing(5.2 * len(results), 5, study.folder.output("figure2.png")) as figure:
        panels = figure.subplots(1, len(results), squeeze=False)[0]
        for axes, (name, result) in zip(panels, results.items(), strict=True):
            predictions = result.predictions
            rows = np.array(predictions.folds) == fold
            counts = confusion(
                predictions.truth[rows], predictions.predicted[rows], len(predictions.labels)
            )
            draw_confusion(axes, counts.tolist(), predictions.labels)
            axes.set_title(name)
    write_up.figures["Figure 2: confusion in the first fold"] = "figure2.png"


def _submit(study: Study, write_up: WriteUp, whole: Result) -> None:
    ranked = sorted(whole.folds, key=lambda fold: -fold["accuracy"])
    models = [study.model_path(study.system, f"fold{fold['fold']}") for fold in ranked]
    write_up.submissions |= {
        "The best fold's model": study.submit("best-fold", models[:1]),
        "The mean of the folds' models": study.submit("mean-of-folds", models),
        "One model from all the data": study.submit("all-data", [study.train_on_everything()]),
    }


PAPER = Paper(
    title="Xu, Chen and Yang 2017: acoustic scene classification using autoencoder",
    dataset=TUT_2017,
    baseline="dcase2017",
    variants=lambda system: [
        each
        for each in _table_1_systems(system).values()
        if replace(system, views=("mid",)) != each
    ],
    conduct=_conduct,
)
