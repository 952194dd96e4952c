"""Tell from a recording where it was made, and what can be heard there."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from soundscene.errors import SoundsceneError
from soundscene.version import __version__

if TYPE_CHECKING:
    from soundscene import features
    from soundscene.api import check, compare, evaluate, train
    from soundscene.audio.decode import read_audio
    from soundscene.estimator import SceneClassifier
    from soundscene.evaluation.result import Result
    from soundscene.evaluation.tags.result import TagResult
    from soundscene.loading import load
    from soundscene.model.classifier import Model
    from soundscene.model.prediction import Prediction
    from soundscene.model.timeline import Segment, Timeline
    from soundscene.project import Project
    from soundscene.project.surveying import summary
    from soundscene.survey.sampling import sample

__all__ = [
    "Model",
    "Prediction",
    "Project",
    "Result",
    "SceneClassifier",
    "Segment",
    "SoundsceneError",
    "TagResult",
    "Timeline",
    "__version__",
    "check",
    "compare",
    "evaluate",
    "features",
    "load",
    "read_audio",
    "sample",
    "summary",
    "train",
]

# Imported on first use, so that classifying does not wait for the libraries that train.
_HOMES = {
    "Model": "model.classifier",
    "Prediction": "model.prediction",
    "SceneClassifier": "estimator",
    "Segment": "model.timeline",
    "Timeline": "model.timeline",
    "Result": "evaluation.result",
    "TagResult": "evaluation.tags.result",
    "Project": "project",
    "summary": "project.surveying",
    "check": "api",
    "compare": "api",
    "evaluate": "api",
    "load": "loading",
    "read_audio": "audio.decode",
    "sample": "survey.sampling",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name == "features":
        return import_module("soundscene.features")
    if name in _HOMES:
        return getattr(import_module(f"soundscene.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'soundscene' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
