"""Test systems, saved models and files of predictions on one corpus, as scenes or as tags."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from soundscene.data.corpus.corpus import Corpus, TagCorpus
from soundscene.data.corpus.protocol import evaluation_protocol
from soundscene.data.readers.predictions import PredictionFile
from soundscene.errors import UsageError
from soundscene.evaluation.cross_validation import cross_validate
from soundscene.evaluation.result import Comparison, Result, compare_predictions
from soundscene.evaluation.saved import score_model, score_predictions
from soundscene.evaluation.tags.predictions import (
    cross_validate_tags,
    score_tag_model,
    score_tag_predictions,
)
from soundscene.evaluation.tags.result import TagResult, compare_tag_predictions
from soundscene.model.classifier import Model
from soundscene.training.preparation import FeatureCache, resumable
from soundscene.training.system import Run, System


@dataclass(frozen=True)
class Entrants:
    """`names` are those of the systems, the models and the files, in that order."""

    systems: Sequence[System]
    models: Sequence[Model]
    files: Sequence[PredictionFile]
    names: Sequence[str]

    @property
    def gives_tags(self) -> dict[str, bool]:
        """For each model and file."""
        kinds = [bool(model.thresholds) for model in self.models]
        kinds += [each.is_given is not None for each in self.files]
        return dict(zip(self.names[len(self.systems) :], kinds, strict=True))

    def check_for_tags(self) -> None:
        for system in self.systems:
            system.as_linear()
        if scenes := [name for name, gives_tags in self.gives_tags.items() if not gives_tags]:
            raise UsageError(
                f'"{scenes[0]}" gives one scene at a time, and cannot be scored on tags.'
            )

    def compare(self, corpus: Corpus, folds: int, run: Run) -> Comparison[Result | TagResult]:
        if isinstance(corpus, TagCorpus):
            return self._on_tags(corpus, folds, run)
        return self._on_scenes(corpus, folds, run)

    def _on_scenes(self, corpus: Corpus, folds: int, run: Run) -> Comparison[Result]:
        tested = [score_model(model, corpus) for model in self.models]
        tested += [score_predictions(each, corpus) for each in self.files]
        if self.systems:
            protocol = evaluation_protocol(corpus, run.seed, folds)
            with resumable(run, "evaluate", corpus.digest, self.systems) as run:
                tested[:0] = [
                    cross_validate(system, FeatureCache(system, corpus, run), protocol, run)
                    for system in self.systems
                ]
        named = zip(tested, self.names, strict=True)
        return compare_predictions([replace(each, system=name) for each, name in named])

    def _on_tags(self, corpus: TagCorpus, folds: int, run: Run) -> Comparison[TagResult]:
        tested = [score_tag_model(model, corpus) for model in self.models]
        tested += [score_tag_predictions(each, corpus) for each in self.files]
        if self.systems:
            protocol = evaluation_protocol(corpus, run.seed, folds)
            tested[:0] = [cross_validate_tags(each, corpus, protocol, run) for each in self.systems]
        named = zip(tested, self.names, strict=True)
        return compare_tag_predictions([replace(each, system=name) for each, name in named])
