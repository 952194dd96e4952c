"""Each paper's experiments, on any data."""

from collections.abc import Mapping
from pathlib import Path

from soundscene.audio.find import find_recordings
from soundscene.data.corpus.protocol import evaluation_protocol
from soundscene.data.corpus.reading import read_usable
from soundscene.data.readers.layouts import read_dataset
from soundscene.errors import UsageError
from soundscene.files import PathLike, make_folder
from soundscene.overwriting import check_outputs
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.progress import log, spoken_duration
from soundscene.reproduce import hao2018, xu2017
from soundscene.reproduce.cost import estimate_seconds
from soundscene.reproduce.folder import ResultsFolder
from soundscene.reproduce.study import Study
from soundscene.reproduce.write_up import WriteUp
from soundscene.systems import configure
from soundscene.training.neural.system import NeuralSystem
from soundscene.training.system import Run

PAPERS = {"xu2017": xu2017.PAPER, "hao2018": hao2018.PAPER}


def reproduce(
    paper: str,
    data: PathLike,
    folder: PathLike,
    *,
    test: PathLike | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "auto",
    estimate_only: bool = False,
    overwrite: bool = False,
) -> WriteUp | None:
    """Write the paper's tables, figures, models and predictions into `folder`."""
    if paper not in PAPERS:
        raise UsageError(f'there is no paper "{paper}". Choose from {", ".join(PAPERS)}.')
    plan, output = PAPERS[paper], ResultsFolder(Path(folder), overwrite)
    run = Run(
        checkpoints=output.path / "checkpoints",
        seed=seed,
        calibrate=False,
        runtime=RuntimeOptions(device=device),
        networks={},
    )
    system, baseline = configure([paper, plan.baseline], settings or {})
    assert isinstance(system, NeuralSystem)
    assert isinstance(baseline, NeuralSystem)
    system.check(run)
    unlabelled = [] if test is None else find_recordings(test)
    dataset = read_dataset(data)
    if dataset.has_tags:
        raise UsageError(f'"{data}" has tags, but the papers\' systems learn scenes.')
    if not estimate_only:
        make_folder(output.path)
        check_outputs(output.present([paper, plan.baseline]), [Path(data)])
    corpus = read_usable(dataset)
    study = Study(
        system=system,
        baseline=baseline,
        corpus=corpus,
        protocol=evaluation_protocol(corpus, seed),
        run=run,
        folder=output,
        unlabelled=unlabelled,
        is_own_dataset=dataset.public_name == plan.dataset,
    )
    own, others = estimate_seconds(study, plan.variants(system))
    log.info(
        "Estimated cost: %s for %s, and at most %s for %s. Finished networks are reused.",
        *(spoken_duration(own), paper, spoken_duration(others), plan.baseline),
    )
    if estimate_only:
        return None
    write_up = WriteUp.of(plan.title, study)
    plan.conduct(study, write_up)
    write_up.problems += study.problems
    write_up.save(output)
    return write_up
