"""A model's running answer for audio that is still coming in."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from soundscene.audio.live import Microphone
from soundscene.audio.sources import Source
from soundscene.model.classifier import Decision, Model
from soundscene.model.prediction import Prediction
from soundscene.model.smoothing import Smoothing


@dataclass(frozen=True)
class Moment:
    """One window. Times are seconds since listening began, dropped audio included."""

    start: float
    end: float
    prediction: Prediction

    def as_record(self) -> dict[str, Any]:
        return {"start": self.start, "end": self.end, **self.prediction.as_record()}


def listen(
    model: Model, source: Source, smoothing: Smoothing, decision: Decision
) -> Iterator[Moment]:
    for scores in model.window_scores(source, smoothing, live=True):
        dropped = source.dropped_seconds if isinstance(source, Microphone) else 0.0
        start = float(scores.starts[0]) / model.sample_rate + dropped
        prediction = decision.predict_whole(scores)
        yield Moment(start, start + model.window.seconds, prediction)
