"""Choose a model's input from the data, and compute the features that training needs."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from soundscene.data.corpus import Corpus
from soundscene.files import cache_folder, digest
from soundscene.training.examples import Examples
from soundscene.training.inputs import Input
from soundscene.training.store import Extractor, FrontEnd, compute_features
from soundscene.training.system import Run, System

ABANDONED_AFTER_SECONDS = 30 * 86_400


@dataclass(frozen=True)
class Prepared:
    form: Input
    front_end: FrontEnd
    examples: Examples


def prepare(system: System, corpus: Corpus, run: Run, form: Input | None = None) -> Prepared:
    form = form or system.choose_input(corpus)
    front_end = system.front_end(form, run)
    extractor = Extractor(
        front_end, form.window, system.altered_copies, run.seed, system.has_encoder
    )
    store = compute_features(corpus, extractor, run.scheduler)
    return Prepared(form, front_end, Examples(corpus, store))


class FeatureCache:
    """A corpus's features for each input that its folds choose. Most folds choose the same."""

    def __init__(self, system: System, corpus: Corpus, run: Run) -> None:
        self.system, self.corpus, self.run = system, corpus, run
        self._by_input: dict[Input, Prepared] = {}

    def for_training_on(self, training: Corpus) -> Prepared:
        """Every clip of the corpus, as a model of the `training` clips alone would hear it."""
        form = self.system.choose_input(training)
        if form not in self._by_input:
            self._by_input[form] = prepare(self.system, self.corpus, self.run, form)
        return self._by_input[form]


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
