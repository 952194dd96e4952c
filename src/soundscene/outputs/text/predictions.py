"""One prediction for each file, in every format."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, TextIO

from soundscene.choices import PredictionFormat
from soundscene.files import safe_name
from soundscene.model.decision import SceneDecision
from soundscene.model.prediction import Prediction
from soundscene.outputs.text.formats import Number, shown_confidence, write_aligned, write_delimited
from soundscene.overwriting import Output

if TYPE_CHECKING:
    from soundscene.evaluation.predictions import ClipPredictions

BY_SUFFIX: dict[str, PredictionFormat] = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".txt": "dcase2017",
    ".tsv": "dcase2020",
}
NamedPrediction = tuple[str, Prediction]


def write_predictions(
    stream: TextIO,
    file_format: PredictionFormat,
    labels: Sequence[str],
    rows: Iterable[NamedPrediction],
) -> None:
    def shares(prediction: Prediction) -> list[str]:
        return [Number.of(prediction.probabilities[label], ".7g") for label in labels]

    if file_format == "jsonl":
        stream.writelines(json.dumps({"file": file, **p.as_record()}) + "\n" for file, p in rows)
    elif file_format == "table":
        cells = ([file, p.label, shown_confidence(p.label, p.confidence)] for file, p in rows)
        write_aligned(stream, ["file", "label", "confidence"], cells)
    elif file_format == "csv":
        header = ["file", "label", "confidence", *(f"p_{label}" for label in labels), "novelty"]
        cells = (
            [file, p.label, Number.of(p.confidence, ".7g"), *shares(p), Number.of(p.novelty, ".4f")]
            for file, p in rows
        )
        write_delimited(stream, chain([header], cells))
    elif file_format == "dcase2017":
        write_delimited(stream, ([_dataset_name(file), p.most_probable] for file, p in rows), "\t")
    else:
        cells = ([_dataset_name(file), p.most_probable, *shares(p)] for file, p in rows)
        write_delimited(stream, chain([["filename", "scene_label", *labels]], cells), "\t")


def _dataset_name(file: str) -> str:
    """The challenge names its files from the dataset's folder, as in `audio/1.wav`."""
    parts = PurePath(file).parts
    starts = [index for index, part in enumerate(parts[:-1]) if part == "audio"]
    return "/".join(parts[starts[-1] :]) if starts else PurePath(file).as_posix()


def prediction_rows(
    predictions: "ClipPredictions", fold: str | None = None
) -> Iterator[NamedPrediction]:
    """Each tested clip once, in the order of the data."""
    rows = {
        clip: row
        for row, clip in enumerate(predictions.tested)
        if fold in (None, predictions.folds[row])
    }
    for clip, row in sorted(rows.items()):
        yield (
            predictions.corpus.clips[clip].key,
            SceneDecision(predictions.labels).predict(predictions.probabilities[row]),
        )


def path_for_each(path: Path, systems: Sequence[str]) -> list[Path]:
    """With several systems, each file's name ends in its system's."""
    if len(systems) == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{safe_name(system)}") for system in systems]


def save_predictions_of(
    output: Output, file_format: PredictionFormat, predictions: "ClipPredictions"
) -> None:
    with output.replacing_text() as stream:
        write_predictions(stream, file_format, predictions.labels, prediction_rows(predictions))
