"""Charts of an evaluation."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter

from soundscene.evaluation.metrics import reliability
from soundscene.evaluation.predictions import ClipPredictions
from soundscene.outputs.plots.figures import caption
from soundscene.training.fit import Curve

MOST_NUMBERED_LABELS = 20
MOST_NAMED_LABELS = 60


def draw_confusion(axes: Axes, counts: Sequence[Sequence[int]], labels: Sequence[str]) -> None:
    table = np.array(counts)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    axes.set(xlabel="predicted", ylabel="true")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, labelsize=9.5 if len(labels) <= MOST_NUMBERED_LABELS else 6)
    if len(labels) <= MOST_NAMED_LABELS:
        names = [caption(label, 20) for label in labels]
        axes.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
        axes.set_yticks(range(len(names)), names)
    if len(labels) <= MOST_NUMBERED_LABELS:
        for row, column in np.argwhere(table):
            colour = "white" if shares[row, column] > 0.55 else "#222"
            axes.text(column, row, table[row, column], ha="center", va="center", c=colour, size=8)


def draw_reliability(axes: Axes, entries: Sequence[ClipPredictions]) -> None:
    axes.plot([0, 1], [0, 1], color="#999", linestyle="--", linewidth=1, label="honest")
    for predictions in entries:
        confidence, accuracy, sizes = reliability(predictions.truth, predictions.probabilities)
        (line,) = axes.plot(
            confidence, accuracy, linewidth=1, label=f" {caption(predictions.system)}"
        )
        axes.scatter(confidence, accuracy, s=8 + 300 * sizes / sizes.sum(), color=line.get_color())
    axes.set(xlabel="confidence", ylabel="share right", xlim=(0, 1.05), ylim=(-0.03, 1.05))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="upper left")


def draw_curves(axes: Axes, curves: Sequence[Curve]) -> None:
    for kind, colour in (("training", "C0"), ("validation", "C1")):
        for index, losses in enumerate(filter(None, (getattr(curve, kind) for curve in curves))):
            epochs = np.arange(1, len(losses) + 1)
            axes.plot(epochs, losses, ".-", c=colour, alpha=0.5, label=None if index else kind)
    axes.set(xlabel="epoch", ylabel="loss", ylim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
