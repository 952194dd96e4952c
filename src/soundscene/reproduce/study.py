"""One run of a paper's experiments: its data, and the work that its tables share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from soundscene.choices import PredictionFormat
from soundscene.data.corpus import Corpus
from soundscene.data.splits import Protocol, Split
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.result import Result, score
from soundscene.files import make_folder, replacing_text, safe_name
from soundscene.model.archive import classify_files
from soundscene.model.classifier import Model, load
from soundscene.model.prediction import Prediction
from soundscene.outputs.predictions import Row, outcome_rows, write_predictions
from soundscene.progress import log
from soundscene.training.calibration import HeldOut
from soundscene.training.examples import Examples
from soundscene.training.export import to_model
from soundscene.training.neural import NeuralSystem
from soundscene.training.preparation import Prepared, prepare
from soundscene.training.system import Fit, Run


@dataclass(kw_only=True)
class Study:
    system: NeuralSystem
    baseline: NeuralSystem
    corpus: Corpus
    protocol: Protocol
    run: Run
    folder: Path
    unlabelled: Sequence[Path]
    is_own_dataset: bool
    problems: list[str] = field(default_factory=list)
    _prepared: dict[str, Prepared] = field(default_factory=dict)
    _results: dict[NeuralSystem, Result] = field(default_factory=dict)

    def prepared(self, system: NeuralSystem) -> Prepared:
        """Variants use the features of the whole system."""
        whole = self.system if system.name == self.system.name else self.baseline
        if whole.name not in self._prepared:
            self._prepared[whole.name] = prepare(whole, self.corpus, self.run)
        return self._prepared[whole.name]

    @property
    def voters(self) -> tuple[str, ...]:
        return self.system.voters(self.prepared(self.system).form)

    def result(self, system: NeuralSystem, name: str) -> Result:
        """Cross-validate once. The paper's system and its baseline also keep each fold's model."""
        if system in self._results:
            return self._results[system]
        log.info("Running %s.", name)
        is_whole = system in (self.system, self.baseline)

        def keep_model(split: Split, train: Examples, fit: Fit) -> None:
            if is_whole:
                self._model(system, train, fit).save(self.model_path(system, f"fold{split.name}"))

        outcome = cross_validate(system, self.prepared(system), self.protocol, self.run, keep_model)
        for split in self.protocol.splits:
            file = f"predictions/{safe_name(f'{name}-fold{split.name}')}.csv"
            self._write(file, "csv", list(outcome_rows(outcome, split.name)))
        self._results[system] = score(outcome)
        return self._results[system]

    def model_path(self, system: NeuralSystem, name: str) -> Path:
        return make_folder(self.folder / "models") / f"{system.name}-{safe_name(name)}.onnx"

    def train_on_everything(self) -> Path:
        prepared = self.prepared(self.system)
        fit = self.system.fit(prepared.examples, prepared.form, self.run)
        path = self.model_path(self.system, "all")
        self._model(self.system, prepared.examples, fit).save(path)
        return path

    def submit(self, name: str, models: Sequence[Path]) -> str:
        """Write the models' mean prediction for the unlabelled set, in both challenge forms."""
        answers: dict[str, list[list[float]]] = {}
        for path in models:
            with classify_files(load(path), self.unlabelled) as results:
                for file, prediction in results:
                    answers.setdefault(file, []).append(list(prediction.probabilities.values()))
            self.problems += [each for each in results.problems if each not in self.problems]
        labels = self.corpus.labels
        rows = [(file, Prediction.of(labels, np.mean(each, 0))) for file, each in answers.items()]
        self._write(f"submissions/{name}.tsv", "dcase2020", rows)
        self._write(f"submissions/{name}.txt", "dcase2017", rows)
        return f"submissions/{name}.txt"

    def _model(self, system: NeuralSystem, train: Examples, fit: Fit) -> Model:
        return to_model(system, self.prepared(system), train, fit, HeldOut(()), self.run, {})

    def _write(self, relative: str, form: PredictionFormat, rows: Sequence[Row]) -> None:
        path = self.folder / relative
        make_folder(path.parent)
        with replacing_text(path) as stream:
            write_predictions(stream, form, self.corpus.labels, rows)
