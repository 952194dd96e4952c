"""A spectrogram over a band of scenes, for each recording."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import islice
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from soundscene.audio.decode import open_decoder
from soundscene.features.overview import Overview, overview
from soundscene.model.timeline import Segment
from soundscene.outputs.plots.figures import add_legend, caption, drawing
from soundscene.outputs.plots.palette import colours
from soundscene.outputs.text.timelines import Timelines, clock_time
from soundscene.overwriting import Output
from soundscene.progress import log, track

MOST_RECORDINGS = 12
# With more segments than this, each would be a sliver, so the band shows shares of time slices.
MOST_DRAWN_SEGMENTS, SLICES = 200, 144
_TICK_SECONDS = (0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800)


def draw_spectrogram(axes: Axes, picture: Overview) -> None:
    extent = (0, picture.seconds, 0, len(picture.hertz))
    axes.imshow(
        picture.image, "magma", vmin=0, vmax=1, origin="lower", aspect="auto", extent=extent
    )
    marks = [hertz for hertz in (250, 1000, 2000, 4000, 8000) if hertz < picture.hertz[-1]]
    axes.set_yticks(np.searchsorted(picture.hertz, marks), [f"{each / 1000:g}" for each in marks])
    axes.set_ylabel("kHz")


def plot_timelines(output: Output, every: Timelines, labels: Sequence[str]) -> None:
    timelines = list(islice(every, MOST_RECORDINGS + 1))
    if len(timelines) > MOST_RECORDINGS:
        log.warning("The plot shows the first %d recordings. See summary --plot.", MOST_RECORDINGS)
        timelines.pop()
    heard = {segment.label for _, segments in timelines for segment in segments}
    shown = {label: colour for label, colour in colours(labels).items() if label in heard}
    with drawing(12, 3.3 * len(timelines) + 0.25 * (len(shown) // 7 + 1), output) as figure:
        panels = figure.subplots(2 * len(timelines), height_ratios=[3, 1] * len(timelines))
        for index, (file, segments) in enumerate(track(timelines, "Plotting", len(timelines))):
            above, band = panels[2 * index : 2 * index + 2]
            with open_decoder(Path(file)) as decoder:
                draw_spectrogram(above, overview(decoder))
            above.set(title=caption(Path(file).name, 90), xticks=[])
            _draw_band(band, segments, shown)
            _mark_times(band, segments)
        add_legend(figure, shown)


def _draw_band(axes: Axes, segments: Sequence[Segment], palette: dict[str, str]) -> None:
    bounds = np.array([0, *(segment.end for segment in segments)])
    is_crowded = len(segments) > MOST_DRAWN_SEGMENTS
    edges = np.linspace(0, bounds[-1], SLICES + 1) if is_crowded else bounds
    floor = np.zeros(len(edges) - 1)
    for label, colour in palette.items():
        so_far = np.cumsum([0, *((s.end - s.start) * (s.label == label) for s in segments)])
        top = floor + np.diff(np.interp(edges, bounds, so_far)) / np.diff(edges)
        axes.stairs(top, edges, baseline=floor, fill=True, color=colour, linewidth=0)
        floor = top
    axes.set(
        xlim=(0, bounds[-1]), ylim=(0, 1), yticks=[], ylabel="share" if is_crowded else "scene"
    )


def _mark_times(axes: Axes, segments: Sequence[Segment]) -> None:
    seconds, began = segments[-1].end, segments[0].start_time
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
