"""A spectrogram over a band of scenes or a lane for each tag, for each recording."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from soundscene.arrays import Floats
from soundscene.audio.decode import open_decoder
from soundscene.errors import AudioError
from soundscene.features.overview import Overview, overview
from soundscene.model.classifier import Model
from soundscene.model.timeline import Segment
from soundscene.outputs.plots.figures import add_legend, caption, drawing
from soundscene.outputs.plots.lanes import LANE_INCHES, draw_lanes, most_heard
from soundscene.outputs.plots.palette import colours
from soundscene.outputs.text.timelines import Timelines, clock_time
from soundscene.overwriting import Output
from soundscene.progress import log, track

MOST_RECORDINGS = 12
# With more segments than this, each would be a sliver, so the band shows shares of time slices.
MOST_DRAWN_SEGMENTS, SLICES = 200, 144
LANE_SLICES = 700
_TICK_SECONDS = (0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800)


def _draw_spectrogram(axes: Axes, picture: Overview) -> None:
    extent = (0, picture.seconds, 0, len(picture.hertz))
    axes.imshow(
        picture.image, "magma", vmin=0, vmax=1, origin="lower", aspect="auto", extent=extent
    )
    marks = [hertz for hertz in (250, 1000, 2000, 4000, 8000) if hertz < picture.hertz[-1]]
    axes.set_yticks(np.searchsorted(picture.hertz, marks), [f"{each / 1000:g}" for each in marks])
    axes.set_ylabel("kHz")


def plot_timelines(output: Output, every: Timelines, model: Model) -> None:
    timelines = list(islice(every, MOST_RECORDINGS + 1))
    if len(timelines) > MOST_RECORDINGS:
        log.warning("The plot shows the first %d recordings. See summary --plot.", MOST_RECORDINGS)
        timelines.pop()
    seconds: dict[str, float] = defaultdict(float)
    for segment in (segment for _, segments in timelines for segment in segments):
        seconds[segment.label] += segment.end - segment.start
    heard = most_heard({t: seconds[t] for t in model.labels}) if model.thresholds else seconds
    shown = {label: colour for label, colour in colours(model.labels).items() if label in heard}
    band_inches = LANE_INCHES * max(len(shown), 1) if model.thresholds else 0.65
    height = (2.65 + band_inches) * len(timelines) + 0.25 * (len(shown) // 7 + 1)
    with drawing(12, height, output) as figure:
        ratios = [2, band_inches] * len(timelines)
        panels = figure.subplots(2 * len(timelines), height_ratios=ratios)
        for index, (file, segments) in enumerate(track(timelines, "Plotting", len(timelines))):
            above, band = panels[2 * index : 2 * index + 2]
            # A project is labelled even where its audio is not at hand.
            with suppress(AudioError), open_decoder(Path(file)) as decoder:
                _draw_spectrogram(above, overview(decoder))
            above.set(title=caption(Path(file).name, 90), xticks=[])
            (_draw_tags if model.thresholds else _draw_scenes)(band, segments, shown)
            _mark_times(band, segments)
        if not model.thresholds:
            add_legend(figure, shown)


def _shares(segments: Sequence[Segment], label: str, edges: Floats) -> Floats:
    """The label's share of the time between each two edges."""
    bounds = np.array([(0, 0), *((s.start, s.end) for s in segments if s.label == label)], float)
    so_far = np.cumsum(np.diff(bounds) * [0, 1])
    shares: Floats = np.diff(np.interp(edges, bounds.ravel(), so_far)) / np.diff(edges)
    return shares


def _draw_scenes(axes: Axes, segments: Sequence[Segment], palette: dict[str, str]) -> None:
    bounds = np.array([0, *(segment.end for segment in segments)])
    is_crowded = len(segments) > MOST_DRAWN_SEGMENTS
    edges = np.linspace(0, bounds[-1], SLICES + 1) if is_crowded else bounds
    floor = np.zeros(len(edges) - 1)
    for label, colour in palette.items():
        top = floor + _shares(segments, label, edges)
        axes.stairs(top, edges, baseline=floor, fill=True, color=colour, linewidth=0)
        floor = top
    axes.set(
        xlim=(0, bounds[-1]), ylim=(0, 1), yticks=[], ylabel="share" if is_crowded else "scene"
    )


def _draw_tags(axes: Axes, segments: Sequence[Segment], palette: dict[str, str]) -> None:
    edges = np.linspace(0, max(segment.end for segment in segments), LANE_SLICES + 1)
    # The root keeps a brief event in a long recording visible.
    shares = {tag: (np.sqrt(_shares(segments, tag, edges).clip(0)), edges) for tag in palette}
    draw_lanes(axes, shares, palette, (np.ones(1), edges[[0, -1]]))


def _mark_times(axes: Axes, segments: Sequence[Segment]) -> None:
    seconds, began = max(each.end for each in segments), segments[0].start_time
    usual = (step for step in _TICK_SECONDS if seconds / step <= 12)
    step = next(usual, 21_600 * np.ceil(seconds / 12 / 21_600))
    if began is None or step < 1:
        ticks = np.arange(0, seconds + 1e-9, step)
        axes.set_xticks(ticks, [clock_time(tick).removesuffix(".0") for tick in ticks])
        return
    since_midnight = began - began.replace(hour=0, minute=0, second=0, microsecond=0)
    ticks = np.arange(-since_midnight.total_seconds() % step, seconds + 1e-9, step)
    pattern = "%H:%M:%S" if step < 60 else "%H:%M" if seconds <= 86_400 else "%d %b %H:%M"
    axes.set_xticks(ticks, [f"{began + timedelta(seconds=tick):{pattern}}" for tick in ticks])
    axes.set_xlabel(f"recorder's time, from {began:%Y-%m-%d %H:%M %Z}")
