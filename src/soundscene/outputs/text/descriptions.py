"""What `info` and `train` say of systems and models."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TextIO

from soundscene.choices import DEFAULT_SYSTEM
from soundscene.data.clips import UNKNOWN
from soundscene.errors import ModelError, counted, printable, some_of
from soundscene.model.classifier import Model, load
from soundscene.outputs.text.formats import write_aligned
from soundscene.training.settings import choices, settings_of, shown

# The best of many epochs is best largely by luck on fewer clips than this.
CLIPS_THAT_OUTWEIGH_TUNING = 200
NEARLY_PERFECT = 0.95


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


def of_model(path: Path) -> Description:
    model = load(path)
    facts = model.info()

    def write(stream: TextIO) -> None:
        try:
            rows, lines = list(_model_rows(model, facts)), list(_training_summary(model))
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
    yield ["labels", ", ".join(model.labels)]
    yield ["window", f"{window.seconds:g} s of {channels} at {window.sample_rate:,} Hz"]
    if "parameters" in facts:
        yield ["parameters", f"{facts['parameters']:,}, in {facts['parameter_bytes']:,} bytes"]
        operations = facts["multiply_accumulates_per_second"]
        yield [
            "operations",
            f"{operations:,} multiply-accumulates for a second of audio, not counting the features",
        ]
    yield ["settings", " ".join(f"{k}={shown(v)}" for k, v in model.metadata.settings.items())]


def write_training_summary(stream: TextIO, model: Model) -> None:
    print(*map(printable, _training_summary(model)), sep="\n", file=stream)


def _estimate(held_out: dict[str, Any]) -> str:
    (low, high), clips = held_out["interval"], counted(held_out["clips"], "held-out clip")
    if held_out.get("is_tuned") and held_out["clips"] < CLIPS_THAT_OUTWEIGH_TUNING:
        return f'Its {clips} also tuned it, so they cannot score it. Run "soundscene evaluate".'
    return (
        f"Expect a macro accuracy of about {held_out['macro_accuracy']:.0%} ({low:.0%} to "
        f"{high:.0%}) on new recordings like these, judging by {clips}."
    )


def _training_summary(model: Model) -> Iterator[str]:
    training = model.metadata.training
    if "clips" in training:
        grouping = f"; {training['grouping']}" if "grouping" in training else ""
        clips = counted(training["clips"], "clip")
        yield f"Trained on {clips} of {len(model.labels)} labels{grouping}."
    if held_out := training.get("held_out"):
        yield _estimate(held_out)
        if held_out["untested"]:
            yield f"That leaves out {some_of(held_out['untested'])}, which had none."
        for each in held_out["confusions"]:
            yield f'It hears {each["share"]:.0%} of "{each["label"]}" as "{each["heard_as"]}".'
    elif "held_out" in training:
        yield (
            "The model is uncalibrated and cannot be scored: there are too few separate recordings "
            "to hold some out. Its confidence is a guess, and (unknown) needs counter-examples."
        )
    if needy := training.get("needs_examples"):
        yield "Add examples, from other places or days, of:"
        for each in needy:
            right = "" if each["recall"] is None else f", {each['recall']:.0%} right"
            yield f"  {each['label']} ({counted(each['groups'], 'group')}{right})"
    yield from _advice(model)


def _advice(model: Model) -> Iterator[str]:
    training, wants_unknown = model.metadata.training, model.metadata.settings.get("unknown")
    if wants_unknown and UNKNOWN not in training.get("clips_per_label", [UNKNOWN]):
        yield (
            "Sounds that resemble these will get one of their labels. To keep them out, "
            f'add some, under the label "{UNKNOWN}".'
        )
    held_out = training.get("held_out")
    if model.system == DEFAULT_SYSTEM and held_out and held_out["macro_accuracy"] < NEARLY_PERFECT:
        yield "--system ensemble is likely to do better. It adds YAMNet, a download of 4 MB."
