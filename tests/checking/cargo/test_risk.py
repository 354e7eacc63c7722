import numpy as np
import pytest

from bagwise.checking.cargo.risk import Tail, conformal_cut, needed_for


@pytest.mark.parametrize(("count", "budget"), [(19, 0.05), (49, 0.02), (120, 0.01), (240, 0.02), (333, 0.1)])
def test_the_cut_spends_as_much_of_the_budget_as_it_can_and_no_more(count, budget):
    """Each of count + 1 risks is the new one in turn, which is what being exchangeable means."""
    risks = np.random.default_rng(count).random(count + 1)
    marked = sum(risk > conformal_cut(np.delete(risks, at), budget) for at, risk in enumerate(risks))
    assert marked / (count + 1) <= budget < (marked + 1) / (count + 1)


def test_an_archive_that_is_too_small_gives_its_highest_risk():
    assert [needed_for(budget) for budget in (0.01, 0.02, 0.03, 0.05)] == [99, 49, 33, 19]
    assert conformal_cut(np.array([0.1, 0.3, 0.2]), 0.01) == 0.3


@pytest.mark.parametrize("trusted", [True, False])
def test_a_tail_flags_few_honest_scores_and_those_far_beyond_them(trusted):
    scores = np.random.default_rng(0).gumbel(size=2000)
    tail = Tail.of(scores, trusted=trusted)
    assert (tail.probability(scores) > 0.5).mean() < 0.006
    assert tail.probability(np.array([12.0])) > 0.95


def test_a_few_faults_do_not_hide_each_other_in_an_untrusted_tail():
    scores = np.append(np.random.default_rng(0).normal(size=200), np.full(10, 9))
    assert (Tail.of(scores, trusted=False).probability(scores) > 0.5).sum() == 10


def test_too_few_scores_doubt_nothing():
    assert Tail.of(np.arange(5.0), trusted=True).probability(np.array([1e6])) == 0
