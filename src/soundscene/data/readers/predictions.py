"""Anyone's predictions from a file: this product's CSV, or either form that DCASE uses."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from soundscene.arrays import Flags, Floats
from soundscene.data.clips import SILENCE, UNKNOWN, clean_label
from soundscene.data.readers.manifest import dcase_columns, file_name
from soundscene.data.readers.tag_columns import TAGS, tags_in
from soundscene.data.tables.rows import (
    FILE_NAMES,
    LABEL_NAMES,
    HeaderError,
    Row,
    fold_name,
    read_table,
)
from soundscene.errors import DataError

_COLUMNS = {
    "file": FILE_NAMES,
    "label": ("prediction", "predicted", "predictedlabel", *LABEL_NAMES),
    "confidence": ("confidence",),
    "novelty": ("novelty",),
    TAGS: (TAGS,),
}


@dataclass(frozen=True)
class PredictionFile:
    """Without probabilities in the file, each row has a 1 for its label.

    Only a file of tags has `is_given`, which is `[files, labels]`.
    """

    source: Path
    files: tuple[str, ...]
    origins: tuple[str, ...]
    answers: tuple[str, ...]
    labels: tuple[str, ...]
    probabilities: Floats
    has_probabilities: bool
    is_given: Flags | None = None

    def over(self, labels: tuple[str, ...]) -> Floats:
        """The probabilities, with a column for each of `labels`, which must include its own."""
        widened = np.zeros((len(self.files), len(labels)))
        widened[:, [labels.index(label) for label in self.labels]] = self.probabilities
        return widened


def read_predictions(path: Path) -> PredictionFile:
    try:
        rows = read_table(path, _COLUMNS, ("file", "label"), dcase_columns)
    except HeaderError:
        with suppress(HeaderError):
            return _of_tags(path, read_table(path, _COLUMNS, ("file", TAGS)))
        raise
    answers = [clean_label(row.text("label")) for row in rows]
    columns = _probability_columns(rows, set(answers) - {SILENCE, UNKNOWN})
    if columns:
        labels = tuple(columns.values())
        probabilities = np.array([_probabilities(row, list(columns)) for row in rows])
        # Rounding can make a tie, which the label beside it breaks.
        probabilities += 1e-12 * (np.array(answers)[:, None] == np.array(labels))
    else:
        labels = tuple(sorted(set(answers)))
        probabilities = (np.array(answers)[:, None] == np.array(labels)).astype(float)
    files, origins = tuple(map(file_name, rows)), tuple(row.origin for row in rows)
    return PredictionFile(
        path, files, origins, tuple(answers), labels, probabilities, bool(columns)
    )


def _of_tags(path: Path, rows: list[Row]) -> PredictionFile:
    given = [tags_in(row[TAGS]) for row in rows]
    named = set[str]().union(*given)
    columns = _probability_columns(rows, named)
    labels = tuple(columns.values()) or tuple(sorted(named))
    is_given = np.array([[tag in own for tag in labels] for own in given], bool)
    scores = np.array([[row.number(name) for name in columns] for row in rows])
    return PredictionFile(
        source=path,
        files=tuple(map(file_name, rows)),
        origins=tuple(row.origin for row in rows),
        answers=tuple(row[TAGS] for row in rows),
        labels=labels,
        probabilities=scores if columns else is_given.astype(float),
        has_probabilities=bool(columns),
        is_given=is_given,
    )


def _probability_columns(rows: list[Row], answers: set[str]) -> dict[str, str]:
    """Each column of probabilities, and its label."""
    others = [
        name for name in max(rows, key=lambda row: len(row.cells)).cells if name not in _COLUMNS
    ]
    columns = {name: name[2:] for name in others if name[:2].lower() in ("p_", "p ")}
    if not columns and {fold_name(name) for name in others} & set(map(fold_name, answers)):
        columns = {name: name for name in others}
    # A header in another case still means the label that the rows spell out.
    spelt = {answer.casefold(): answer for answer in answers}
    labels = {name: clean_label(label) for name, label in columns.items()}
    return {
        name: label if label in answers else spelt.get(label.casefold(), label)
        for name, label in labels.items()
    }


def _probabilities(row: Row, columns: list[str]) -> Floats:
    values = np.array([row.number(column) for column in columns])
    if values.min() < 0 or not values.any():
        raise DataError(
            f"{row.origin}: these are not probabilities, as they are negative or all zero. "
            "Apply a softmax, or leave the columns out."
        )
    shares: Floats = values / values.sum()
    return shares
