"""Evaluations and data checks as text."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from soundscene.errors import counted, printable
from soundscene.evaluation.finding import Finding
from soundscene.evaluation.metrics import Accuracies
from soundscene.evaluation.result import Comparison, Difference, Result
from soundscene.evaluation.tags.result import TagResult
from soundscene.outputs.text.formats import Number, write_aligned

MOST_FILES_SHOWN = 5


def percent(share: float | None) -> Number:
    return Number.of(share, ".1%")


def verdict(difference: Difference) -> str:
    low, high = (100 * end for end in difference.interval)
    shared = (
        f" They do not cover the same, so this is from the {counted(difference.clips, 'clip')} "
        f"that both do, where they score {' and '.join(map(percent, difference.scores))}."
    )
    return (
        f"{difference.better} leads {difference.worse} by {100 * difference.lead:.1f} points "
        f"({low:+.1f} to {high:+.1f}): {'larger than' if difference.exceeds_noise else 'within'} "
        f"the noise.{shared if difference.is_partial else ''}"
    )


def with_rejections(result: Result) -> str:
    """What the user will get, since the scores always use the most probable label."""
    if (own := result.rejections) is None:
        return ""
    sentences = [
        f"In use, {result.system} answers (unknown) for {own['rejected']:.1%} of the clips"
    ]
    if own["accuracy"] is not None:
        sentences[0] += f", and labels {own['accuracy']:.1%} of the others right"
    if own["false_alarms"] is not None:
        counter_examples = counted(own["counter_examples"], "counter-example")
        sentences.append(f"It gives a label to {own['false_alarms']:.1%} of {counter_examples}")
    return ". ".join(sentences) + "."


def breakdowns(result: Result) -> dict[str, Mapping[str, Accuracies]]:
    """Every way in which the result is divided up, other than by label."""
    folds = {fold["fold"]: fold for fold in result.folds}
    parts: dict[str, Mapping[str, Accuracies]] = {"fold": folds, "view or member": result.views}
    return {name: rows for name, rows in (parts | result.breakdown).items() if len(rows) > 1}


def write_comparison(stream: TextIO, comparison: Comparison[Result]) -> None:
    for result in comparison.results:
        _write_details(stream, result)
    header = [
        "system",
        "macro accuracy",
        "95% interval",
        "accuracy",
        "log loss",
        "calibration error",
    ]
    rows = (
        [
            result.system,
            percent(result.macro_accuracy),
            Number(" to ".join(map(percent, result.interval))),
            percent(result.accuracy),
            Number.of(result.log_loss, ".3f"),
            Number.of(result.calibration_error, ".3f"),
        ]
        for result in comparison.results
    )
    write_aligned(stream, header, rows)
    write_remarks(stream, comparison, filter(None, map(with_rejections, comparison.results)))


def write_remarks(
    stream: TextIO, comparison: Comparison[Result | TagResult], first: Iterable[str]
) -> None:
    notes = dict.fromkeys(f"Note: {note}" for result in comparison.results for note in result.notes)
    verdicts = map(verdict, comparison.differences)
    if lines := [*first, *verdicts, *notes]:
        print("", *map(printable, lines), sep="\n", file=stream)


def write_title(stream: TextIO, result: Result | TagResult) -> None:
    title = f"{result.system}: {counted(result.clips, 'clip')}, {result.method}"
    print(printable(title), f"Groups: {printable(result.grouping)}.", "", sep="\n", file=stream)


def _write_details(stream: TextIO, result: Result) -> None:
    write_title(stream, result)
    rows = (
        [label, Number(s["clips"]), *map(percent, (s["precision"], s["recall"], s["f1"]))]
        for label, s in result.per_class.items()
    )
    write_aligned(stream, ["label", "clips", "precision", "recall", "F1"], rows)
    for name, parts in breakdowns(result).items():
        print(file=stream)
        rows = (
            [value, Number(s["clips"]), percent(s["accuracy"]), percent(s["macro_accuracy"])]
            for value, s in parts.items()
        )
        write_aligned(stream, [name, "clips", "accuracy", "macro accuracy"], rows)
    print(file=stream)


def write_findings(stream: TextIO, findings: Sequence[Finding]) -> None:
    for finding in findings:
        print(f"{finding.kind.replace('_', ' ')}: {printable(finding.message)}", file=stream)
        for file in finding.files[:MOST_FILES_SHOWN]:
            print(f"    {printable(file)}", file=stream)
        if (more := len(finding.files) - MOST_FILES_SHOWN) > 0:
            print(f"    and {more:,} more, which --json lists", file=stream)
        print(file=stream)
    print(f"{counted(len(findings), 'finding')}." if findings else "No faults found.", file=stream)
