"""The one place where a model's scores become an answer: a label, (unknown) or (silence)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.model.prediction import Prediction
from soundscene.model.window_scores import WindowScores

# However sure one window is, its say against its neighbours is capped.
LEAST_PROBABILITY = 0.05
MOST_NOVELTY_SAY = 2.0
IMPOSSIBLE = -1e4


def best_labels(probabilities: Floats) -> Ints:
    """`[rows]`: the label that each row would get if nothing were rejected."""
    best: Ints = probabilities.argmax(axis=-1)
    return best


@dataclass(frozen=True)
class SceneDecision:
    """A novelty above `unknown_threshold` is (unknown). Without a threshold, none is."""

    labels: tuple[str, ...]
    unknown_threshold: float | None = None
    has_novelty: bool = False

    @property
    def answers(self) -> tuple[str, ...]:
        return (*self.labels, UNKNOWN, SILENCE)

    def predict(
        self, probabilities: Floats, novelty: float = 0.0, *, is_silent: bool = False
    ) -> Prediction:
        """From the scores of one clip or window."""
        best = int(best_labels(probabilities))
        is_unknown = self.unknown_threshold is not None and novelty > self.unknown_threshold
        return Prediction(
            label=SILENCE if is_silent else UNKNOWN if is_unknown else self.labels[best],
            confidence=float(probabilities[best]),
            probabilities=dict(zip(self.labels, probabilities.tolist(), strict=True)),
            novelty=float(novelty) if self.has_novelty else None,
        )

    def predict_whole(self, windows: Iterable[WindowScores]) -> Prediction:
        """From the mean of a clip's windows. Silent ones count only if there are no others."""
        # Row 0 sums the windows with sound, row 1 the silent ones. The last column is novelty.
        totals, counts = np.zeros((2, len(self.labels) + 1)), np.zeros(2)
        for scores in windows:
            kinds = np.stack([~scores.silent, scores.silent])
            totals += kinds @ np.column_stack([scores.probabilities, scores.novelty])
            counts += kinds.sum(axis=1)
        row = 0 if counts[0] else 1
        means = totals[row] / counts[row]
        return self.predict(means[:-1], means[-1], is_silent=row == 1)

    def evidence(self, windows: WindowScores) -> Floats:
        """`[windows, answers]`, in nats, for smoothing to weigh against its penalty."""
        labels = np.log(windows.probabilities + LEAST_PROBABILITY)
        unknown = np.full(len(labels), IMPOSSIBLE)
        if self.unknown_threshold is not None:
            excess = windows.novelty - self.unknown_threshold
            unknown = labels.max(axis=1) + np.clip(excess, -MOST_NOVELTY_SAY, MOST_NOVELTY_SAY)
        sound = np.where(windows.silent[:, None], IMPOSSIBLE, np.column_stack([labels, unknown]))
        return np.column_stack([sound, np.where(windows.silent, 0, IMPOSSIBLE)])

    def confidence(self, answer: int, probabilities: Floats) -> float:
        """Of an answer that was given for `[windows, labels]` together."""
        mean = probabilities.mean(axis=0)
        return float(mean[answer] if answer < len(self.labels) else mean.max())
