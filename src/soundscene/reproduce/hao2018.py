"""The experiments of Hao et al."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from soundscene.audio.windows import cover
from soundscene.data.readers.public import TUT_2018
from soundscene.evaluation.predictions import ClipPredictions
from soundscene.evaluation.result import score
from soundscene.features.mel_bands import compress, enhance
from soundscene.features.views import mono
from soundscene.fusion import RULES
from soundscene.outputs.plots.figures import caption, drawing
from soundscene.reproduce.study import Study
from soundscene.reproduce.write_up import Cells, Paper, WriteUp
from soundscene.systems.hao2018 import Hao2018

VOTERS = ("left", "right", "mid", "side", "mid2")
# In per cent: Table 3's five views, then Table 4's baseline and fused system.
PRINTED = {
    "airport": (58, 45, 56, 58, 65, 72.9, 55),
    "bus": (76, 61, 69, 73, 74, 62.9, 75),
    "metro": (55, 71, 67, 66, 62, 51.2, 72),
    "metro_station": (75, 73, 71, 71, 56, 55.4, 76),
    "park": (84, 91, 87, 85, 84, 79.1, 90),
    "public_square": (62, 41, 44, 36, 66, 40.4, 49),
    "shopping_mall": (85, 91, 89, 86, 77, 49.6, 92),
    "street_pedestrian": (52, 49, 59, 55, 39, 50.1, 58),
    "street_traffic": (90, 90, 86, 87, 86, 80.5, 89),
    "tram": (70, 63, 77, 68, 65, 55.1, 76),
    "(average)": (71, 68, 71, 69, 67, 59.7, 73.63),
}
PICTURED_CLIP = "metro-helsinki-45-1363-a"


def _by_class(entries: dict[str, ClipPredictions], labels: tuple[str, ...]) -> dict[str, Cells]:
    recalls = {
        name: {label: scores["recall"] for label, scores in score(predictions).per_class.items()}
        for name, predictions in entries.items()
    }
    rows: dict[str, Cells] = {
        label: {name: own.get(label) for name, own in recalls.items()} for label in labels
    }
    return rows | {"(average)": {name: fmean(own.values()) for name, own in recalls.items()}}


def _of_one_voter(predictions: ClipPredictions, name: str) -> ClipPredictions:
    probabilities = predictions.voters.get(name, predictions.probabilities)
    voted = probabilities.any(axis=1)
    return replace(
        predictions,
        tested=predictions.tested[voted],
        folds=tuple(np.array(predictions.folds)[voted]),
        probabilities=probabilities[voted],
        voters={},
    )


def _conduct(study: Study, write_up: WriteUp) -> None:
    labels, fused = study.corpus.labels, study.result(study.system, "hao2018").predictions
    columns = (*VOTERS, "dcase2018", "hao2018")
    paper = {
        label: {column: value / 100 for column, value in zip(columns, values, strict=True)}
        for label, values in PRINTED.items()
    }
    names = [name for name, own in fused.voters.items() if own.any()] or study.voters[:1]
    by_view = {name: _of_one_voter(fused, name) for name in names}
    if "side" in by_view and len(by_view["side"].tested) < len(fused.tested):
        write_up.notes.append(f"Side is scored on the {len(by_view['side'].tested)} stereo clips.")
    write_up.add_table("Table 3: accuracy of each class by view", _by_class(by_view, labels), paper)

    both = {"dcase2018": study.result(study.baseline, "dcase2018").predictions, "hao2018": fused}
    write_up.add_table("Table 4: the fused system and the baseline", _by_class(both, labels), paper)
    by_rule = {
        str(rule): study.result(
            replace(study.system, fusion=rule), f"hao2018 {rule}"
        ).macro_accuracy
        for rule in RULES
    }
    write_up.add_table("The fusion rules", {"macro accuracy": by_rule})
    _draw_figures(study, write_up)
    if study.unlabelled:
        models = [study.model_path(study.system, f"fold{s.name}") for s in study.protocol.splits]
        write_up.submissions["The fused system"] = study.submit("fused", models)


def _draw_figures(study: Study, write_up: WriteUp) -> None:
    assert isinstance(study.system, Hao2018)
    clips, window = study.corpus.clips, study.system.choose_input(study.corpus).window
    clip = next((clip for clip in clips if clip.path.stem == PICTURED_CLIP), clips[0])
    with clip.open() as decoder:
        waveform = mono(next(cover(decoder, window))[1][:1])
    mel, name = study.system.mel(window.sample_rate), caption(clip.key, 60)
    with drawing(7, 3.4, study.folder.output("figure1.png")) as figure:
        axes = figure.subplots()
        axes.psd(waveform[0, 0], NFFT=mel.fft_size, Fs=window.sample_rate, noverlap=mel.hop)
        axes.set(title=name, xlabel="frequency (Hz)", ylabel="power (dB/Hz)")
    write_up.figures["Figure 1: power spectrum"] = "figure1.png"

    before = compress(mel(waveform)[0][0])
    for number, stage, image in ((2, "before", before), (3, "after", enhance(before))):
        with drawing(7, 3.4, study.folder.output(f"figure{number}.png")) as figure:
            axes, extent = figure.subplots(), (0, window.seconds, 0, mel.bands)
            # The one cell at the minimum would otherwise take up most of the colour scale.
            lowest = float(np.quantile(image, 0.001))
            shown = axes.imshow(image.T, origin="lower", aspect="auto", extent=extent, vmin=lowest)
            axes.set(title=name, xlabel="time (s)", ylabel="mel band")
            figure.colorbar(shown)
        write_up.figures[f"Figure {number}: mel {stage} enhancement"] = f"figure{number}.png"


PAPER = Paper(
    title="Hao et al. 2018: acoustic scene classification by Bi-LSTM-CNN-Net multichannel fusion",
    dataset=TUT_2018,
    baseline="dcase2018",
    variants=lambda system: [],
    conduct=_conduct,
)
