"""From each window's scores to the labelled stretches of a recording, for scenes and for tags."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from soundscene.arrays import Flags, Ints
from soundscene.audio.levels import Levels
from soundscene.choices import SWITCH_PENALTY
from soundscene.data.clips import SILENCE, UNKNOWN
from soundscene.data.tagging import NONE
from soundscene.model.decision import SceneDecision
from soundscene.model.smoothing import Smoothing, absorb_short_runs, best_path, best_switches, runs
from soundscene.model.tag_decision import TagDecision
from soundscene.model.window_scores import WindowScores

# The windows' lengths on each side of a window that are its surroundings.
SURROUNDING_WINDOWS = 2
# Enough for a tag to start and to end, at the usual penalty.
SURE_EVIDENCE = SWITCH_PENALTY
# A change of scene ends one label and starts another. A tag's start or end is half of that.
TAG_PENALTY_SHARE = 0.5
# Hysteresis, in nats: a tag that was found holds on through this much less evidence, as it must
# where another sound masks it.
HOLD = 0.5


class Span(NamedTuple):
    """Its bounds are samples of the recording."""

    start: int
    end: int
    label: str
    confidence: float


@dataclass(frozen=True)
class Steps:
    """Window `i` speaks for the samples from `edges[i]` to `edges[i + 1]`.

    Overlapping windows repeat their evidence, so each counts only for the hop's `share` of one.
    """

    windows: WindowScores
    edges: Ints
    share: float
    levels: Levels


def scene_spans(
    steps: Steps, decision: SceneDecision, smoothing: Smoothing, window_seconds: float
) -> list[Span]:
    """One after the other, from the first sample to the last."""
    windows, levels, names = steps.windows, steps.levels, decision.answers
    seconds = window_seconds if smoothing.min_duration is None else smoothing.min_duration
    least = max(min(seconds * levels.sample_rate, levels.samples), 1)
    path = _scene_path(steps, decision, smoothing, least)
    stretches = runs(path)
    bounds = [0, *(int(steps.edges[last]) for _, last in stretches)]
    _widen_silences(bounds, [names[path[i]] == SILENCE for i, _ in stretches], levels, round(least))
    return [
        Span(start, end, names[path[i]], decision.confidence(path[i], windows.probabilities[i:j]))
        for (i, j), (start, end) in zip(stretches, pairwise(bounds), strict=True)
    ]


def _scene_path(steps: Steps, decision: SceneDecision, smoothing: Smoothing, least: float) -> Ints:
    """The answer for each window."""
    is_sure = decision.sure_labels(steps.windows, round(SURROUNDING_WINDOWS / steps.share))
    evidence = decision.evidence(steps.windows) * steps.share
    further = decision.sure_evidence(steps.windows) * is_sure.any(axis=1, keepdims=True)
    path = best_path(evidence + further, smoothing.switch_penalty)
    is_kept = is_sure[np.arange(len(path)), path] & (smoothing.min_duration is None)
    path = absorb_short_runs(path, evidence, steps.edges, least, is_kept)
    for first, last in runs(path):
        confidence = decision.confidence(path[first], steps.windows.probabilities[first:last])
        if decision.is_too_unsure(path[first], confidence):
            path[first:last] = decision.answers.index(UNKNOWN)
    return path


def _widen_silences(bounds: list[int], is_silence: list[bool], levels: Levels, least: int) -> None:
    """A window is silent only if all of it is, so a silence reaches beyond its windows' centres."""
    for at in range(1, len(is_silence)):
        if is_silence[at]:
            bounds[at] = levels.silence_from(bounds[at], min(bounds[at - 1] + least, bounds[at]))
        elif is_silence[at - 1]:
            bounds[at] = levels.silence_from(bounds[at], max(bounds[at + 1] - least, bounds[at]))


def tag_spans(steps: Steps, decision: TagDecision, smoothing: Smoothing) -> list[Span]:
    """In the order of their starts. Each tag is smoothed by itself, and (none) fills the rest."""
    probabilities, edges, levels = steps.windows.probabilities, steps.edges, steps.levels
    evidence = decision.evidence(steps.windows) * steps.share
    evidence += SURE_EVIDENCE * decision.sure_tags(steps.windows)
    penalty = TAG_PENALTY_SHARE * smoothing.switch_penalty
    is_found = best_switches(evidence, penalty)
    is_on = best_switches(evidence + HOLD * min(penalty, 1) * steps.share, penalty)
    least = max(min((smoothing.min_duration or 0) * levels.sample_rate, levels.samples), 1)
    spans, is_tagged = [], np.zeros(len(is_on), bool)
    for tag in np.flatnonzero(is_found.any(axis=0)):
        for first, last in _runs_on(is_on[:, tag]):
            if is_found[first:last, tag].any() and edges[last] - edges[first] >= least:
                is_tagged[first:last] = True
                mean = float(probabilities[first:last, tag].mean())
                spans.append(Span(int(edges[first]), int(edges[last]), decision.labels[tag], mean))
    for first, last in _runs_on(~is_tagged):
        if edges[last] > edges[first]:
            doubt = float(probabilities[first:last].max(axis=1).mean())
            spans.append(Span(int(edges[first]), int(edges[last]), NONE, 1 - doubt))
    return sorted(spans, key=lambda span: (span.start, span.label))


def _runs_on(is_on: Flags) -> Iterator[tuple[int, int]]:
    return ((first, last) for first, last in runs(is_on.astype(int)) if is_on[first])
