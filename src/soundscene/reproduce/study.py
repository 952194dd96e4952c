"""One run of a paper's experiments: its data, and the work that its tables share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from soundscene.choices import PredictionFormat
from soundscene.data.corpus.corpus import Corpus
from soundscene.data.corpus.protocol import EvaluationProtocol
from soundscene.data.corpus.splits import Split
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.result import Result, score
from soundscene.files import safe_name
from soundscene.loading import load
from soundscene.model.archive import ClassifyJob
from soundscene.model.decision import SceneDecision
from soundscene.outputs.text.predictions import NamedPrediction, prediction_rows, write_predictions
from soundscene.parallel.resuming import map_resumably
from soundscene.parallel.runtime import RuntimeOptions
from soundscene.progress import log
from soundscene.reproduce.folder import ResultsFolder
from soundscene.training.calibrated import Calibrated
from soundscene.training.calibration import HeldOutScores
from soundscene.training.export import to_model
from soundscene.training.fit import Fit
from soundscene.training.neural.system import NeuralSystem
from soundscene.training.preparation import FeatureCache, Prepared
from soundscene.training.system import Run


@dataclass(kw_only=True)
class Study:
    system: NeuralSystem
    baseline: NeuralSystem
    corpus: Corpus
    protocol: EvaluationProtocol
    run: Run
    folder: ResultsFolder
    unlabelled: Sequence[Path]
    is_own_dataset: bool
    problems: list[str] = field(default_factory=list)
    _features: dict[str, FeatureCache] = field(default_factory=dict)
    _results: dict[NeuralSystem, Result] = field(default_factory=dict)
    _unlabelled_shares: dict[Path, dict[str, list[float]]] = field(default_factory=dict)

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

        predictions = cross_validate(
            system, self.features(system), self.protocol, self.run, keep_model
        )
        for split in self.protocol.splits:
            file = f"predictions/{safe_name(f'{name}-fold{split.name}')}.csv"
            self._write(file, "csv", list(prediction_rows(predictions, split.name)))
        self._results[system] = score(predictions)
        return self._results[system]

    def model_path(self, system: NeuralSystem, name: str) -> Path:
        return self.folder.output(f"models/{system.name}-{safe_name(name)}.onnx").path

    def train_on_everything(self) -> Path:
        prepared = self.features(self.system).for_training_on(self.corpus)
        fit = self.system.fit(prepared.examples, prepared.spec, self.run)
        return self._save(self.system, prepared, fit, "all")

    def submit(self, name: str, models: Sequence[Path]) -> str:
        """Write the models' mean prediction for the unlabelled set, in both challenge forms."""
        answers: dict[str, list[list[float]]] = {}
        labels = self.corpus.labels
        for path in models:
            for file, shares in self._shares_of_unlabelled(path).items():
                answers.setdefault(file, []).append(shares)
        rows = [
            (file, SceneDecision(labels).predict(np.mean(each, 0)))
            for file, each in answers.items()
        ]
        self._write(f"submissions/{name}.tsv", "dcase2020", rows)
        self._write(f"submissions/{name}.txt", "dcase2017", rows)
        return f"submissions/{name}.txt"

    def _shares_of_unlabelled(self, path: Path) -> dict[str, list[float]]:
        if path not in self._unlabelled_shares:
            model = load(path, device=self.run.runtime.device_beside_torch)
            job = ClassifyJob(model, model.decision())
            with map_resumably(job, self.unlabelled, RuntimeOptions()) as results:
                self._unlabelled_shares[path] = {
                    file: [each.probabilities.get(label, 0) for label in self.corpus.labels]
                    for file, each in results
                }
            self.problems += [each for each in results.problems if each not in self.problems]
        return self._unlabelled_shares[path]

    def _save(self, system: NeuralSystem, train: Prepared, fit: Fit, name: str) -> Path:
        path = self.model_path(system, name)
        model = to_model(
            system, train, Calibrated(fit.classifier, HeldOutScores(())), fit.size, self.run, {}
        )
        model.save(path, overwrite=self.folder.overwrite)
        return path

    def _write(
        self, relative: str, file_format: PredictionFormat, rows: Sequence[NamedPrediction]
    ) -> None:
        with self.folder.output(relative).replacing_text() as stream:
            write_predictions(stream, file_format, self.corpus.labels, rows)
