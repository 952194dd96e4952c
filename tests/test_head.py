"""The linear head and its novelty, on plain arrays."""

import sys

import numpy as np
import pytest
from sklearn.covariance import EmpiricalCovariance
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from soundscene.training.encoder import VECTOR
from soundscene.training.linear.discriminant import fit_discriminants
from soundscene.training.linear.head import fit_head


def clouds(count, seed, *, labels=4, features=20, apart=0.6):
    """Vectors with correlated features around each label's centre, and their labels."""
    shape = np.random.default_rng(0)
    centres = shape.normal(0, apart, (labels, features))
    mixing = np.eye(features) + shape.normal(0, 0.15, (features, features))
    targets = np.arange(count) % labels
    noise = np.random.default_rng(seed).normal(size=(count, features)) @ mixing
    return ((centres[targets] + noise) * shape.uniform(1, 50, features)).astype(np.float32), targets


class Ridged(EmpiricalCovariance):
    def __init__(self, ridge=0.0):
        super().__init__()
        self.ridge = ridge

    def fit(self, vectors, y=None):
        super().fit(vectors)
        self.covariance_ += self.ridge * np.eye(vectors.shape[1])
        return self


@pytest.mark.parametrize(("count", "shrinkage"), [(400, 1e-3), (400, 1.0), (12, 0.3)])
def test_the_discriminant_is_scikit_learns_up_to_its_scale(count, shrinkage):
    (vectors, targets), (others, _) = clouds(count, 1), clouds(50, 2)
    (ours,) = fit_discriminants(vectors, targets, 4, [shrinkage])
    theirs = LinearDiscriminantAnalysis("lsqr", covariance_estimator=Ridged(shrinkage))
    expected = theirs.fit(ours.standardise(vectors), targets).decision_function(
        ours.standardise(others)
    )
    logits, expected = (x - x.mean(axis=1, keepdims=True) for x in (ours.logits(others), expected))
    np.testing.assert_allclose(logits / logits.std(), expected / expected.std(), atol=1e-3)


def test_a_label_with_many_examples_weighs_no_more():
    (vectors, targets), (others, _) = clouds(80, 1), clouds(50, 2)
    repeated = np.r_[np.arange(80), np.tile(np.flatnonzero(targets == 0), 9)]
    (plain,), (skewed,) = (
        fit_discriminants(vectors[rows], targets[rows], 4) for rows in (np.arange(80), repeated)
    )
    np.testing.assert_allclose(skewed.logits(others), plain.logits(others), atol=1e-2)


def test_a_head_is_honest_and_loses_one_member_in_twenty():
    (vectors, targets), (members, truth) = clouds(1000, 1, apart=0.4), clouds(4000, 2, apart=0.4)
    head = fit_head(vectors, targets, np.arange(1000) // 2)
    probabilities, novelty = head({VECTOR: members})
    accuracy = np.mean(probabilities.argmax(axis=1) == truth)
    assert 0.6 < accuracy < 0.95
    assert probabilities.max(axis=1).mean() == pytest.approx(accuracy, abs=0.03)
    assert np.mean(novelty > 0) == pytest.approx(0.05, abs=0.02)
    assert np.mean(head({VECTOR: 3 * members})[1] > 0) > 0.95


def test_fitting_a_head_opens_no_file():
    (vectors, targets), opened = clouds(100, 1), []
    fit_head(vectors, targets, np.arange(100))  # The first call imports what it needs.
    sys.addaudithook(lambda event, given: event == "open" and opened.append(given[0]))
    fit_head(vectors, targets, np.arange(100))
    # The cores and the loaded libraries are looked up in the system's own files.
    assert [name for name in opened if not str(name).startswith(("/proc/", "/sys/"))] == []
