"""Commands for the papers and their datasets."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from soundscene.choices import EVERYDAY, Rule, Weighting
from soundscene.cli import options as shared
from soundscene.errors import UsageError
from soundscene.files import make_folder
from soundscene.overwriting import check_outputs
from soundscene.progress import log


def download(
    name: Annotated[
        str,
        Argument(metavar="NAME", help="A dataset such as tut2018 or esc50, yamnet, or everyday."),
    ],
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="Where to put it.", show_default="NAME")
    ] = None,
    overwrite: shared.Overwrite = False,
    threads: shared.Threads = None,
) -> None:
    """Fetch a public dataset, YAMNet's weights, or everyday.onnx. An interrupted download resumes.

    Example: soundscene download tut2017
    """
    from soundscene.data import downloads

    if name.lower() == "yamnet":
        from soundscene.data.downloads.weights import yamnet_file

        if folder:
            raise UsageError("YAMNet goes to the folder SOUNDSCENE_MODELS. Set that instead.")
        log.info('YAMNet is ready, as "%s".', yamnet_file())
        return
    if name.lower() == EVERYDAY:
        from soundscene.everyday import everyday

        path = make_folder(folder or Path()) / f"{EVERYDAY}.onnx"
        everyday().save(path, overwrite=overwrite)
        log.info('Saved "%s".', path)
        return
    folder = folder or Path(name)
    downloads.download(downloads.dataset_named(name), folder, overwrite=overwrite)
    command = ["classify", "MODEL"] if name.endswith("eval") else ["evaluate"]
    log.info("Done. Next: %s", shared.command_line(*command, folder))


def reproduce(
    paper: Annotated[
        Literal["xu2017", "hao2018"],
        Argument(metavar="PAPER", help="Whose experiments to run: xu2017 or hao2018."),
    ],
    data: shared.OneData,
    folder: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="DIR",
            help="Where to put the results.",
            show_default="PAPER-results",
        ),
    ] = None,
    test: Annotated[
        Path | None, Option(metavar="AUDIO", help="Write submissions for these recordings.")
    ] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only estimate the cost.")] = False,
    settings: shared.Settings = None,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    overwrite: shared.Overwrite = False,
    threads: shared.Threads = None,
) -> None:
    """Run a paper's experiments, and write its tables, figures and submissions.

    Example: soundscene reproduce xu2017 tut2017/
    """
    from soundscene import reproduce as papers

    folder = folder or Path(f"{paper}-results")
    write_up = papers.reproduce(
        paper,
        data,
        folder,
        test=test,
        settings=shared.parse_settings(settings),
        seed=seed,
        device=device,
        estimate_only=estimate,
        overwrite=overwrite,
    )
    if write_up:
        print(write_up.markdown(), end="")
        log.info('The tables, figures, models and predictions are in "%s".', folder)
        shared.finish(write_up.problems)


def fuse(
    predictions: Annotated[
        list[Path], Argument(metavar="PREDICTIONS...", help="One file for each system.")
    ],
    rule: Annotated[Rule, Option("--rule", metavar="RULE", help=shared.one_of(Rule))] = "mean",
    output: shared.OutputPath = None,
    file_format: shared.Format = None,
    validation: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="For weighted: each system's predictions on labelled clips."),
    ] = None,
    truth: Annotated[
        Path | None, Option(metavar="DATA", help="For weighted: those clips' labels.")
    ] = None,
    weight: Annotated[
        Weighting,
        Option(
            metavar="SCORE", help=f"For weighted: what weighs a vote. {shared.one_of(Weighting)}"
        ),
    ] = "f1",
    overwrite: shared.Overwrite = False,
    threads: shared.Threads = None,
) -> None:
    """Combine several systems' predictions.

    Example: soundscene fuse left.csv right.csv --rule geometric -o both.csv
    """
    from soundscene.evaluation.fusing import fuse_files
    from soundscene.outputs.text.formats import choose_format, opened
    from soundscene.outputs.text.predictions import BY_SUFFIX, write_predictions

    table = shared.output_at(output, "table of predictions", overwrite)
    file_format = choose_format(file_format, output, BY_SUFFIX, "csv")
    check_outputs([table], [*predictions, *(validation or []), *([truth] if truth else [])])
    labels, rows = fuse_files(predictions, rule, validation or [], truth, weight)
    with opened(table) as stream:
        write_predictions(stream, file_format, labels, rows)
