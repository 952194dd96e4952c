"""Commands for the papers and their datasets."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from soundscene.choices import Rule, Weighting
from soundscene.cli import options as shared
from soundscene.progress import log


def download(
    name: Annotated[str, Argument(metavar="NAME", help="Such as tut2017, tut2018 or esc50.")],
    folder: Annotated[Path | None, Argument(metavar="[DIR]", show_default="NAME")] = None,
    threads: shared.Threads = None,
) -> None:
    """Fetch and unpack a public dataset. An interrupted download resumes.

    Example: soundscene download tut2017
    """
    from soundscene.data import downloads

    folder = folder or Path(name)
    downloads.download(downloads.offer_named(name), folder)
    command = ["classify", "MODEL"] if name.endswith("eval") else ["evaluate"]
    log.info("Done. Next: %s", shared.command_line(*command, folder))


def reproduce(
    paper: Annotated[Literal["xu2017", "hao2018"], Argument(help="Whose experiments to run.")],
    data: shared.Data,
    folder: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", show_default="PAPER-results")
    ] = None,
    test: Annotated[
        Path | None, Option(metavar="AUDIO", help="Write submissions for these recordings.")
    ] = None,
    estimate: Annotated[bool, Option("--estimate", help="Only estimate the cost.")] = False,
    settings: shared.Settings = None,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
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
    )
    if write_up:
        print(write_up.markdown(), end="")
        log.info('The tables, figures, models and predictions are in "%s".', folder)
        shared.finish(write_up.problems)


def fuse(
    predictions: Annotated[
        list[Path], Argument(metavar="PREDICTIONS...", help="One file for each system.")
    ],
    rule: Annotated[Rule, Option(help="How to fuse them.")] = "mean",
    output: shared.Output = None,
    form: shared.Format = None,
    validation: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="For weighted: each system's predictions on labelled clips."),
    ] = None,
    truth: Annotated[
        Path | None, Option(metavar="DATA", help="For weighted: those clips' labels.")
    ] = None,
    weight: Annotated[Weighting, Option(help="For weighted: what weighs a vote.")] = "f1",
    threads: shared.Threads = None,
) -> None:
    """Combine several systems' predictions.

    Example: soundscene fuse left.csv right.csv --rule geometric -o both.csv
    """
    from soundscene.evaluation.fusing import fuse_files
    from soundscene.outputs.predictions import BY_SUFFIX, write_predictions
    from soundscene.outputs.text import choose_format, opened

    shared.check_output(output, [*predictions, *(validation or []), *([truth] if truth else [])])
    form = choose_format(form, output, BY_SUFFIX, "csv")
    labels, rows = fuse_files(predictions, rule, validation or [], truth, weight)
    with opened(output) as stream:
        write_predictions(stream, form, labels, rows)
