"""Several classifiers of one window, fused by a rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from soundscene.arrays import Floats, namespace
from soundscene.choices import Rule, Weighting
from soundscene.fusion import fuse, vote_weights
from soundscene.training.encoder import Features
from soundscene.training.examples import Examples
from soundscene.training.fit import Classifier, Scores

# An accuracy from fewer is uncertain by over ten points, which is more than epochs or views differ.
LEAST_VALIDATION_CLIPS = 50
TOO_FEW_TO_TUNE = f"Fewer than {LEAST_VALIDATION_CLIPS} clips validate"

HeldOut = Sequence[tuple[Examples, Floats]]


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


def can_tune(validation: Sequence[Examples]) -> bool:
    """Whether there are enough clips to choose an epoch or to weigh a vote."""
    return sum(len(each.members().clips) for each in validation) >= LEAST_VALIDATION_CLIPS


def weigh(voters: Sequence[HeldOut], labels: int, weighting: Weighting) -> Floats:
    """`[voters, labels]`, from each one's probabilities for windows that it was not trained on."""
    weights = []
    for held_out in voters:
        truth, predicted = [], []
        for examples, probabilities in held_out:
            by_clip = examples.by_clip(probabilities)
            voted = by_clip.any(axis=1)
            truth += examples.clip_targets[voted].tolist()
            predicted += by_clip[voted].argmax(axis=1).tolist()
        # One voter's weights mean nothing beside another's that were not measured.
        if len(truth) < LEAST_VALIDATION_CLIPS:
            return np.ones((len(voters), labels))
        weights.append(vote_weights(np.array(truth), np.array(predicted), labels, weighting))
    return np.stack(weights)
