"""The whole product in one command, on generated audio."""

from itertools import product
from pathlib import Path
from typing import Annotated

from typer import Argument

from soundscene.choices import DEFAULT_SYSTEM
from soundscene.cli import learn, use
from soundscene.cli import options as shared
from soundscene.overwriting import Output

LOCATIONS, TAKES, SECONDS = 6, 3, 5.0
_NEXT_STEPS = """
Open {report} in a browser to see and hear the mistakes.

To try the studio on a card of recordings that have no labels, run:

    {studio}

If your own recordings are in one folder for each label, run:

    soundscene check my-recordings/
    soundscene train my-recordings/ -o my-model.onnx
    soundscene evaluate my-recordings/ --report my-report.html
    soundscene classify my-model.onnx new-recordings/
    soundscene timeline my-model.onnx long-recording.wav --plot timeline.png"""


def demo(
    folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put it all.")] = Path(
        "soundscene-demo"
    ),
    system: shared.System = DEFAULT_SYSTEM,
    settings: shared.Settings = None,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    overwrite: shared.Overwrite = False,
    threads: shared.Threads = None,
) -> None:
    """Generate scenes, then train, evaluate and classify. Start here.

    Example: soundscene demo
    """
    from soundscene.data.synthetic import SCENES, card, write_scenes
    from soundscene.parallel.runtime import RuntimeOptions
    from soundscene.systems import configure
    from soundscene.training.system import Run

    configure([system], shared.parse_settings(settings))[0].check(
        Run(seed=seed, runtime=RuntimeOptions(device=device))
    )
    scenes, new, model, report = (
        folder / n for n in ("scenes", "new", "model.onnx", "report.html")
    )
    takes = {new / f"{name}.wav": (name, LOCATIONS, 0, SECONDS) for name in SCENES}
    for name, location, take in product(SCENES, range(LOCATIONS), range(TAKES)):
        path = scenes / name / f"location{location + 1}/take{take + 1}.wav"
        takes[path] = name, location, take, SECONDS
    takes |= {folder / "card" / name: take for name, take in card().items()}
    examples = {
        Output(path, "generated recording", overwrite): each for path, each in takes.items()
    }
    for output in (
        Output(model, "model", overwrite),
        Output(report, "report", overwrite),
        *examples,
    ):
        output.refuse_if_taken()

    print(
        f"Generating {len(SCENES)} scenes, each at {LOCATIONS} locations, in {scenes}", flush=True
    )
    write_scenes(examples)
    chosen = [] if system == DEFAULT_SYSTEM else ["--system", system]
    _announce("train", scenes, "-o", model, *chosen)
    learn.train(
        [scenes], model, system, settings=settings, seed=seed, device=device, overwrite=overwrite
    )
    _announce("evaluate", scenes, "--report", report, *chosen)
    learn.evaluate(
        [scenes],
        [system],
        report=report,
        settings=settings,
        seed=seed,
        device=device,
        overwrite=overwrite,
    )
    _announce("classify", model, new)
    use.classify(model, [new])
    studio = shared.command_line("studio", folder / "project", folder / "card")
    print(_NEXT_STEPS.format(report=report, studio=studio))


def _announce(*words: object) -> None:
    print("\n$", shared.command_line(*words), flush=True)
