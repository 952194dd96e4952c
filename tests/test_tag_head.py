"""The numerical parts of tags, against scikit-learn and brute force."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import Ridge
from sklearn.metrics import average_precision_score
from sounds import RATE, sound

from soundscene.model.smoothing import best_switches
from soundscene.model.tag_decision import anywhere
from soundscene.training.tags.head import fit_tag_head
from soundscene.training.tags.mixtures import Mixer
from soundscene.training.tags.precision import average_precision
from soundscene.training.tags.regression import fit_regressions

seeds = st.integers(0, 10_000)


@pytest.mark.parametrize("rows", [30, 300])
def test_an_unchecked_cell_has_no_say(rows):
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(rows, 50)).astype(np.float32)
    tags = np.where(generator.random((rows, 3)) < [0, 0.3, 0.7], np.nan, vectors[:, :3] > 0.5)
    (fitted,) = fit_regressions(vectors, tags, [0.5])
    limited = 3 * fitted.limiter(vectors)
    for tag, is_checked in enumerate(~np.isnan(tags.T)):
        peer = Ridge(0.5 * rows).fit(limited[is_checked], tags[is_checked, tag])
        np.testing.assert_allclose(fitted(vectors)[:, tag], peer.predict(limited), atol=0.01)


def test_the_probabilities_are_honest_and_the_threshold_is_near_the_best():
    generator = np.random.default_rng(0)
    vectors = generator.normal(size=(6000, 20)).astype(np.float32)
    chances = expit(3 * vectors[:, :2] - [1, 3])
    tags, folds = np.float32(generator.random(chances.shape) < chances), np.arange(3000) % 5
    head = fit_tag_head(vectors[:3000], tags[:3000], [(folds != n, folds == n) for n in range(5)])
    probabilities, truth = head(vectors[3000:]), tags[3000:] == 1
    assert np.abs(probabilities - chances[3000:]).mean() < 0.04

    def f1(threshold):
        is_given = probabilities >= threshold
        return 2 * (is_given & truth).sum(axis=0) / (is_given.sum(axis=0) + truth.sum(axis=0))

    best = np.max([f1(threshold) for threshold in np.linspace(0.05, 0.95, 19)], axis=0)
    assert (f1(np.array(head.thresholds)) > best - 0.03).all()


@given(seeds)
def test_average_precision_is_scikit_learns_with_ties_and_weights(seed):
    generator = np.random.default_rng(seed)
    scores, weights = generator.integers(6, size=20) / 5, generator.exponential(size=(20, 2))
    truth = np.arange(20) <= generator.integers(19)
    expected = [average_precision_score(truth, scores, sample_weight=each) for each in weights.T]
    np.testing.assert_allclose(average_precision(scores, truth, weights), expected)


@given(seeds, st.integers(1, 8), st.floats(0, 3))
def test_each_switch_takes_the_best_of_all_paths(seed, steps, penalty):
    evidence = np.random.default_rng(seed).normal(0, 2, (steps, 2))
    for own, path in zip(evidence.T, best_switches(evidence, penalty).T, strict=True):
        paths = np.array([path, *product([0, 1], repeat=steps)], int)
        worth = paths @ own - penalty * np.abs(np.diff(paths)).sum(axis=1)
        assert worth[0] == pytest.approx(worth.max())


@given(seeds, st.integers(1, 300))
def test_a_whole_lies_between_its_mean_and_its_best_window(seed, windows):
    logits = np.random.default_rng(seed).normal(-2, 3, (windows, 3))
    whole = anywhere(expit(logits))
    assert (expit(logits.mean(axis=0)) - 1e-6 <= whole).all()
    assert (whole <= expit(logits.max(axis=0)) + 1e-6).all()


def test_an_hour_counts_one_clear_event_but_not_chance():
    logits = np.random.default_rng(0).normal(-3, 1.2, (720, 10))
    assert (logits > 0).any(axis=0).sum() >= 9
    logits[300:302, 0] = 4
    assert (anywhere(expit(logits)) > 0.5).tolist() == [True] + 9 * [False]


@given(seeds)
def test_a_mixture_has_the_tags_of_its_parts(seed):
    windows = [sound(tags, 0, 1) for tags in (["hum"], ["hiss"], [])]
    mixer = Mixer(windows, np.array([[1, np.nan], [0, 1], [0, 0]]), RATE)
    mixture, used = mixer.draw(np.random.default_rng(seed))
    assert (mixture.shape, np.isfinite(mixture).all()) == ((1, RATE), True)
    hiss = 1 if 1 in used else np.nan if 0 in used else 0
    np.testing.assert_array_equal(mixer.tags_of(used), [0 in used, hiss])
