"""Choose what a model hears from its training clips."""

from dataclasses import dataclass

import numpy as np

from soundscene.audio.windows import Window
from soundscene.data.corpus.corpus import Corpus

WINDOW_SECONDS = (1.0, 10.0)
# Resamplers and codecs already dull the last twelfth or so below their limit.
CLEAN_SHARE_OF_BAND = 0.925
LOWEST_TOP_HERTZ = 3400.0


@dataclass(frozen=True)
class InputSpec:
    """What a front end is built for. Above `top_hertz`, some label's files hold no sound."""

    window: Window
    top_hertz: float


def usual_seconds(corpus: Corpus) -> float:
    median = float(np.median([facts.seconds for facts in corpus.facts]))
    return float(np.clip(round(median, 1), *WINDOW_SECONDS))


def shared_band(corpus: Corpus, sample_rate: int) -> float:
    """If a quarter of one label's files lack the highest frequencies, those would give it away."""
    bandwidths = np.array([facts.bandwidth_hertz for facts in corpus.facts])
    shared = min(
        np.quantile(bandwidths[members], 0.25, method="higher") for members in corpus.members.T
    )
    return float(max(CLEAN_SHARE_OF_BAND * min(shared, sample_rate / 2), LOWEST_TOP_HERTZ))
