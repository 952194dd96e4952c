"""Print the table of docs/systems.md.

    python benchmarks/systems.py [SYSTEM[:KEY=VALUE...]]...

Times are seconds on one thread, on esc10.
"""

import sys
import time

from common import DATA, DATASETS, header, line

from soundscene.data.corpus.protocol import evaluation_protocol
from soundscene.data.corpus.reading import read_usable
from soundscene.data.readers.layouts import read_dataset
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.result import score
from soundscene.parallel.runtime import limit_threads
from soundscene.systems import configure
from soundscene.training.calibrated import calibrate
from soundscene.training.export import to_model
from soundscene.training.preparation import FeatureCache
from soundscene.training.system import Run

# hao2018 and dcase2018 take days and hours on a processor.
CHOSEN = ("texture", "pretrained", "ensemble", "compact", "xu2017", "dcase2017")


def measure(system, dataset):
    corpus = read_usable(read_dataset(DATA / dataset / "clips.csv"))
    protocol, run = evaluation_protocol(corpus, 0), Run()
    system.check(run)
    started = time.perf_counter()
    cache = FeatureCache(system, corpus, run)
    cache.for_training_on(corpus)
    features, fits = time.perf_counter() - started, []
    predictions = cross_validate(system, cache, protocol, run, lambda *fold: fits.append(fold))
    fitting = (time.perf_counter() - started - features) / len(fits)
    facts = {"accuracy": score(predictions).macro_accuracy, "seconds": features + fitting}
    if dataset == "esc10":
        _, train, fit = fits[0]
        model = to_model(system, train, calibrate(fit, train.examples), fit.size, run, {})
        facts |= {"bytes": len(model.content), "parameters": fit.size.parameters}
    return facts


limit_threads(1)
header("System", *DATASETS, "Training", "Parameters", "File")
for choice in sys.argv[1:] or CHOSEN:
    name, *settings = choice.split(":")
    (system,) = configure([name], dict(pair.split("=") for pair in settings))
    esc10, urban = (measure(system, dataset) for dataset in DATASETS)
    line(
        " ".join(f"`{word}`" for word in (name, *settings)),
        f"{100 * esc10['accuracy']:.1f}",
        f"{100 * urban['accuracy']:.1f}",
        f"{esc10['seconds']:.0f} s",
        f"{esc10['parameters']:,}",
        f"{esc10['bytes'] / 1e6:.2f} MB",
    )
