"""Test what already exists: a model file, or a file of predictions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

import numpy as np

from soundscene.data.clips import Clip
from soundscene.data.corpus import ClipsFailedError, Corpus
from soundscene.data.predictions import Predictions
from soundscene.errors import DataError, counted, some_of
from soundscene.evaluation.outcome import Outcome
from soundscene.model.classifier import Model
from soundscene.parallel.failures import Failure, attempt
from soundscene.parallel.threads import map_threads
from soundscene.progress import log, track


def score_model(model: Model, corpus: Corpus) -> Outcome:
    if not set(corpus.labels) & set(model.labels):
        raise DataError(
            f'"{model.name}" knows {some_of(model.labels)}, but the data has '
            f"{some_of(corpus.labels)}. Name the labels as in training."
        )
    notes, hashes = [], set(model.metadata.clip_hashes)
    is_tested = np.array([bool(c.folds) or c.trains_in is None for c in corpus.clips])
    was_heard = np.array([facts.digest in hashes for facts in corpus.facts])
    is_copy = np.isin(corpus.copies, corpus.copies[was_heard]) & is_tested
    tested = np.flatnonzero(is_tested & ~is_copy)
    if not len(tested):
        raise DataError(
            f'"{model.name}" was trained on every one of these clips, so its score on them would '
            "mean nothing. Test it on other recordings, or leave out --model to cross-validate."
        )
    if is_copy.any():
        notes.append(f"Left out {counted(is_copy.sum(), 'clip')} that the model was trained on.")
    if related := np.isin(corpus.groups[tested], corpus.groups[was_heard]).sum():
        notes.append(
            f"The model was trained on the same group as {counted(related, 'tested clip')}, "
            "which flatters the score."
        )
    if strangers := tuple(sorted(set(corpus.labels) - set(model.labels))):
        notes.append(f"The model does not know {some_of(strangers)}; those clips count as wrong.")

    single = model.on_one_core

    def classify(clip: Clip) -> list[float]:
        with clip.open() as decoder:
            return list(single.classify_source(decoder).probabilities.values())

    clips = [corpus.clips[index] for index in tested]
    attempts = map_threads(lambda clip: attempt(clip.name, lambda: classify(clip)), clips)
    rows = dict(
        zip(tested.tolist(), track(attempts, f"Testing {model.name}", len(clips)), strict=True)
    )
    if reasons := {index: row.reason for index, row in rows.items() if isinstance(row, Failure)}:
        raise ClipsFailedError(reasons)
    probabilities = np.array(list(rows.values()))
    return Outcome(
        system=model.name,
        corpus=corpus,
        labels=model.labels + strangers,
        tested=tested,
        folds=tuple(corpus.clips[index].fold for index in tested),
        probabilities=np.pad(probabilities, ((0, 0), (0, len(strangers)))),
        method=f"a saved {model.system} model",
        notes=tuple(notes),
    )


def score_predictions(predictions: Predictions, corpus: Corpus) -> Outcome:
    name = predictions.source.name
    rows: dict[int, int] = {}
    extra, repeated = [], []
    for row, clip in enumerate(_match(predictions.files, corpus.clips)):
        if clip is None:
            extra.append(predictions.files[row])
        elif (first := rows.setdefault(clip, row)) != row:
            repeated.append(predictions.files[row])
            if not np.allclose(*predictions.probabilities[[first, row]]):
                raise DataError(
                    f'{predictions.origins[row]}: "{predictions.files[row]}" is repeated with '
                    f"another answer than in {predictions.origins[first]}. Delete one of them."
                )
    if not rows:
        raise DataError(
            f'"{name}" names files such as "{predictions.files[0]}", and the data such as '
            f'"{corpus.clips[0].key}". None match; check that they belong together.'
        )
    # Predictions for some of the folds are complete if they cover those folds.
    folds = {corpus.clips[clip].fold for clip in rows if len(corpus.clips[clip].folds) < 2}
    set_aside = {clip.key for clip, _ in corpus.unreadable}
    missing = [c.key for i, c in enumerate(corpus.clips) if c.fold in folds and i not in rows]
    faults = {
        "is missing the rows of": missing,
        "has extra rows, not in the data, for": [file for file in extra if file not in set_aside],
        "has repeated rows for": repeated,
    }
    labels = tuple(sorted({*corpus.labels, *predictions.labels}))
    strangers = sorted(set(predictions.labels) - set(corpus.labels))
    problems = tuple(
        f'"{name}" {fault} {counted(len(files), "file")}: {some_of(files)}. The rest was scored.'
        for fault, files in faults.items()
        if files
    )
    for problem in problems:
        log.error("%s", problem)
    return Outcome(
        system=name,
        corpus=corpus,
        labels=labels,
        tested=np.array(list(rows)),
        folds=tuple(corpus.clips[clip].fold for clip in rows),
        probabilities=predictions.over(labels)[list(rows.values())],
        has_probabilities=predictions.has_probabilities,
        method="predictions from a file",
        notes=(f"The data has no label {some_of(strangers)}.",) if strangers else (),
        problems=problems,
    )


def _match(files: Sequence[str], clips: Sequence[Clip]) -> Iterator[int | None]:
    """The clip whose path has the longest ending in common with each file's, if only one has."""
    by_ending: dict[tuple[str, ...], list[int]] = defaultdict(list)
    by_key = {clip.key: index for index, clip in enumerate(clips)}
    for key, index in by_key.items():
        parts = PurePosixPath(key).parts
        for start in range(len(parts)):
            by_ending[parts[start:]].append(index)
    for file in files:
        parts = PurePosixPath(file).parts
        endings = ("/".join(parts[start:]) for start in range(len(parts)))
        whole = next((by_key[ending] for ending in endings if ending in by_key), None)
        shortened = by_ending.get(parts, [])
        yield shortened[0] if whole is None and len(shortened) == 1 else whole
