"""What a study will cost, from timing a small sample of it."""

import time
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from soundscene.reproduce.study import Study
from soundscene.training.neural.system import NeuralSystem
from soundscene.training.preparation import prepare

SAMPLE_CLIPS = 12


def estimate_seconds(study: Study, variants: Sequence[NeuralSystem]) -> tuple[float, float]:
    """For the paper's system with its single-network `variants`, and for the baseline."""
    corpus = study.corpus
    seconds = np.array([facts.seconds for facts in corpus.facts])
    trained = sum(seconds[split.train].sum() for split in study.protocol.splits)
    costs = []
    for system, extra in ((study.system, variants), (study.baseline, ())):
        for_features, for_an_epoch = _time_per_second_of_audio(study, system)
        networks = len(system.voters(system.choose_input(corpus))) + len(extra)
        training = for_an_epoch * system.epochs * networks * trained * (1 - system.validation)
        costs.append(float(for_features * seconds.sum() + training))
    return costs[0], costs[1]


def _time_per_second_of_audio(study: Study, system: NeuralSystem) -> tuple[float, float]:
    corpus, run = study.corpus, replace(study.run, checkpoints=None)
    spec = system.choose_input(corpus)
    by_label = np.argsort(corpus.targets)
    chosen = np.unique(by_label[np.linspace(0, len(by_label) - 1, SAMPLE_CLIPS).astype(int)])
    sample = corpus.subset(chosen)
    one_window = tuple(
        replace(clip, end=min(clip.end or np.inf, clip.start + spec.window.seconds))
        for clip in sample.clips
    )
    sample = replace(sample, clips=one_window)
    probe = replace(system, views=("mid",), epochs=1, validation=0, fusion="mean")
    # The first round pays for imports and for building kernels, which happen only once.
    for clips in (sample.subset([0, -1]), sample):
        started = time.perf_counter()
        examples = prepare(system, clips, run, spec).examples
        prepared = time.perf_counter()
        if "mid" not in examples.store.arrays:
            examples = prepare(probe, clips, run, spec).examples
        probe.fit(examples, spec, run)
    audio = len(chosen) * spec.window.seconds
    return (prepared - started) / audio, (time.perf_counter() - prepared) / audio
