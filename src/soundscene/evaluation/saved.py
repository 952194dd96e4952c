"""Test what already exists: a model file, or a file of predictions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from soundscene.arrays import Ints
from soundscene.data.clips import UNKNOWN, Clip
from soundscene.data.corpus.corpus import Corpus
from soundscene.data.corpus.reading import ClipsFailedError
from soundscene.data.readers.predictions import PredictionFile
from soundscene.errors import DataError, counted, some_of
from soundscene.evaluation.predictions import ClipPredictions
from soundscene.model.classifier import Model
from soundscene.model.jobs import ModelJob
from soundscene.model.prediction import Prediction
from soundscene.parallel.files import results_of
from soundscene.parallel.jobs import Failure
from soundscene.progress import log


@dataclass(frozen=True)
class _TestJob(ModelJob[Clip, Prediction]):
    def __call__(self, file: Clip) -> Prediction:
        with file.open() as source:
            return self.model.classify_source(source)


def score_model(model: Model, corpus: Corpus) -> ClipPredictions:
    if not set(corpus.labels) & set(model.labels):
        raise DataError(
            f'"{model.name}" knows {some_of(model.labels)}, but the data has '
            f"{some_of(corpus.labels)}. Name the labels as in training."
        )
    tested, notes = unheard_clips(model, corpus)
    if strangers := tuple(sorted(set(corpus.labels) - set(model.labels))):
        notes.append(f"The model does not know {some_of(strangers)}; those clips count as wrong.")

    answers = answers_of(model, corpus, tested)
    probabilities = np.array([list(each.probabilities.values()) for each in answers])
    return ClipPredictions(
        system=model.name,
        corpus=corpus,
        labels=model.labels + strangers,
        tested=tested,
        folds=tuple(corpus.clips[index].fold for index in tested),
        probabilities=np.pad(probabilities, ((0, 0), (0, len(strangers)))),
        method=f"a saved {model.system} model",
        notes=tuple(notes),
        is_rejected=np.array([each.label == UNKNOWN for each in answers]),
    ).with_counter_examples_apart()


def unheard_clips(model: Model, corpus: Corpus) -> tuple[Ints, list[str]]:
    """The clips to test a model on, and what the user should know of them."""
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
    return tested, notes


def answers_of(model: Model, corpus: Corpus, tested: Ints) -> list[Prediction]:
    clips = [corpus.clips[index] for index in tested]
    results = results_of(_TestJob(model), clips, model.runtime, f"Testing {model.name}")
    failures = zip(tested.tolist(), results, strict=True)
    if reasons := {index: each.reason for index, each in failures if isinstance(each, Failure)}:
        raise ClipsFailedError(reasons)
    return [each for each in results if isinstance(each, Prediction)]


def score_predictions(predictions: PredictionFile, corpus: Corpus) -> ClipPredictions:
    name = predictions.source.name
    rows, problems = matched_rows(predictions, corpus)
    rejected = np.array(predictions.answers) == UNKNOWN
    labels = tuple(sorted({*corpus.labels, *predictions.labels}))
    strangers = sorted(set(predictions.labels) - set(corpus.labels))
    return ClipPredictions(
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
        is_rejected=rejected[list(rows.values())] if rejected.any() else None,
    ).with_counter_examples_apart()


def matched_rows(
    predictions: PredictionFile, corpus: Corpus
) -> tuple[dict[int, int], tuple[str, ...]]:
    """For each clip its row in the file, and what is wrong with the file's rows."""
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
    missing = [
        c.key
        for i, c in enumerate(corpus.clips)
        if c.fold in folds and i not in rows and c.label != UNKNOWN
    ]
    faults = {
        "is missing the rows of": missing,
        "has extra rows, not in the data, for": [file for file in extra if file not in set_aside],
        "has repeated rows for": repeated,
    }
    problems = tuple(
        f'"{name}" {fault} {counted(len(files), "file")}: {some_of(files)}. The rest was scored.'
        for fault, files in faults.items()
        if files
    )
    for problem in problems:
        log.error("%s", problem)
    return rows, problems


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
