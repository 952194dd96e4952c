"""A lane for each tag, filled to its share of each slice of time."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from soundscene.arrays import Floats
from soundscene.outputs.plots.figures import caption

MOST_LANES = 30
LANE_INCHES = 0.22
# The rest of a lane parts it from the next.
FILLED = 0.84


def most_heard(seconds: Mapping[str, float]) -> list[str]:
    """As many tags as fit, in the order of their names."""
    heard = sorted((tag for tag in seconds if seconds[tag]), key=lambda tag: -seconds[tag])
    return sorted(heard[:MOST_LANES])


def draw_lanes(
    axes: Axes,
    shares: Mapping[str, tuple[Floats, Floats]],
    palette: Mapping[str, str],
    recorded: tuple[Floats, Floats],
) -> None:
    """Each tag has its shares, and their edges. `recorded` is 1 where there is audio."""
    floors = range(len(shares))[::-1]
    for floor, (tag, own) in zip(floors, shares.items(), strict=True):
        for (heights, edges), colour in ((recorded, "#eef0f4"), (own, palette[tag])):
            tops = floor + FILLED * heights
            axes.stairs(tops, edges, baseline=floor, fill=True, color=colour, linewidth=0)
    axes.set_yticks([floor + FILLED / 2 for floor in floors], list(map(caption, shares)))
    axes.set(xlim=(recorded[1][0], recorded[1][-1]), ylim=(0, max(len(shares), 1)))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    if not shares:
        axes.text(0.5, 0.5, "no tag", ha="center", va="center", transform=axes.transAxes)
