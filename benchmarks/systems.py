"""Print the table of docs/systems.md. Finished measurements are kept, so it can be interrupted.

    python benchmarks/systems.py [SYSTEM[:KEY=VALUE...]]...

Times are processor seconds on one thread, on esc10.
"""

import json
import sys
import time
from dataclasses import replace

from common import DATA, DATASETS, WORK, header, line

from soundscene.data.corpus import read_usable
from soundscene.data.layouts import read_dataset
from soundscene.data.splits import evaluation_protocol
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.result import score
from soundscene.files import digest, make_folder
from soundscene.parallel.threads import limit_threads
from soundscene.systems import configure
from soundscene.training.calibration import HeldOut
from soundscene.training.export import to_model
from soundscene.training.preparation import prepare
from soundscene.training.system import Run

# Two systems are cut down, and run on esc10 alone: their defaults take days and hours on a CPU.
CHOSEN = (
    "texture",
    "pretrained",
    "ensemble",
    "compact",
    "xu2017",
    "hao2018:width=0.125:epochs=25:learning_rate=0.003",
    "dcase2017",
    "dcase2018:epochs=40",
)


def measure(system, dataset, folds):
    corpus = read_usable(read_dataset(DATA / dataset / "clips.csv"))
    protocol, run = evaluation_protocol(corpus, 0), Run()
    protocol = replace(protocol, splits=protocol.splits[:folds])
    system.check(run)
    started = time.process_time()
    prepared = prepare(system, corpus, run)
    features, fits = time.process_time() - started, []
    outcome = cross_validate(system, prepared, protocol, run, lambda *fold: fits.append(fold))
    fitting = (time.process_time() - started - features) / len(fits)
    result = score(outcome)
    facts = {"accuracy": result.macro_accuracy, "calibration": result.calibration_error}
    facts |= {"views": result.views, "seconds": features + fitting, "folds": len(fits)}
    if dataset == "esc10":
        split, train, fit = fits[0]
        model = to_model(system, prepared, train, fit, HeldOut(fit.rehearsals), run, {})
        model.save(WORK / "systems" / f"{system.name}.onnx")
        started = time.process_time()
        for clip in split.test:
            model.classify(corpus.clips[clip].path)
        facts["clip_seconds"] = (time.process_time() - started) / len(split.test)
        facts |= {"bytes": len(model.content), "parameters": fit.size.parameters}
    return facts


def cached(system, dataset, folds):
    path = make_folder(WORK / "systems") / f"{system.name}-{dataset}-{digest(system)}.json"
    if not path.exists():
        path.write_text(json.dumps(measure(system, dataset, folds)))
    return json.loads(path.read_text())


limit_threads(1)
header("System", *DATASETS, "Training", "Labelling a clip", "Parameters", "File")
for choice in sys.argv[1:] or CHOSEN:
    name, *settings = choice.split(":")
    (system,) = configure([name], dict(pair.split("=") for pair in settings))
    is_costly = name == "hao2018"
    esc10 = cached(system, "esc10", 1 if is_costly else 5)
    urban = None if name in ("hao2018", "dcase2018") else cached(system, "urban", 5)
    line(
        " ".join(f"`{word}`" for word in (name, *settings)),
        f"{100 * esc10['accuracy']:.1f}" + " (fold 1)" * is_costly,
        f"{100 * urban['accuracy']:.1f}" if urban else "–",
        f"{esc10['seconds']:.0f} s",
        f"{1000 * esc10['clip_seconds']:.0f} ms",
        f"{esc10['parameters']:,}",
        f"{esc10['bytes'] / 1e6:.2f} MB",
    )
