"""Find each random check in the timelines, and correct the shares of its period with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from soundscene.audio.excerpts import origin_of
from soundscene.data.clips import Clip, Dataset
from soundscene.data.readers.file_index import FileIndex
from soundscene.data.tagging import NONE
from soundscene.errors import DataError, counted, some_of
from soundscene.progress import log
from soundscene.survey.correction import Estimate, corrected
from soundscene.survey.periods import Heard, Period, period_at
from soundscene.survey.summary import Survey, ordered_labels

UNCHECKED = "(unchecked)"
# With fewer, an interval would span most of the scale.
LEAST_CHECKS = 10


@dataclass(frozen=True)
class _Place:
    """An excerpt knows its source's name and recorder, and a table knows a path."""

    file: str
    recorder: str
    start: float
    end: float


@dataclass(frozen=True)
class _Check:
    answers: Sequence[Clip]
    heard: Sequence[tuple[Heard, float]]  # With the share of the check that each one covers.

    def said(self, label: str) -> float:
        return min(sum(share for each, share in self.heard if label in each.labels), 1.0)

    def truth(self, label: str) -> float:
        """1, 0, or NaN for not checked."""
        if label == NONE and self.answers[0].tagging:
            return float(not any(clip.tags.present for clip in self.answers))
        return float(np.fmax.reduce([clip.tags.targets([label])[0] for clip in self.answers]))


def with_checks(survey: Survey, data: Dataset) -> Survey:
    by_period = _placed(survey, _answers_by_place(data, has_tags=survey.tags is not None))
    checks = [check for own in by_period.values() for check in own]
    answered = {label for c in checks for clip in c.answers for label in clip.tags.present}
    if new := sorted(answered - set(survey.labels)):
        log.warning("The timelines never have %s, which the checks do.", some_of(new))
    labels = ordered_labels({*survey.labels, *answered}, has_tags=survey.tags is not None)
    estimates = {
        (site, period): dict(_estimates(survey, site, period, labels, own))
        for (site, period), own in by_period.items()
    }
    recorded = [(s, p) for s, own in survey.periods.items() for p in own if own[p].seconds]
    if few := [
        f"{site} {period}".strip() for site, period in recorded if not estimates.get((site, period))
    ]:
        log.warning(
            "%s of %s have too few checks (under %d), so their shares are the model's alone and "
            "have no interval: %s. Check more, or sum up longer periods, as with --by recorder.",
            *(f"{len(few):,}", counted(len(recorded), "row"), LEAST_CHECKS, some_of(few, 3)),
        )
    counts = {cell: len(own) for cell, own in by_period.items()}
    return replace(survey, labels=labels, estimates=estimates, checks=counts)


def _estimates(
    survey: Survey, site: str, period: Period, labels: Sequence[str], checks: Sequence[_Check]
) -> Iterator[tuple[str, Estimate]]:
    for label in labels:
        said, truth = np.array([(check.said(label), check.truth(label)) for check in checks]).T
        if (is_checked := ~np.isnan(truth)).sum() >= LEAST_CHECKS:
            share = survey.periods[site][period].share(label) or 0
            yield label, corrected(share, said[is_checked], truth[is_checked] == 1)


def _answers_by_place(data: Dataset, *, has_tags: bool) -> dict[_Place, list[Clip]]:
    """Excerpts that were chosen in any other way would bias the correction, and are left out."""
    found = [(place, clip) for clip in data.clips if (place := _place(clip))]
    is_open = [c.label == UNCHECKED or bool(c.label_column and not c.label) for _, c in found]
    if any(is_open):
        log.warning("Passed over %s that have no answer yet.", counted(sum(is_open), "check"))
    answers = defaultdict(list)
    for (place, clip), has_no_answer in zip(found, is_open, strict=True):
        if not has_no_answer:
            answers[place].append(clip)
    if not answers:
        raise DataError(
            f'"{data.source}" has no answered checks. They are excerpts from sample --random in '
            'the folders of their labels, or rows whose purpose is "check".'
        )
    for clips in answers.values():
        if not has_tags and (
            len(labels := {clip.label for clip in clips}) > 1 or ";" in clips[0].label
        ):
            raise DataError(
                f'the check "{clips[0].key}" has the labels {some_of(sorted(labels))}, but the '
                "timelines have one scene at a time. Keep one."
            )
    return answers


def _place(clip: Clip) -> _Place | None:
    if (origin := origin_of(clip.path)) and origin.is_check:
        return _Place(origin.identity.rpartition(" ")[0], origin.recorder, origin.start, origin.end)
    if not clip.is_check:
        return None
    recorder = clip.stored.recording.recorder if clip.stored else ""
    return _Place(str(clip.path), recorder, clip.start, clip.end or np.inf)


def _placed(
    survey: Survey, answers: dict[_Place, list[Clip]]
) -> dict[tuple[str, Period], list[_Check]]:
    by_file: dict[Path, list[tuple[str, Heard]]] = defaultdict(list)
    for site, own in survey.heard.items():
        for each in own:
            by_file[each.stretch.row.recording.path].append((site, each))
    files, by_period, outside = FileIndex(by_file), defaultdict(list), []
    # A recorder that is known by its folder has another name once that is moved.
    by_recorder = len({place.recorder for place in answers}) > 1
    for place, clips in answers.items():
        named = [row for file in files.closest_to(place.file) for row in by_file[file]]
        rows = _rows_of(place, named, must_match=by_recorder)
        covering = [
            (site, each, seconds) for site, each in rows if (seconds := _overlap(each, place)) > 0
        ]
        if not covering:
            outside.append(clips[0].key)
            continue
        total = sum(seconds for *_, seconds in covering)
        site, main, _ = max(covering, key=lambda row: row[2])
        period = period_at(main, max(place.start, main.stretch.start), survey.by, survey.shown_zone)
        by_period[site, period].append(_Check(clips, [(e, s / total) for _, e, s in covering]))
    if not by_period:
        raise DataError(
            f"no check lies in the timelines: {some_of(outside)}. Are they of one archive?"
        )
    if outside:
        count = counted(len(outside), "check")
        log.warning("Passed over %s outside the timelines: %s.", count, some_of(outside))
    return by_period


def _rows_of(
    place: _Place, rows: list[tuple[str, Heard]], *, must_match: bool
) -> list[tuple[str, Heard]]:
    """Recorders that started together give their files the same names."""
    own = [row for row in rows if row[1].stretch.row.recorder.rpartition("/")[2] == place.recorder]
    if own or (must_match and place.recorder):
        rows = own
    if len(recorders := sorted({each.stretch.row.recorder for _, each in rows})) > 1:
        raise DataError(
            f'a check of "{place.file}" could be from {some_of(recorders)}. Sum up one at a time.'
        )
    return rows


def _overlap(heard: Heard, place: _Place) -> float:
    return min(heard.stretch.row.end, place.end) - max(heard.stretch.start, place.start)
