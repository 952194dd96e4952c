"""A survey as a picture: days against hours, and the shares over the day."""

from collections import defaultdict
from datetime import date

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.ticker import PercentFormatter

from soundscene.outputs.plots.figures import add_legend, caption, drawing
from soundscene.outputs.plots.lanes import LANE_INCHES, draw_lanes, most_heard
from soundscene.outputs.plots.palette import colours
from soundscene.overwriting import Output
from soundscene.progress import log
from soundscene.survey.periods import from_hours
from soundscene.survey.summary import Survey
from soundscene.survey.tally import Tally

MOST_RECORDERS = 12
CELL_PIXELS = 40
MOST_NAMED_DAYS, MOST_RULED_DAYS = 16, 45


def plot_survey(output: Output, survey: Survey) -> None:
    timed = [recorder for recorder, hours in survey.hours.items() if hours]
    if len(timed) > MOST_RECORDERS:
        log.warning("The plot shows the first %d recorders.", MOST_RECORDERS)
    total = Tally()
    for hours in survey.hours.values():
        for tally in hours.values():
            total.add(tally)
    palette = {k: colour for k, colour in colours(survey.labels).items() if k in total.by_label}
    if survey.tags is None:
        _plot_scenes(output, survey, timed[:MOST_RECORDERS], palette)
    else:
        tags = most_heard({tag: total.by_label[tag] for tag in survey.tags})
        _plot_tags(output, survey, timed[:MOST_RECORDERS], {tag: palette[tag] for tag in tags})


def _plot_scenes(
    output: Output, survey: Survey, recorders: list[str], palette: dict[str, str]
) -> None:
    with drawing(12, 3.6 * len(recorders) + 0.6, output) as figure:
        panels = figure.subplots(len(recorders), 2, squeeze=False)
        for (left, right), recorder in zip(panels, recorders, strict=True):
            _draw_days(left, survey, recorder, palette)
            _draw_shares(right, survey, recorder, palette)
            left.set_title(f"{_name(survey, recorder)}: each hour")
            right.set_title("All days")
            for axes in (left, right):
                _mark_hours(axes, survey, recorder)
        add_legend(figure, palette | {"no recording": "white"})


def _plot_tags(
    output: Output, survey: Survey, recorders: list[str], palette: dict[str, str]
) -> None:
    height, edges = 1.0 + 1.5 * LANE_INCHES * max(len(palette), 2), np.arange(25.0)
    with drawing(10, height * len(recorders), output) as figure:
        panels = figure.subplots(len(recorders), squeeze=False)
        for (axes,), recorder in zip(panels, recorders, strict=True):
            hours = from_hours(survey.hours[recorder], "hour-of-day").values()
            shares = {t: (np.array([h.share(t) or 0 for h in hours]), edges) for t in palette}
            draw_lanes(axes, shares, palette, (np.sign([hour.seconds for hour in hours]), edges))
            axes.set_title(f"{_name(survey, recorder)}: each tag's share of the recorded time")
            _mark_hours(axes, survey, recorder)


def _name(survey: Survey, recorder: str) -> str:
    is_triggered = any(tally.is_triggered for tally in survey.hours[recorder].values())
    return f"{caption(recorder)}{' (triggered)' * is_triggered}"


def _mark_hours(axes: Axes, survey: Survey, recorder: str) -> None:
    has_zone = any(hour.tzinfo for hour in survey.hours[recorder])
    zone = (has_zone and survey.zone) or "recorder's clock"
    axes.set(xlim=(0, 24), xticks=range(0, 25, 3), xlabel=f"hour of the day ({zone})")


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
    hours, floor = from_hours(survey.hours[recorder], "hour-of-day").values(), np.zeros(24)
    for label, colour in palette.items():
        shares = np.array([tally.share(label) or 0 for tally in hours])
        axes.bar(np.arange(24) + 0.5, shares, 0.92, floor, color=colour)
        floor = floor + shares
    axes.set(ylim=(0, 1), ylabel="share of the recorded time")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
