"""Learn tags from a corpus: from its own windows, and from mixtures that stay inside a split."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from soundscene.arrays import Flags, Floats, Ints
from soundscene.data.corpus.splits import Split
from soundscene.errors import AudioError
from soundscene.parallel.threads import map_threads
from soundscene.progress import track
from soundscene.training.encoder import VECTOR
from soundscene.training.extraction import windows_with_sound
from soundscene.training.preparation import Prepared
from soundscene.training.system import Run, System
from soundscene.training.tags.head import TagHead, fit_tag_head
from soundscene.training.tags.mixtures import MOST_SOUNDS, Mixer

MIXTURES_FOR_A_WINDOW, LEAST_MIXTURES, MOST_MIXTURES = 8, 500, 3000
# Where half the clips have several tags already, more mixtures than this share only blur them.
LEAST_SHARE_OF_MIXTURES = 0.1
# More than these hardly change a head, and would only fill the memory.
MOST_WINDOWS, MOST_SAMPLES_IN_A_MIXER = 30_000, 1 << 25


@dataclass(frozen=True)
class Rows:
    """`sources` has the clips that are in each row, repeated to one width."""

    vectors: Floats
    tags: Floats
    sources: Ints

    def within(self, clips: Ints) -> Flags:
        """The rows that hold nothing but these clips."""
        return np.asarray(np.isin(self.sources, clips).all(axis=1))


@dataclass(frozen=True)
class Tagger:
    """The first `originals` of its rows are windows as they were recorded."""

    head: TagHead
    rows: Rows
    originals: int


def without_copies(system: System) -> System:
    """For tags, the mixtures are altered instead."""
    return replace(system, altered_copies=0)


def fit_tagger(system: System, prepared: Prepared, run: Run) -> Tagger:
    examples = prepared.examples.at_most(MOST_WINDOWS)
    tags, clips = examples.truth.tags, examples.store.clip
    assert tags is not None
    splits = prepared.examples.inner_splits(run.seed)
    sources = np.repeat(clips[:, None], MOST_SOUNDS + 1, axis=1)
    parts = [Rows(examples.values(VECTOR), tags[clips], sources)]
    pools = _pools(len(tags), splits)
    count = _mixture_count(tags[clips]) // len(pools)
    for index, pool in enumerate(track(pools, "Mixing", len(pools))):
        parts += _mixtures(system, prepared, pool, count, [run.seed, index])
    rows = Rows(*(np.concatenate(each) for each in zip(*map(_fields, parts), strict=True)))
    sides = [(rows.within(split.train), rows.within(split.test)) for split in splits]
    head = fit_tag_head(rows.vectors, rows.tags, sides, shrinkage=system.as_linear().shrinkage)
    return Tagger(head, rows, len(clips))


def _fields(rows: Rows) -> tuple[Floats, Floats, Ints]:
    return rows.vectors, rows.tags, rows.sources


def _pools(clips: int, splits: Sequence[Split]) -> list[Ints]:
    """The clips that may be mixed: those that one split tests, with those that none does."""
    untested = np.setdiff1d(np.arange(clips), [clip for split in splits for clip in split.test])
    return [np.union1d(split.test, untested) for split in splits] or [untested]


def _mixture_count(tags: Floats) -> int:
    counts = (tags == 1).sum(axis=1)
    overlapping = int((counts > 1).sum()) / max(int((counts > 0).sum()), 1)
    usual = np.clip(MIXTURES_FOR_A_WINDOW * len(tags), LEAST_MIXTURES, MOST_MIXTURES)
    return int(usual * max(1 - 2 * overlapping, LEAST_SHARE_OF_MIXTURES))


def _mixtures(
    system: System, prepared: Prepared, pool: Ints, count: int, seed: list[int]
) -> Iterator[Rows]:
    window, tags = prepared.spec.window, prepared.corpus.truth.tags
    assert tags is not None
    wanted = min(MOST_SAMPLES_IN_A_MIXER // window.samples, MOST_SOUNDS * count)
    pool = _varied(pool, prepared.corpus.targets[pool], wanted, np.random.default_rng(seed))
    found = list(map_threads(partial(_first_windows, prepared, wanted // len(pool)), pool))
    clips = np.repeat(pool, [len(own) for own in found])
    if not len(clips):
        return
    windows = [each for own in found for each in own]
    mixer = Mixer(windows, tags[clips], window.sample_rate, alters=system.altered_copies > 0)

    def batch(first: int) -> Rows:
        generator = np.random.default_rng([*seed, first])
        drawn = [mixer.draw(generator) for _ in range(min(window.batch_size, count - first))]
        return Rows(
            prepared.front_end(np.stack([samples for samples, _ in drawn]))[VECTOR],
            np.stack([mixer.tags_of(used) for _, used in drawn]),
            # Generated noise alone goes to the same side as the pool's first clip.
            np.stack([np.resize(clips[used or [0]], MOST_SOUNDS + 1) for _, used in drawn]),
        )

    yield from map_threads(batch, range(0, count, window.batch_size))


def _varied(pool: Ints, strata: Ints, most: int, generator: np.random.Generator) -> Ints:
    """Up to `most` of the clips, taking from each stratum in turn."""
    turns = np.zeros(len(pool), int)
    for stratum in np.unique(strata):
        turns[strata == stratum] = generator.permutation(np.count_nonzero(strata == stratum))
    return np.sort(pool[np.argsort(turns, kind="stable")[:most]])


def _first_windows(prepared: Prepared, most: int, clip: int) -> list[Floats]:
    # A clip that cannot be read again is still learnt, from its vectors.
    with suppress(AudioError):
        batches = windows_with_sound(prepared.corpus.clips[clip], prepared.spec.window)
        return list(islice((window[0] for batch in batches for window in batch), most))
    return []
