"""Any system as a scikit-learn classifier."""

import os
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import column_or_1d

from soundscene.api import train
from soundscene.arrays import Array, Floats
from soundscene.choices import DEFAULT_SYSTEM
from soundscene.data.clips import Clip, Dataset
from soundscene.errors import DataError, UsageError
from soundscene.model.classifier import Audio, in_memory
from soundscene.model.decision import best_labels
from soundscene.parallel.threads import map_threads


class _UnfittedError(UsageError, NotFittedError):  # type: ignore[misc]
    """Known both to scikit-learn and to callers that catch `SoundsceneError`."""


class SceneClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """`X` holds paths, or arrays of samples at `input_rate`. Other keywords are settings.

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
        audio, labels = _items(X), _column(y, "y")
        takes = [None] * len(audio) if groups is None else list(map(str, _column(groups, "groups")))
        if not len(audio) == len(labels) == len(takes):
            raise DataError("X, y and groups must have one entry for each recording.")
        clips = tuple(map(self._as_clip, count(), audio, map(str, labels), takes))
        options = {"seed": self.seed, "device": self.device, **self._settings}
        self.model_ = train(Dataset(Path("X"), clips), self.system, **options)
        self.classes_ = np.unique(labels)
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
        best = best_labels(self.predict_proba(X))
        return self.classes_[best]

    def _as_clip(self, index: int, audio: Audio, label: str, group: str | None) -> Clip:
        if isinstance(audio, str | os.PathLike):
            return Clip(path=Path(audio), name=Path(audio).as_posix(), label=label, group=group)
        name, samples = f"X[{index}]", in_memory(audio, self.input_rate)
        return Clip(path=Path(name), name=name, label=label, group=group, samples=samples)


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
