"""An evaluation of tags as text."""

from typing import TextIO

from soundscene.evaluation.result import Comparison
from soundscene.evaluation.tags.result import TagResult
from soundscene.outputs.text.formats import Number, write_aligned
from soundscene.outputs.text.scores import percent, write_remarks, write_title

_SHARES = ("average_precision", "precision", "recall", "f1")


def write_tag_comparison(stream: TextIO, comparison: Comparison[TagResult]) -> None:
    for result in comparison.results:
        _write_details(stream, result)
    rows = (
        [
            result.system,
            percent(result.mean_average_precision),
            Number(" to ".join(map(percent, result.interval))),
            percent(result.chance),
            percent(result.macro_f1),
        ]
        for result in comparison.results
    )
    header = ["system", "mean average precision", "95% interval", "guessing", "macro F1"]
    write_aligned(stream, header, rows)
    write_remarks(stream, comparison, [])


def _write_details(stream: TextIO, result: TagResult) -> None:
    write_title(stream, result)
    rows = (
        [tag, Number(row["clips"]), *(percent(row[name]) for name in _SHARES)]
        for tag, row in zip(result.labels, result.records(), strict=True)
    )
    write_aligned(stream, ["tag", "clips", "average precision", "precision", "recall", "F1"], rows)
    if len(result.folds) > 1:
        print(file=stream)
        rows = (
            [each["fold"], Number(each["clips"]), percent(each["mean_average_precision"])]
            for each in result.folds
        )
        write_aligned(stream, ["fold", "clips", "mean average precision"], rows)
    print(file=stream)
