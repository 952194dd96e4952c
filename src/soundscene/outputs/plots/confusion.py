"""A confusion matrix as a figure, for the papers' experiments."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from soundscene.outputs.plots.figures import caption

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
