"""Faults that only tag data can have."""

from collections.abc import Iterator

import numpy as np

from soundscene.choices import FOLDS
from soundscene.data.corpus.corpus import TagCorpus
from soundscene.data.corpus.protocol import EvaluationProtocol
from soundscene.data.corpus.splits import grouped_splits
from soundscene.data.tagging import NONE
from soundscene.evaluation.finding import Finding
from soundscene.evaluation.tags.predictions import cross_validate_tags
from soundscene.systems.texture import Texture
from soundscene.training.system import Run

# A faint sound is often missed, so only a tag that is heard but not listed is reported.
UNLISTED_PROBABILITY = 0.98


def missing_counterparts(corpus: TagCorpus) -> Iterator[Finding]:
    if not corpus.labels:
        yield Finding("no_tag", "No clip has a tag. Add examples of at least one.")
        return
    for index in np.flatnonzero(~(corpus.tags == 0).any(axis=0)):
        yield Finding(
            "never_absent",
            f'No clip is known to be without "{corpus.labels[index]}", so it cannot be learnt. '
            "Add some.",
        )
    if corpus.members.any(axis=1).all():
        yield Finding(
            "no_background",
            "Every clip has a tag, so a model never hears the place without them, and will give "
            f'false alarms. Add some background, as "{NONE}" or with an empty cell of tags.',
        )


def unlisted_tags(corpus: TagCorpus, run: Run) -> Iterator[Finding]:
    splits = grouped_splits(corpus.targets, corpus.groups, FOLDS, run.seed) if corpus.clips else []
    if not splits:
        return
    protocol = EvaluationProtocol(tuple(splits), "", ())
    scored = cross_validate_tags(Texture(altered_copies=0), corpus, protocol, run)
    heard = scored.probabilities * (scored.truth == 0)
    suspects = np.argwhere(heard >= UNLISTED_PROBABILITY)
    for row, tag in sorted(suspects.tolist(), key=lambda cell: -heard[cell[0], cell[1]]):
        clip = corpus.clips[scored.tested[row]]
        yield Finding(
            "missing_tag",
            f'This clip is tagged "{clip.tags}", but a model trained on the others also hears '
            f'"{scored.labels[tag]}" ({heard[row, tag]:.0%}). Listen to it.',
            (clip.key,),
        )
