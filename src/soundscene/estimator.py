"""Any system as a scikit-learn classifier."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, count
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import column_or_1d

from soundscene.api import train
from soundscene.arrays import Array, Floats
from soundscene.audio.inputs import Audio, in_memory
from soundscene.choices import DEFAULT_SYSTEM
from soundscene.data.clips import Clip, Dataset
from soundscene.data.tagging import Tagging
from soundscene.errors import DataError, UsageError
from soundscene.model.decision import best_labels
from soundscene.model.tag_decision import TagDecision
from soundscene.parallel.threads import map_threads


class _UnfittedError(UsageError, NotFittedError):  # type: ignore[misc]
    """Known both to scikit-learn and to callers that catch `SoundsceneError`."""


class SceneClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` holds paths, or arrays of samples at `input_rate`. Other keywords are settings.

    For tags, `y` has a column for each: 1, 0, or NaN for not checked.
    After `fit`, `model_` is the `Model`, which can be saved.
    """

    def __init__(
        self,
        system: str = DEFAULT_SYSTEM,
        *,
        input_rate: int | None = None,
        seed: int = 0,
        device: str = "auto",
        **settings: Any,
    ) -> None:
        self.system, self.input_rate, self.seed, self.device = system, input_rate, seed, device
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {**super().get_params(deep), **self._settings}

    def set_params(self, **params: Any) -> Self:
        own = super().get_params()
        self._settings = self._settings | {k: v for k, v in params.items() if k not in own}
        super().set_params(**{key: value for key, value in params.items() if key in own})
        return self

    def fit(self, X: Iterable[Audio], y: ArrayLike, groups: ArrayLike | None = None) -> Self:  # noqa: N803
        audio, self.has_tags_ = _items(X), _is_matrix(y)
        self.classes_, answers = _tag_answers(y) if self.has_tags_ else _scene_answers(y)
        takes = [None] * len(audio) if groups is None else list(map(str, _column(groups, "groups")))
        if not len(audio) == len(answers) == len(takes):
            raise DataError("X, y and groups must have one entry for each recording.")
        clips = tuple(map(self._as_clip, count(), audio, answers, takes))
        options = {"seed": self.seed, "device": self.device, **self._settings}
        self.model_ = train(Dataset(Path("X"), clips), self.system, **options)
        return self

    def predict_proba(self, X: Iterable[Audio]) -> Floats:  # noqa: N803
        if not hasattr(self, "model_"):
            raise _UnfittedError("this SceneClassifier has no model yet. Call fit first.")
        model = self.model_.on_one_core
        predictions = map_threads(lambda audio: model.classify(audio, self.input_rate), _items(X))
        return np.array(
            [[p.probabilities.get(str(c), 0) for c in self.classes_] for p in predictions]
        ).reshape(-1, len(self.classes_))

    def predict(self, X: Iterable[Audio]) -> Array:  # noqa: N803
        probabilities, names = self.predict_proba(X), tuple(map(str, self.classes_))
        if not self.has_tags_:
            return self.classes_[best_labels(probabilities)]
        limits = tuple(self.model_.thresholds.get(name, 1) for name in names)
        return TagDecision(names, limits).is_given(probabilities).astype(int)

    def __sklearn_tags__(self) -> Any:
        abilities = super().__sklearn_tags__()
        abilities.classifier_tags.multi_label = True
        return abilities

    def _as_clip(self, index: int, audio: Audio, answer: str | Tagging, group: str | None) -> Clip:
        tagging = answer if isinstance(answer, Tagging) else None
        clip = partial(Clip, label=str(answer), tagging=tagging, group=group)
        if isinstance(audio, str | os.PathLike):
            return clip(path=Path(audio), name=Path(audio).as_posix())
        name = f"X[{index}]"
        return clip(path=Path(name), name=name, samples=in_memory(audio, self.input_rate))


def _is_matrix(y: Any) -> bool:
    try:
        return np.ndim(y) == 2 and np.shape(y)[1] > 1
    except ValueError as error:
        raise DataError("for tags, y must be a matrix, as MultiLabelBinarizer makes.") from error


def _scene_answers(y: ArrayLike) -> tuple[Array, Sequence[str | Tagging]]:
    labels = _column(y, "y")
    return np.unique(labels), list(map(str, labels))


def _tag_answers(y: Any) -> tuple[Array, Sequence[str | Tagging]]:
    """The tags are a data frame's columns, or else numbers."""
    cells = np.asarray(y.toarray() if hasattr(y, "toarray") else y)
    if cells.dtype.kind not in "biuf" or not np.isin(np.nan_to_num(cells), (0, 1)).all():
        raise DataError("y must be one label for each recording, or for tags a row of 1, 0 or NaN.")
    tags = np.asarray(getattr(y, "columns", range(cells.shape[1])))
    names = list(map(str, tags))
    return tags, [
        Tagging(frozenset(compress(names, row == 1)), frozenset(compress(names, np.isnan(row))))
        for row in cells
    ]


def _column(values: ArrayLike, name: str) -> Array:
    try:
        return column_or_1d(values)
    except (TypeError, ValueError) as error:
        raise DataError(f"{name} must be a list with one value for each recording.") from error


def _items(inputs: Any) -> list[Audio]:
    if isinstance(inputs, str | os.PathLike) or not isinstance(inputs, Iterable):
        raise DataError("X must be a list of paths, or of arrays of samples.")
    # A data frame's one column of paths, or of arrays, arrives as rows of one.
    is_column = getattr(inputs, "shape", ())[1:] == (1,)
    return list(np.asarray(inputs)[:, 0] if is_column else inputs)
