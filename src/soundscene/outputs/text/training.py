"""What `train` and `info` say of how good a model is likely to be."""

from collections.abc import Iterator
from typing import Any, TextIO

from soundscene.choices import DEFAULT_SYSTEM
from soundscene.data.clips import UNKNOWN
from soundscene.data.tagging import NONE
from soundscene.errors import counted, printable, some_of
from soundscene.model.classifier import Model

# The best of many epochs is best largely by luck on fewer clips than this.
CLIPS_THAT_OUTWEIGH_TUNING = 200
NEARLY_PERFECT = 0.95
MOST_NEEDY_TAGS = 10
_UNSCORED = (
    "The model is uncalibrated and cannot be scored: there are too few separate recordings to "
    "hold some out."
)
_ADD_EXAMPLES = "Add examples, from other places or days, of:"


def write_training_summary(stream: TextIO, model: Model) -> None:
    print(*map(printable, training_lines(model)), sep="\n", file=stream)


def _estimate(held_out: dict[str, Any]) -> str:
    (low, high), clips = held_out["interval"], counted(held_out["clips"], "held-out clip")
    if held_out.get("is_tuned") and held_out["clips"] < CLIPS_THAT_OUTWEIGH_TUNING:
        return f'Its {clips} also tuned it, so they cannot score it. Run "soundscene evaluate".'
    return (
        f"Expect a macro accuracy of about {held_out['macro_accuracy']:.0%} ({low:.0%} to "
        f"{high:.0%}) on new recordings like these, judging by {clips}."
    )


def training_lines(model: Model) -> Iterator[str]:
    training = model.metadata.training
    if "clips" in training:
        grouping = f"; {training['grouping']}" if "grouping" in training else ""
        clips = counted(training["clips"], "clip")
        labels = counted(len(model.labels), "tag" if model.thresholds else "label")
        yield f"Trained on {clips} of {labels}{grouping}."
    yield from _of_tags(training) if model.thresholds else _of_scenes(training)
    yield from _advice(model)


def _of_scenes(training: dict[str, Any]) -> Iterator[str]:
    if held_out := training.get("held_out"):
        yield _estimate(held_out)
        if held_out["untested"]:
            yield f"That leaves out {some_of(held_out['untested'])}, which had none."
        for each in held_out["confusions"]:
            yield f'It hears {each["share"]:.0%} of "{each["label"]}" as "{each["heard_as"]}".'
    elif "held_out" in training:
        yield f"{_UNSCORED} Its confidence is a guess, and (unknown) needs counter-examples."
    if needy := training.get("needs_examples"):
        yield _ADD_EXAMPLES
        for each in needy:
            right = "" if each["recall"] is None else f", {each['recall']:.0%} right"
            yield f"  {each['label']} ({counted(each['groups'], 'group')}{right})"


def _of_tags(training: dict[str, Any]) -> Iterator[str]:
    if held_out := training.get("held_out"):
        (low, high), mixed = held_out["interval"], held_out["in_mixtures"]
        yield (
            f"Expect a mean average precision of about {held_out['mean_average_precision']:.0%} "
            f"({low:.0%} to {high:.0%}) on new recordings like these, judging by "
            f"{counted(held_out['clips'], 'held-out clip')}."
        ) + (f" In mixtures of those it is {mixed:.0%}." if mixed else "")
    elif "held_out" in training:
        yield f"{_UNSCORED} Its probabilities and thresholds are a guess."
    if needy := sorted(training.get("needs_examples", ()), key=lambda each: each["groups"]):
        yield _ADD_EXAMPLES
        for each in needy[:MOST_NEEDY_TAGS]:
            precision = each["average_precision"]
            score = "" if precision is None else f", average precision {precision:.0%}"
            yield f"  {each['label']} ({counted(each['groups'], 'group')}{score})"
        if len(needy) > MOST_NEEDY_TAGS:
            yield f"  and {len(needy) - MOST_NEEDY_TAGS} more"
    if NONE not in training.get("clips_per_label", [NONE]):
        yield f'To avoid false alarms, add your place without these sounds, as "{NONE}".'


def _advice(model: Model) -> Iterator[str]:
    training, wants_unknown = model.metadata.training, model.metadata.settings.get("unknown")
    if (
        wants_unknown
        and not model.thresholds
        and UNKNOWN not in training.get("clips_per_label", [UNKNOWN])
    ):
        yield (
            "Sounds that resemble these will get one of their labels. To keep them out, "
            f'add some, under the label "{UNKNOWN}".'
        )
    score = (training.get("held_out") or {}).get(
        "in_mixtures" if model.thresholds else "macro_accuracy"
    )
    if model.system == DEFAULT_SYSTEM and (score or 1) < NEARLY_PERFECT:
        yield "--system ensemble is likely to do better. It adds YAMNet, a download of 4 MB."
