"""How unlike the training data a window is, judged from any system's embedding of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from soundscene.arrays import Array, Floats, Ints, constant, matmul, namespace, peak
from soundscene.training.calibration import HeldOutScores
from soundscene.training.encoder import VECTOR
from soundscene.training.examples import Examples
from soundscene.training.fit import Classifier, predict
from soundscene.training.linear.discriminant import USUAL_SHRINKAGE
from soundscene.training.linear.experts import ENOUGH_WINDOWS, Experts, fit_experts
from soundscene.training.linear.geometry import Geometry, fit_geometry

# Novelty is an excess over limits, so above this a window is (unknown).
THRESHOLD = 0.0
MEMBERS_LOST = 0.05
# The angle tells new sounds from known ones best, but is blind to how far out a window lies.
# So the distance backs it up, with a limit that is this many standard deviations more lenient.
LENIENCE = (0.0, 1.0)
# A label's usual distance starts from that of all labels, worth this many windows.
PRIOR_WINDOWS = 3

# A geometry, and the embeddings of members that it was not fitted on, with their copies.
Trial = tuple[Geometry, Examples]


@dataclass(frozen=True)
class Limits:
    """How far a member of each cell may lie from its centre."""

    highest: Floats  # [cells, 2]
    spreads: Floats  # [2]

    def excess(self, shares: Array, distances: Array) -> Array:
        over = distances - matmul(shares, self.highest.astype(np.float32))
        return peak(over / constant(self.spreads, like=over), axis=1)


@dataclass(frozen=True)
class Novelty:
    """A window is new if it lies past its `limits`, or if it is more like the counter-examples."""

    geometry: Geometry
    limits: Limits | None
    most_counter_lead: float | None

    def __call__(self, embedding: Array) -> Array:
        signs = []
        if self.limits:
            signs.append(self.limits.excess(*self.geometry.distances(embedding)))
        if self.most_counter_lead is not None:
            signs.append(_counter_lead(self.geometry.experts, embedding) - self.most_counter_lead)
        return peak(namespace(embedding).stack(signs, axis=1), axis=1)


def fit_novelty(
    classifier: Classifier, trained_on: Examples, held_out: HeldOutScores
) -> Novelty | None:
    """The limits come from groups that training had not heard. Counter-examples need none."""
    has_counter_examples = trained_on.truth.class_count > trained_on.label_count
    if not (held_out.is_enough or has_counter_examples):
        return None
    final = _geometry(classifier, trained_on)
    if not held_out.is_enough:
        return Novelty(final, None, 0.0)
    trials = [
        (
            final if each.classifier is classifier else _geometry(each.classifier, each.train),
            _embedded(each.classifier, each.unseen.members()),
        )
        for each in held_out.held_out_fits
    ]
    most_lead = _most_counter_lead(trials) if has_counter_examples else None
    return Novelty(final, _limits(trials), most_lead)


def _embedded(classifier: Classifier, examples: Examples) -> Examples:
    some = examples.at_most(ENOUGH_WINDOWS)
    return some.with_vectors(predict(classifier, some).embedding)


def _geometry(classifier: Classifier, examples: Examples) -> Geometry:
    """A linear head has its own experts. A network gets them on its embedding."""
    if isinstance(classifier, Experts):
        return fit_geometry(classifier, examples)
    embedded = _embedded(classifier, examples)
    return fit_geometry(fit_experts(embedded, USUAL_SHRINKAGE), embedded)


def _limits(trials: Sequence[Trial]) -> Limits:
    experts = trials[0][0].experts
    found = [geometry.distances(unseen.values(VECTOR)) for geometry, unseen in trials]
    shares, distances = (np.concatenate(parts) for parts in zip(*found, strict=True))
    truth = np.concatenate([unseen.targets for _, unseen in trials])  # [rows]
    kinds = np.concatenate([unseen.kinds for _, unseen in trials])  # [rows]
    of_kind = kinds == np.arange(experts.kinds)[:, None]  # [kinds, rows]
    is_original = of_kind[0]

    usual = np.stack([_usual(distances[own], truth[own], experts.labels) for own in of_kind])
    offsets = distances - shares @ usual.reshape(-1, 2)  # [rows, 2]
    spreads = offsets[is_original].std(axis=0) + 1e-3

    # A kind of copy that is labelled worse than the originals is rejected that much more often.
    is_right = shares.argmax(axis=1) % experts.labels == truth
    accuracies = np.array([is_right[own].mean() for own in of_kind]) + 1e-9
    kept = (1 - MEMBERS_LOST) * np.minimum(accuracies / accuracies[0], 1)
    pairs = zip(of_kind, kept, strict=True)
    allowances = np.stack([np.quantile(offsets[own], share, axis=0) for own, share in pairs])
    limits = Limits((usual + allowances[:, None] + spreads * LENIENCE).reshape(-1, 2), spreads)

    # All limits move together, until both measures together lose the wanted share of originals.
    shift = _upper_bound(limits.excess(shares, distances)[is_original])
    return replace(limits, highest=limits.highest + spreads * shift)


def _usual(distances: Floats, truth: Ints, labels: int) -> Floats:
    """`[labels, 2]`: each label's mean distances."""
    members = truth == np.arange(labels)[:, None]
    prior = PRIOR_WINDOWS * distances.mean(axis=0)
    counts = members.sum(axis=1, keepdims=True)
    means: Floats = (members @ distances + prior) / (counts + PRIOR_WINDOWS)
    return means


def _counter_lead(experts: Experts, vectors: Array) -> Array:
    """How far the counter-examples' logit is ahead of every label's."""
    _, logits = experts.judge(vectors)
    return logits[:, experts.labels] - peak(logits[:, : experts.labels], axis=1)


def _most_counter_lead(trials: Sequence[Trial]) -> float:
    """0, unless that would lose more members than it should."""
    leads = [
        _counter_lead(geometry.experts, unseen.originals().values(VECTOR))
        for geometry, unseen in trials
    ]
    return max(float(np.quantile(np.concatenate(leads), 1 - MEMBERS_LOST)), 0.0)


def _upper_bound(scores: Floats) -> float:
    """What a new member's score will stay under, but for the share that may be lost."""
    from scipy.special import stdtrit

    count, kept = len(scores), 1 - MEMBERS_LOST
    quantile = float(np.quantile(scores, kept, method="weibull"))
    if count * MEMBERS_LOST >= kept:
        return quantile
    # Even the highest of so few scores lies too low, so take a normal prediction bound.
    reach = stdtrit(count - 1, kept) * scores.std(ddof=1) * np.sqrt(1 + 1 / count)
    return max(quantile, float(scores.mean() + reach))
