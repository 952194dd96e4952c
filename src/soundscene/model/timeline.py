"""A recording as segments that cover it from 0 to its last sample."""

import math
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import pairwise
from typing import Any

import numpy as np

from soundscene.arrays import Floats, Ints
from soundscene.audio.levels import TICKS_A_SECOND, Meter
from soundscene.audio.recording import Recording
from soundscene.audio.windows import Window
from soundscene.choices import SWITCH_PENALTY
from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.errors import UsageError
from soundscene.model.decision import SceneDecision
from soundscene.model.smoothing import absorb_short_runs, best_path, runs
from soundscene.model.window_scores import WindowScores
from soundscene.tabular import Tabular

# Enough for a change of label and a change back, at the usual penalty.
SURE_EVIDENCE = 2 * SWITCH_PENALTY


@dataclass(frozen=True)
class Smoothing:
    hop: float | None = None
    min_duration: float | None = None
    switch_penalty: float = SWITCH_PENALTY

    def __post_init__(self) -> None:
        for name in ("min_duration", "switch_penalty"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise UsageError(f"the {name.replace('_', ' ')} must be a number from 0 up.")

    def hop_samples(self, window: Window) -> int:
        if self.hop is None:
            return window.samples // 2
        if not 1 / TICKS_A_SECOND <= self.hop <= window.seconds:
            raise UsageError(
                f"the hop must be from {1 / TICKS_A_SECOND} s to the model's window, "
                f"{window.seconds:g} s, not {self.hop:g}."
            )
        return round(self.hop * window.sample_rate)


@dataclass(frozen=True)
class Segment:
    """Times are seconds. `confidence` is the label's mean probability over the segment."""

    start: float
    end: float
    label: str
    confidence: float
    level_dbfs: float
    start_time: datetime | None = None
    recorder: str | None = None
    triggered: bool = False


class Timeline(list[Segment], Tabular):
    """A list of segments. `probabilities[i]` is the window centred on `times[i]`, unsmoothed."""

    times: Floats
    probabilities: Floats

    def records(self) -> list[dict[str, Any]]:
        return [asdict(segment) for segment in self]


def to_timeline(
    windows: WindowScores,
    meter: Meter,
    decision: SceneDecision,
    window: Window,
    smoothing: Smoothing,
    recording: Recording | None,
) -> Timeline:
    rate, hop = meter.sample_rate, smoothing.hop_samples(window)
    centres = (windows.starts + window.samples / 2) / window.sample_rate
    # Each window speaks for the time that is nearer to its centre than to any other's.
    ticks = np.round((centres[:-1] + centres[1:]) / 2 * rate / meter.tick).astype(int)
    edges = np.concatenate([[0], np.minimum(ticks * meter.tick, meter.samples), [meter.samples]])

    least = window.seconds if smoothing.min_duration is None else smoothing.min_duration
    least = min(least, meter.samples / rate)
    path = _smoothed(windows, decision, smoothing, hop / window.samples, edges, least * rate)

    names, timeline = decision.answers, Timeline()
    spans = runs(path)
    bounds = [0, *(int(edges[last]) for _, last in spans)]
    is_silence = [names[path[first]] == SILENCE for first, _ in spans]
    _widen_silences(bounds, is_silence, meter, max(round(least * rate), 1))
    for (first, last), (start, end) in zip(spans, pairwise(bounds), strict=True):
        state = path[first]
        timeline.append(
            Segment(
                start=start / rate,
                end=end / rate,
                label=names[state],
                confidence=decision.confidence(state, windows.probabilities[first:last]),
                level_dbfs=meter.level(start, end),
                start_time=recording.time_at(start / rate) if recording else None,
                recorder=recording.recorder if recording else None,
                triggered=recording is not None and recording.clock.is_triggered,
            )
        )
    timeline.times = np.minimum(centres, meter.samples / rate)
    timeline.probabilities = windows.probabilities
    return timeline


def _smoothed(
    windows: WindowScores,
    decision: SceneDecision,
    smoothing: Smoothing,
    hop_share: float,
    edges: Ints,
    least_samples: float,
) -> Ints:
    """The answer for each window."""
    is_sure = decision.sure_labels(windows)
    # Overlapping windows repeat their evidence, so the penalty must not depend on the hop.
    evidence = decision.evidence(windows) * hop_share
    path = best_path(evidence + SURE_EVIDENCE * is_sure, smoothing.switch_penalty)
    is_kept = is_sure[np.arange(len(path)), path] & (smoothing.min_duration is None)
    path = absorb_short_runs(path, evidence, edges, max(least_samples, 1), is_kept)
    for first, last in runs(path):
        confidence = decision.confidence(path[first], windows.probabilities[first:last])
        if decision.is_too_unsure(path[first], confidence):
            path[first:last] = decision.answers.index(UNKNOWN)
    return path


def _widen_silences(bounds: list[int], is_silence: list[bool], meter: Meter, least: int) -> None:
    """A window is silent only if all of it is, so a silence reaches beyond its windows' centres."""
    for at in range(1, len(is_silence)):
        if is_silence[at]:
            bounds[at] = meter.silence_from(bounds[at], min(bounds[at - 1] + least, bounds[at]))
        elif is_silence[at - 1]:
            bounds[at] = meter.silence_from(bounds[at], max(bounds[at + 1] - least, bounds[at]))
