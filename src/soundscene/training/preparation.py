"""Choose a model's input from the data, and compute the features that training needs."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from soundscene.audio.windows import Window
from soundscene.data.corpus import Corpus
from soundscene.files import cache_folder, digest
from soundscene.training.examples import Examples
from soundscene.training.store import Extractor, FrontEnd, compute_features
from soundscene.training.system import Input, Run, System

WINDOW_SECONDS = (1.0, 10.0)
# Resamplers and codecs already dull the last twelfth or so below their limit.
CLEAN_SHARE_OF_BAND = 0.925
LOWEST_TOP_HERTZ = 3400.0
ABANDONED_AFTER_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Prepared:
    form: Input
    front_end: FrontEnd
    examples: Examples


def choose_input(system: System, corpus: Corpus) -> Input:
    median = float(np.median([facts.seconds for facts in corpus.facts]))
    seconds = system.window or float(np.clip(round(median, 1), *WINDOW_SECONDS))
    is_stereo = system.uses_stereo and any(facts.is_stereo for facts in corpus.facts)
    samples = round(max(seconds, WINDOW_SECONDS[0]) * system.sample_rate)
    # If a quarter of one label's files lack the highest frequencies, those would give it away.
    bandwidths = np.array([facts.bandwidth_hertz for facts in corpus.facts])
    shared = min(
        np.quantile(bandwidths[corpus.targets == label], 0.25, method="higher")
        for label in range(len(corpus.labels))
    )
    top = max(CLEAN_SHARE_OF_BAND * min(shared, system.sample_rate / 2), LOWEST_TOP_HERTZ)
    return Input(Window(system.sample_rate, 1 + is_stereo, samples), float(top))


def prepare(system: System, corpus: Corpus, run: Run, form: Input | None = None) -> Prepared:
    form = form or choose_input(system, corpus)
    front_end = system.front_end(form, run)
    extractor = Extractor(
        front_end, form.window, system.altered_copies, run.seed, system.has_encoder
    )
    store = compute_features(corpus, extractor, run.scheduler)
    return Prepared(form, front_end, Examples(corpus, store))


@contextmanager
def resumable(run: Run, *identity: object) -> Iterator[Run]:
    """Give `run` a folder for checkpoints, which stays only if the block does not finish."""
    root = cache_folder("checkpoints")
    for old in root.iterdir():
        if time.time() - old.stat().st_mtime > ABANDONED_AFTER_SECONDS:
            shutil.rmtree(old, ignore_errors=True)
    folder = root / digest(run.seed, *identity)
    yield replace(run, checkpoints=folder)
    shutil.rmtree(folder, ignore_errors=True)
