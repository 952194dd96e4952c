"""From a fitted classifier to its model file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from soundscene.arrays import Array
from soundscene.model.classifier import Model
from soundscene.model.graph import build
from soundscene.model.metadata import NOVELTY, PROBABILITIES, Metadata
from soundscene.training.calibration import HeldOut, tempered
from soundscene.training.novelty import fit_novelty
from soundscene.training.preparation import Prepared
from soundscene.training.system import Fit, Run, System


def to_model(
    system: System,
    prepared: Prepared,
    fit: Fit,
    held_out: HeldOut,
    run: Run,
    summary: Mapping[str, Any],
) -> Model:
    trained_on = prepared.examples
    is_calibrated = run.calibrate and held_out.is_enough
    temperature = held_out.temperature() if is_calibrated else 1.0
    classifier = tempered(fit.classifier, temperature)
    novelty = None
    if is_calibrated and system.unknown:
        novelty = fit_novelty(fit.classifier, trained_on, held_out)

    def outputs(waveform: Array) -> dict[str, Array]:
        scores = classifier(prepared.front_end(waveform))
        extra = {NOVELTY: novelty(scores.embedding)} if novelty else {}
        return {PROBABILITIES: scores.probabilities, **extra}

    corpus = trained_on.corpus
    metadata = Metadata(
        system=system.name,
        labels=corpus.labels,
        sample_rate=prepared.form.window.sample_rate,
        settings=system.described(),
        training={
            "clips": len(corpus.clips),
            "groups": len(set(corpus.groups.tolist())),
            "seconds": round(sum(facts.seconds for facts in corpus.facts), 1),
            "clips_per_label": dict(sorted(Counter(c.label for c in corpus.clips).items())),
            "seed": run.seed,
            "temperature": temperature if is_calibrated else None,
            "size": asdict(fit.size),
            **summary,
        },
        clip_hashes=tuple(sorted({facts.digest for facts in corpus.facts})),
        unknown_threshold=novelty.threshold if novelty else None,
    )
    return Model(build(outputs, prepared.form.window, metadata))
