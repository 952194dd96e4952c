"""What `info` says of systems and models."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from soundscene.choices import DEFAULT_SYSTEM
from soundscene.errors import ModelError, printable
from soundscene.loading import load
from soundscene.model.classifier import Model
from soundscene.outputs.text.formats import write_aligned
from soundscene.outputs.text.training import training_lines
from soundscene.training.settings import choices, settings_of, shown


@dataclass(frozen=True)
class Description:
    facts: dict[str, Any]
    write: Callable[[TextIO], None]


def of_systems() -> Description:
    from soundscene.systems import SYSTEMS

    systems = [
        {"name": name, "summary": s.summary(), "extra": s.extra, "default": name == DEFAULT_SYSTEM}
        for name, s in SYSTEMS.items()
    ]
    rows = [
        [f"{name} (default)" if name == DEFAULT_SYSTEM else name, s.extra or "", s.summary()]
        for name, s in SYSTEMS.items()
    ]
    write = partial(write_aligned, header=["system", "extra", "what it is"], rows=rows)
    return Description({"systems": systems}, write)


def of_system(name: str) -> Description:
    from soundscene.systems import system_named

    system = system_named(name)
    settings: dict[str, dict[str, Any]] = {
        key: {
            "default": each.default,
            "meaning": each.metadata["meaning"],
            "choices": choices(each),
        }
        for key, each in settings_of(system).items()
    }

    def write(stream: TextIO) -> None:
        print(f"{system.name}: {system.summary()}\n", file=stream)
        rows = (
            [key, shown(s["default"]), s["meaning"] + (c and f" ({c})")]
            for key, s in settings.items()
            for c in [", ".join(s["choices"])]
        )
        write_aligned(stream, ["--set KEY=VALUE", "default", "meaning"], rows)

    return Description(
        {"name": system.name, "summary": system.summary(), "settings": settings}, write
    )


def of_project(path: Path) -> Description:
    from soundscene.outputs.text.projects import write_project
    from soundscene.project import Project

    facts = Project(path).info()
    return Description(facts, lambda stream: write_project(stream, str(path), facts))


def of_model(path: Path) -> Description:
    model = load(path)
    facts = model.info()

    def write(stream: TextIO) -> None:
        try:
            rows, lines = list(_model_rows(model, facts)), list(training_lines(model))
        except (KeyError, TypeError, ValueError) as error:
            raise ModelError(
                f'"{path}" has an unreadable summary ({error}). Try --json.'
            ) from error
        write_aligned(stream, ["file", str(path)], rows)
        print("", *map(printable, lines), sep="\n", file=stream)

    return Description(facts, write)


def _model_rows(model: Model, facts: dict[str, Any]) -> Iterator[list[str]]:
    window, channels = model.window, "mono" if model.window.channels == 1 else "stereo"
    yield ["size", f"{facts['file_bytes']:,} bytes, format {facts['format_version']}"]
    yield ["system", model.system]
    if model.thresholds:
        yield ["thresholds", ", ".join(f"{tag} {p:.0%}" for tag, p in model.thresholds.items())]
    else:
        yield ["labels", ", ".join(model.labels)]
    yield ["window", f"{window.seconds:g} s of {channels} at {window.sample_rate:,} Hz"]
    if "parameters" in facts:
        yield ["parameters", f"{facts['parameters']:,}, in {facts['parameter_bytes']:,} bytes"]
        operations = facts["multiply_accumulates_per_second"]
        yield [
            "operations",
            f"{operations:,} multiply-accumulates for a second of audio, not counting the features",
        ]
    if settings := model.metadata.settings:
        yield ["settings", " ".join(f"{key}={shown(value)}" for key, value in settings.items())]
