"""Candidates for a sample, from the vectors that an index already has."""

import numpy as np

from soundscene.errors import counted
from soundscene.index.entries import Entry
from soundscene.index.labelling import Head
from soundscene.index.store import Index
from soundscene.model.classifier import Model
from soundscene.progress import log
from soundscene.survey.candidates import Candidate, EmbeddedCandidate, Taken, judged, spread


def entries_at_hand(index: Index) -> list[Entry]:
    entries = [entry for entry in index.in_order if entry.is_at_hand()]
    if missing := len(index.entries) - len(entries):
        log.warning("Passed over %s whose audio is not at hand.", counted(missing, "recording"))
    return entries


def stored_candidates(
    index: Index, model: Model | None, count: int, taken: Taken, generator: np.random.Generator
) -> list[EmbeddedCandidate]:
    """`model`, if there is one, must fit the index."""
    window, by_recording = index.space.window, {e.recording: e for e in entries_at_hand(index)}
    lengths = {recording: entry.seconds for recording, entry in by_recording.items()}
    candidates = spread(lengths, count, window.seconds, taken, generator)
    rows = [_row(by_recording[each.recording], each, index) for each in candidates]
    if not rows:
        return []
    vectors = index.vectors_at(np.array(rows))
    points, sounding = vectors.astype(np.float32), np.flatnonzero(vectors.any(axis=1)).tolist()
    if model is None:
        return [EmbeddedCandidate(candidates[at], points[at]) for at in sounding]
    scores, decision = Head(model)(vectors, np.array(rows)), model.decision()
    return [
        judged(candidates[at], points[at], model, decision.predict_whole(scores[at]))
        for at in sounding
    ]


def _row(entry: Entry, candidate: Candidate, index: Index) -> int:
    hop = index.space.window.seconds / 2
    return entry.first_row + min(round(candidate.start / hop), entry.windows - 1)
