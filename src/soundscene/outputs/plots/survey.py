"""A survey as a picture: days against hours, and the shares over the day."""

from collections import defaultdict
from datetime import date

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import PercentFormatter

from soundscene.outputs.plots.figures import add_legend, caption, drawing
from soundscene.outputs.plots.palette import colours
from soundscene.overwriting import Output
from soundscene.progress import log
from soundscene.survey.summary import Survey, Tally

MOST_RECORDERS = 12
CELL_PIXELS = 40
MOST_NAMED_DAYS, MOST_RULED_DAYS = 16, 45


def plot_survey(output: Output, survey: Survey) -> None:
    recorders = list(survey.hours)[:MOST_RECORDERS]
    if len(recorders) < len(survey.hours):
        log.warning("The plot shows the first %d recorders.", MOST_RECORDERS)
    palette = colours(survey.labels)
    heard = {label for own in survey.hours.values() for t in own.values() for label in t.by_label}
    palette = {label: colour for label, colour in palette.items() if label in heard}
    with drawing(12, 3.6 * len(recorders) + 0.6, output) as figure:
        panels = figure.subplots(len(recorders), 2, squeeze=False)
        for (left, right), recorder in zip(panels, recorders, strict=True):
            _draw_days(left, survey, recorder, palette)
            _draw_shares(right, survey, recorder, palette)
            is_triggered = any(tally.is_triggered for tally in survey.hours[recorder].values())
            left.set_title(f"{caption(recorder)}{' (triggered)' * is_triggered}: each hour")
            right.set_title("All days")
            has_zone = any(hour.tzinfo for hour in survey.hours[recorder])
            zone = (has_zone and survey.zone) or "recorder's clock"
            for axes in (left, right):
                axes.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel=f"hour of the day ({zone})")
        add_legend(figure, palette | {"no recording": "white"})


def _draw_days(axes: Axes, survey: Survey, recorder: str, palette: dict[str, str]) -> None:
    days: dict[date, dict[int, Tally]] = defaultdict(lambda: defaultdict(Tally))
    for hour, tally in survey.hours[recorder].items():
        days[hour.date()][hour.hour].add(tally)
    shades = np.array([to_rgb(colour) for colour in palette.values()])
    image, heights = np.ones((len(days), CELL_PIXELS, 24, 3)), np.linspace(0.99, 0.01, CELL_PIXELS)
    for row, hours in enumerate(days.values()):
        for column, tally in hours.items():
            if tally.seconds:
                tops = np.cumsum([tally.share(label) or 0 for label in palette])
                image[row, :, column] = shades[np.searchsorted(tops, heights)]
    extent = (0, 24, len(days), 0)
    axes.imshow(image.reshape(-1, 24, 3), aspect="auto", extent=extent, interpolation="nearest")
    if len(days) <= MOST_RULED_DAYS:
        axes.hlines(range(1, len(days)), 0, 24, "white", linewidth=min(12 / len(days) + 0.5, 3))
    step = -(-len(days) // MOST_NAMED_DAYS)
    axes.set_yticks(
        np.arange(len(days))[::step] + 0.5, [f"{day:%a %Y-%m-%d}" for day in days][::step]
    )


def _draw_shares(axes: Axes, survey: Survey, recorder: str, palette: dict[str, str]) -> None:
    hours, floor = survey.periods(recorder, "hour-of-day").values(), np.zeros(24)
    for label, colour in palette.items():
        shares = np.array([tally.share(label) or 0 for tally in hours])
        axes.bar(np.arange(24) + 0.5, shares, 0.92, floor, color=colour)
        floor = floor + shares
    axes.set(ylim=(0, 1), ylabel="share of the recorded time")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
