import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score

from bagwise.checking.classifier import NoisyLogistic, roc_auc, roc_aucs

WEIGHTS = np.float32([3, 1.5, 0])
VAGUE = NoisyLogistic(np.float32([1, 1, 1]), 0.0, np.float32([1, 1, 1]))


def cases(count, share, *, seed):
    """Unit Gaussians at ±WEIGHTS/2, whose log likelihood ratio is exactly evidence · WEIGHTS."""
    rng = np.random.default_rng(seed)
    is_fault = rng.random(count) < share
    evidence = rng.normal(size=(count, 3)) + np.where(is_fault, -0.5, 0.5)[:, None] * WEIGHTS
    return evidence.astype(np.float32), is_fault


@pytest.mark.parametrize("share", [0.03, 0.2])
def test_known_weights_and_share_are_recovered(share):
    observed, decoys = cases(20_000, share, seed=0)[0], cases(20_000, 0.98, seed=1)[0]
    fit = VAGUE.refitted(observed, decoys, l2=0.1)
    assert_allclose(fit.weights, WEIGHTS, atol=0.25)
    assert fit.noise_rate == pytest.approx(share, rel=0.2)


@pytest.mark.parametrize("share", [0.03, 0.2])
def test_calibrated_probabilities_are_honest(share):
    (observed, is_fault), (decoys, _) = cases(20_000, share, seed=0), cases(20_000, 0.98, seed=1)
    overconfident = NoisyLogistic(3 * WEIGHTS, 2.0, VAGUE.spreads)
    probability = overconfident.calibrated(observed, decoys).probability(observed)
    assert probability.mean() == pytest.approx(is_fault.mean(), rel=0.15)
    doubted = probability > 0.5
    assert probability[doubted].mean() == pytest.approx(is_fault[doubted].mean(), abs=0.05)


def test_a_few_cases_hardly_move_the_prior_weights():
    fit = VAGUE.refitted(cases(5, 0, seed=0)[0], cases(5, 1, seed=1)[0])
    assert_allclose(fit.weights, VAGUE.weights, atol=0.1)


def test_without_decoys_nothing_is_learnt():
    observed, _ = cases(50, 0.1, seed=0)
    assert VAGUE.refitted(observed, observed[:0]) is VAGUE.calibrated(observed, observed[:0]) is VAGUE


def test_extreme_scores_keep_their_order():
    assert (np.diff(VAGUE.probability(np.float32([[-9, -9, -9], [-9, -9, -8], [40, 40, 40]]))) < 0).all()


def area(high, low):
    return roc_auc_score([1] * len(high) + [0] * len(low), [*high, *low])


@pytest.mark.parametrize("seed", range(3))
def test_each_group_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    high, low = rng.normal(1, size=200).round(seed), rng.normal(size=300).round(seed)
    of_high, of_low = rng.integers(5, size=200), rng.integers(5, size=300)
    areas, cases = roc_aucs(high, low, of_high, of_low, 6)
    for group in range(5):
        assert areas[group] == pytest.approx(area(high[of_high == group], low[of_low == group]))
        assert cases[group] == min((of_high == group).sum(), (of_low == group).sum())
    assert cases[5] == 0
    assert roc_auc(high, low) == pytest.approx(area(high, low))


def test_scores_that_all_tie_are_at_chance():
    assert roc_auc(np.zeros(9), np.zeros(7)) == 0.5
