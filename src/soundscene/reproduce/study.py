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
from soundscene.files import safe_name
from soundscene.model.archive import classify_files
from soundscene.model.classifier import load
from soundscene.model.prediction import Prediction
from soundscene.outputs.predictions import Row, outcome_rows, write_predictions
from soundscene.progress import log
from soundscene.reproduce.folder import ResultsFolder
from soundscene.training.calibration import HeldOut
from soundscene.training.export import to_model
from soundscene.training.neural import NeuralSystem
from soundscene.training.preparation import FeatureCache, Prepared
from soundscene.training.system import Fit, Run


@dataclass(kw_only=True)
class Study:
    system: NeuralSystem
    baseline: NeuralSystem
    corpus: Corpus
    protocol: Protocol
    run: Run
    folder: ResultsFolder
    unlabelled: Sequence[Path]
    is_own_dataset: bool
    problems: list[str] = field(default_factory=list)
    _features: dict[str, FeatureCache] = field(default_factory=dict)
    _results: dict[NeuralSystem, Result] = field(default_factory=dict)

    def features(self, system: NeuralSystem) -> FeatureCache:
        """Variants use the features of the whole system."""
        whole = self.system if system.name == self.system.name else self.baseline
        return self._features.setdefault(whole.name, FeatureCache(whole, self.corpus, self.run))

    @property
    def voters(self) -> tuple[str, ...]:
        return self.system.voters(self.system.choose_input(self.corpus))

    def result(self, system: NeuralSystem, name: str) -> Result:
        """Cross-validate once. The paper's system and its baseline also keep each fold's model."""
        if system in self._results:
            return self._results[system]
        log.info("Running %s.", name)
        is_whole = system in (self.system, self.baseline)

        def keep_model(split: Split, train: Prepared, fit: Fit) -> None:
            if is_whole:
                self._save(system, train, fit, f"fold{split.name}")

        outcome = cross_validate(system, self.features(system), self.protocol, self.run, keep_model)
        for split in self.protocol.splits:
            file = f"predictions/{safe_name(f'{name}-fold{split.name}')}.csv"
            self._write(file, "csv", list(outcome_rows(outcome, split.name)))
        self._results[system] = score(outcome)
        return self._results[system]

    def model_path(self, system: NeuralSystem, name: str) -> Path:
        return self.folder.output(f"models/{system.name}-{safe_name(name)}.onnx").path

    def train_on_everything(self) -> Path:
        prepared = self.features(self.system).for_training_on(self.corpus)
        fit = self.system.fit(prepared.examples, prepared.form, self.run)
        return self._save(self.system, prepared, fit, "all")

    def submit(self, name: str, models: Sequence[Path]) -> str:
        """Write the models' mean prediction for the unlabelled set, in both challenge forms."""
        answers: dict[str, list[list[float]]] = {}
        labels = self.corpus.labels
        for path in models:
            with classify_files(load(path), self.unlabelled) as results:
                for file, prediction in results:
                    shares = [prediction.probabilities.get(label, 0) for label in labels]
                    answers.setdefault(file, []).append(shares)
            self.problems += [each for each in results.problems if each not in self.problems]
        rows = [(file, Prediction.of(labels, np.mean(each, 0))) for file, each in answers.items()]
        self._write(f"submissions/{name}.tsv", "dcase2020", rows)
        self._write(f"submissions/{name}.txt", "dcase2017", rows)
        return f"submissions/{name}.txt"

    def _save(self, system: NeuralSystem, train: Prepared, fit: Fit, name: str) -> Path:
        path = self.model_path(system, name)
        model = to_model(system, train, fit, HeldOut(()), self.run, {})
        model.save(path, overwrite=self.folder.overwrite)
        return path

    def _write(self, relative: str, form: PredictionFormat, rows: Sequence[Row]) -> None:
        with self.folder.output(relative).replacing_text() as stream:
            write_predictions(stream, form, self.corpus.labels, rows)
