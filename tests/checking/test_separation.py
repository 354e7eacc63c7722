import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from bagwise.checking.separation import separation, separations


def area(high, low):
    return roc_auc_score([1] * len(high) + [0] * len(low), [*high, *low])


@pytest.mark.parametrize("seed", range(3))
def test_each_group_matches_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    high, low = rng.normal(1, size=200), rng.normal(size=300)
    of_high, of_low = rng.integers(5, size=200), rng.integers(5, size=300)
    areas, cases = separations(high, low, of_high, of_low, 6)
    for group in range(5):
        assert areas[group] == pytest.approx(area(high[of_high == group], low[of_low == group]))
        assert cases[group] == min((of_high == group).sum(), (of_low == group).sum())
    assert cases[5] == 0
    assert separation(high, low) == pytest.approx(area(high, low))


def test_scores_that_all_tie_separate_nothing():
    assert separation(np.zeros(9), np.zeros(7)) <= 0.5
