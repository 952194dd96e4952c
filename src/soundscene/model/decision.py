"""The one place where a scene model's scores become an answer: a label, (unknown) or (silence)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.model.prediction import Prediction
from soundscene.model.window_scores import WindowScores

# However sure one window is, its say against its neighbours is capped.
LEAST_PROBABILITY = 0.05
MOST_NOVELTY_SAY = 2.0
SURE_PROBABILITY = 0.8
SURE_SAY, LEAST_SURE_PROBABILITY = 0.5, 0.001
IMPOSSIBLE = -1e4


def best_labels(probabilities: Floats) -> Ints:
    """`[rows]`: the label that each row would get if nothing were rejected."""
    best: Ints = probabilities.argmax(axis=-1)
    return best


@dataclass(frozen=True)
class SceneDecision:
    """(unknown) is a novelty above `unknown_threshold`, or a label under its `least` confidence."""

    labels: tuple[str, ...]
    unknown_threshold: float | None = None
    has_novelty: bool = False
    least: Mapping[str, float] = field(default_factory=dict)
    unknown_under_seconds: float = 0.0

    @property
    def answers(self) -> tuple[str, ...]:
        return (*self.labels, UNKNOWN, SILENCE)

    def for_length(self, seconds: float) -> "SceneDecision":
        """A recording that is too brief to judge is (unknown), whatever its novelty."""
        is_too_brief = self.unknown_threshold is not None and seconds < self.unknown_under_seconds
        return replace(self, unknown_threshold=-math.inf) if is_too_brief else self

    def predict(
        self, probabilities: Floats, novelty: float = 0.0, *, is_silent: bool = False
    ) -> Prediction:
        """From the scores of one clip or window."""
        best = int(best_labels(probabilities))
        is_novel = self.unknown_threshold is not None and novelty > self.unknown_threshold
        is_unknown = is_novel or self.is_too_unsure(best, probabilities[best])
        return Prediction(
            label=SILENCE if is_silent else UNKNOWN if is_unknown else self.labels[best],
            confidence=float(probabilities[best]),
            probabilities=dict(zip(self.labels, probabilities.tolist(), strict=True)),
            novelty=float(novelty) if self.has_novelty else None,
        )

    def is_too_unsure(self, answer: int, confidence: float) -> bool:
        return bool(confidence < self.least.get(self.answers[answer], 0))

    def predict_whole(self, windows: WindowScores) -> Prediction:
        """From the mean of a clip's windows. Silent ones count only if there are no others."""
        is_silent = bool(windows.silent.all())
        counts = windows.silent == is_silent
        probabilities = windows.probabilities[counts].mean(axis=0, dtype=float)
        return self.predict(probabilities, windows.novelty[counts].mean(), is_silent=is_silent)

    def doubts(self, probabilities: Floats) -> Floats:
        """`[rows]`, from 0 to 1: how near the runner-up comes to the best label."""
        second, first = np.sort(probabilities, axis=1)[:, -2:].T
        doubts: Floats = 1 - (first - second)
        return doubts

    def evidence(self, windows: WindowScores) -> Floats:
        """`[windows, answers]`, in nats, for smoothing to weigh against its penalty."""
        labels = np.log(windows.probabilities + LEAST_PROBABILITY)
        unknown = np.full(len(labels), IMPOSSIBLE)
        if self.unknown_threshold is not None:
            excess = windows.novelty - self.unknown_threshold
            unknown = labels.max(axis=1) + np.clip(excess, -MOST_NOVELTY_SAY, MOST_NOVELTY_SAY)
        sound = np.where(windows.silent[:, None], IMPOSSIBLE, np.column_stack([labels, unknown]))
        return np.column_stack([sound, np.where(windows.silent, 0, IMPOSSIBLE)])

    def sure_labels(self, windows: WindowScores, reach: int) -> Flags:
        """`[windows, answers]`: where one window alone is reason enough for a segment.

        A window with a brief scene holds some of its neighbour too. So it may be somewhat novel,
        if most of the `reach` windows on each side are not.
        """
        is_known = ~windows.silent
        if self.unknown_threshold is not None:
            excess = windows.novelty - self.unknown_threshold
            votes = np.convolve(np.sign(excess), np.ones(2 * reach + 1))[reach:-reach]
            is_known &= excess <= np.where(votes < 0, MOST_NOVELTY_SAY, 0)
        is_sure = (windows.probabilities >= SURE_PROBABILITY) & is_known[:, None]
        return np.pad(is_sure, ((0, 0), (0, len(self.answers) - len(self.labels))))

    def sure_evidence(self, windows: WindowScores) -> Floats:
        """`[windows, answers]`: a sure window's further say against the answers that it rules out.

        A scene that is merely mistaken for another stays the runner-up, and so is not cut in two.
        """
        others = (0, len(self.answers) - len(self.labels))
        logs = np.log(np.pad(windows.probabilities, ((0, 0), others)) + LEAST_SURE_PROBABILITY)
        behind: Floats = SURE_SAY * (logs - logs.max(axis=1, keepdims=True))
        return behind

    def confidence(self, answer: int, probabilities: Floats) -> float:
        """Of an answer that was given for `[windows, labels]` together."""
        mean = probabilities.mean(axis=0)
        return float(mean[answer] if answer < len(self.labels) else mean.max())
