"""From a fitted classifier to its model file."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from soundscene.arrays import Array
from soundscene.model.classifier import Model
from soundscene.model.graph import build
from soundscene.model.metadata import NOVELTY, PROBABILITIES, Metadata
from soundscene.training.alterations import SHORTEST_CUT_SECONDS
from soundscene.training.calibrated import Calibrated
from soundscene.training.linear.novelty import THRESHOLD
from soundscene.training.preparation import Prepared
from soundscene.training.size import Size
from soundscene.training.system import Run, System


def to_model(
    system: System,
    prepared: Prepared,
    calibrated: Calibrated,
    size: Size,
    run: Run,
    summary: Mapping[str, Any],
) -> Model:
    def outputs(waveform: Array) -> dict[str, Array]:
        probabilities, novelty = calibrated(prepared.front_end(waveform))
        return {PROBABILITIES: probabilities} | ({} if novelty is None else {NOVELTY: novelty})

    corpus = prepared.corpus
    metadata = Metadata(
        system=system.name,
        labels=corpus.labels,
        sample_rate=prepared.spec.window.sample_rate,
        settings=system.described(),
        training={
            "clips": len(corpus.clips),
            "groups": len(set(corpus.groups.tolist())),
            "seconds": round(sum(facts.seconds for facts in corpus.facts), 1),
            "clips_per_label": dict(sorted(Counter(c.label for c in corpus.clips).items())),
            "seed": run.seed,
            "temperature": calibrated.temperature,
            "size": asdict(size),
            **summary,
        },
        clip_hashes=tuple(sorted({facts.digest for facts in corpus.facts})),
        unknown_threshold=THRESHOLD if calibrated.novelty else None,
        # Repeated, so brief a clip is a buzz that no copy in training was like.
        unknown_under_seconds=min(SHORTEST_CUT_SECONDS, *(f.seconds / 2 for f in corpus.facts)),
    )
    return Model(build(outputs, prepared.spec.window, metadata))
