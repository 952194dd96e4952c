"""A study's tables and figures, as Markdown and JSON."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from soundscene.errors import printable
from soundscene.reproduce.folder import ResultsFolder
from soundscene.reproduce.study import Study
from soundscene.training.neural.system import NeuralSystem
from soundscene.training.settings import shown

Cells = Mapping[str, float | None]


@dataclass(frozen=True)
class Table:
    """`rows[row][column]` is a score from 0 to 1. `paper` is filled only on the paper's data."""

    title: str
    rows: Mapping[str, Cells]
    paper: Mapping[str, Cells]

    def markdown(self) -> list[str]:
        columns = list(next(iter(self.rows.values())))
        lines = [["", *map(_escaped, columns)], ["---", *["---:"] * len(columns)]]
        for name, scores in self.rows.items():
            lines.append([_escaped(name), *(self._cell(name, scores, each) for each in columns)])
        return [f"## {self.title}", "", *(f"| {' | '.join(line)} |" for line in lines), ""]

    def _cell(self, row: str, scores: Cells, column: str) -> str:
        own, theirs = scores[column], self.paper.get(row, {}).get(column)
        text = "–" if own is None else f"{100 * own:.1f}"
        return text if theirs is None else f"{text} (paper {100 * theirs:.4g})"


@dataclass
class WriteUp:
    title: str
    summary: str
    settings: dict[str, dict[str, Any]]
    shows_paper: bool
    notes: list[str]
    problems: list[str]
    tables: list[Table] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)
    submissions: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, title: str, study: Study) -> "WriteUp":
        corpus = study.corpus
        return cls(
            title,
            f"{len(corpus.clips):,} clips of {len(corpus.labels)} labels, "
            f"{study.protocol.description}, with seed {study.run.seed}. Scores are in per cent.",
            {system.name: system.described() for system in (study.system, study.baseline)},
            study.is_own_dataset,
            list(study.protocol.notes),
            list(corpus.problems),
        )

    def add_table(
        self, title: str, rows: Mapping[str, Cells], paper: Mapping[str, Cells] | None = None
    ) -> None:
        self.tables.append(Table(title, rows, paper if paper and self.shows_paper else {}))

    def markdown(self) -> str:
        lines = [f"# {self.title}", "", self.summary, ""]
        if not self.shows_paper:
            lines += ["This is not the paper's dataset, so its figures are not shown.", ""]
        lines += [line for note in self.notes for line in (_escaped(note), "")]
        lines += [line for table in self.tables for line in table.markdown()]
        for title, file in self.figures.items():
            lines += [f"## {title}", "", f"![{title}]({file})", ""]
        if self.submissions:
            listed = (f"- {title}: `{file}`" for title, file in self.submissions.items())
            lines += ["## Submissions", "", *listed, ""]
        lines += ["## Settings", ""]
        for name, settings in self.settings.items():
            lines.append(f"- {name}: `{' '.join(f'{k}={shown(v)}' for k, v in settings.items())}`")
        return "\n".join(lines) + "\n"

    def save(self, folder: ResultsFolder) -> None:
        folder.output("results.json").write_text(json.dumps(asdict(self), indent=2) + "\n")
        folder.output("results.md").write_text(self.markdown())


@dataclass(frozen=True, kw_only=True)
class Paper:
    """`variants` lists the further networks that its experiments train in each fold."""

    title: str
    dataset: str
    baseline: str
    variants: Callable[[NeuralSystem], Sequence[NeuralSystem]]
    conduct: Callable[[Study, WriteUp], None]


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*|<>\[\]&]|(?<!\w)_", r"\\\g<0>", printable(text))
