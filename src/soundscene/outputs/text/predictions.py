"""One prediction for each file, in every format."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, TextIO

from soundscene.choices import PredictionFormat
from soundscene.data.tagging import NONE, joined
from soundscene.errors import UsageError
from soundscene.files import safe_name
from soundscene.model.prediction import Prediction
from soundscene.outputs.text.formats import Number, shown_confidence, write_aligned, write_delimited
from soundscene.overwriting import Output

if TYPE_CHECKING:
    from soundscene.evaluation.predictions import ClipPredictions
    from soundscene.evaluation.tags.predictions import TagPredictions

BY_SUFFIX: dict[str, PredictionFormat] = {
    ".csv": "csv",
    ".jsonl": "jsonl",
    ".txt": "dcase2017",
    ".tsv": "dcase2020",
}
NamedPrediction = tuple[str, Prediction]


def check_format(file_format: PredictionFormat, *, has_tags: bool) -> None:
    if has_tags and file_format.startswith("dcase"):
        raise UsageError(f"{file_format} holds one scene for each file. For tags, write a .csv.")


def write_predictions(
    stream: TextIO,
    file_format: PredictionFormat,
    labels: Sequence[str],
    rows: Iterable[NamedPrediction],
    *,
    has_tags: bool = False,
) -> None:
    def shares(prediction: Prediction) -> list[str]:
        return [Number.of(prediction.probabilities[label], ".7g") for label in labels]

    if file_format == "jsonl":
        stream.writelines(json.dumps({"file": file, **p.as_record()}) + "\n" for file, p in rows)
    elif has_tags and file_format == "table":
        write_aligned(stream, ["file", "tags"], ([file, _shown_tags(p)] for file, p in rows))
    elif has_tags:
        cells: Iterable[list[str]] = ([file, joined(p.tags or ()), *shares(p)] for file, p in rows)
        write_delimited(stream, chain([["file", "tags", *(f"p_{tag}" for tag in labels)]], cells))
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


def _shown_tags(prediction: Prediction) -> str:
    shares = {tag: prediction.probabilities[tag] for tag in prediction.tags or ()}
    ranked = sorted(shares, key=lambda tag: -shares[tag])
    return ", ".join(f"{tag} {shares[tag]:.0%}" for tag in ranked) or NONE


def _dataset_name(file: str) -> str:
    """The challenge names its files from the dataset's folder, as in `audio/1.wav`."""
    parts = PurePath(file).parts
    starts = [index for index, part in enumerate(parts[:-1]) if part == "audio"]
    return "/".join(parts[starts[-1] :]) if starts else PurePath(file).as_posix()


def prediction_rows(
    predictions: "ClipPredictions | TagPredictions", fold: str | None = None
) -> Iterator[NamedPrediction]:
    """Each tested clip once, in the order of the data."""
    rows = {
        clip: row
        for row, clip in enumerate(predictions.tested)
        if fold in (None, predictions.folds[row])
    }
    for clip, row in sorted(rows.items()):
        yield predictions.corpus.clips[clip].key, predictions.answer(row)


def path_for_each(path: Path, systems: Sequence[str]) -> list[Path]:
    """With several systems, each file's name ends in its system's."""
    if len(systems) == 1:
        return [path]
    return [path.with_stem(f"{path.stem}-{safe_name(system)}") for system in systems]


def save_predictions_of(
    output: Output, file_format: PredictionFormat, predictions: "ClipPredictions | TagPredictions"
) -> None:
    with output.replacing_text() as stream:
        rows, has_tags = prediction_rows(predictions), predictions.corpus.dataset.has_tags
        write_predictions(stream, file_format, predictions.labels, rows, has_tags=has_tags)
