"""Several classifiers of one window, fused by a rule."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Floats, namespace
from soundscene.choices import Rule, Weighting
from soundscene.fusion import fuse, vote_weights
from soundscene.training.encoder import Features
from soundscene.training.examples import Examples
from soundscene.training.fit import Classifier, Scores


@dataclass(frozen=True)
class Vote:
    """A voter abstains by giving zeros. `lead` names the one whose embedding stands for all."""

    voters: Mapping[str, Classifier]
    rule: Rule
    lead: str
    weights: Floats | None = None

    def __call__(self, features: Features) -> Scores:
        scores = {name: voter(features) for name, voter in self.voters.items()}
        # A lone side network still needs the rule, which answers for it where it abstains.
        if list(scores) != ["side"] and len(scores) == 1:
            return scores[self.lead]
        each = {name: score.probabilities for name, score in scores.items()}
        xp = namespace(each[self.lead])
        stacked = xp.stack(list(each.values()), axis=1)
        fused = fuse(stacked, self.rule, self.weights)
        return Scores(fused, scores[self.lead].embedding, each)


def weigh(held_out: list[tuple[Examples, Floats]], labels: int, weighting: Weighting) -> Floats:
    """One voter's weights, from its probabilities for windows that it was not trained on."""
    truth, predicted = [np.zeros(0, int)], [np.zeros(0, int)]
    for examples, probabilities in held_out:
        by_clip = examples.by_clip(probabilities)
        voted = by_clip.any(axis=1)
        truth.append(examples.clip_targets[voted])
        predicted.append(by_clip[voted].argmax(axis=1))
    return vote_weights(np.concatenate(truth), np.concatenate(predicted), labels, weighting)
