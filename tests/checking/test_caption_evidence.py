"""The parts of the caption check that need no model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.captions.inputs import share_of_faults
from bagwise.checking.captions.rivals import PRIOR_USES, PairLooks, Slots
from bagwise.checking.captions.whole import WholeScores


@pytest.mark.parametrize("visible_share", [0, 0.6])
def test_a_phrases_support_is_the_likeness_to_the_other_groups_that_have_it(visible_share):
    rng, words = np.random.default_rng(0), 4
    points = rng.standard_normal((9, 5)).astype(np.float32)
    group, word = rng.integers(9, size=60), rng.integers(words, size=60)
    after = rng.integers(words, size=60) + words * (rng.random(60) >= visible_share)
    pairs = PairLooks.of(Slots(group, group, word, after, after), group, points, words)

    def plain(first, second, own):
        others = set(group[(word == first) & (after == second) & (after < words)]) - {own}
        return sum(points[other] @ points[own] for other in others) / (len(others) + PRIOR_USES)

    expected = [[plain(first, *case) for first in range(words)] for case in zip(after, group, strict=True)]
    candidates = np.tile(np.arange(words), (60, 1))
    assert_allclose(pairs.support(candidates, after[:, None], group), expected, atol=1e-5)


@pytest.mark.parametrize("share", [0.01, 0.2, 0.8])
def test_the_share_of_faults_is_found_from_likelihood_ratios(share):
    rng = np.random.default_rng(0)
    evidence = rng.standard_normal(20_000) + 3 * (rng.random(20_000) < share)
    log_ratios = 3 * evidence - 4.5
    assert share_of_faults(log_ratios, np.ones(20_000)) == pytest.approx(share, abs=0.01)


def test_only_sure_faults_are_ranked_by_how_far_off_they_are():
    log_odds, relatedness = np.array([0, 0, 40, 10, 99]), np.array([0.8, 0, 0.5, 0.1, -0.5])
    nobody = np.full(5, -1)
    ranked = WholeScores(log_odds, relatedness, nobody, nobody, True).ranked(log_odds)
    assert ranked[0] == ranked[1] == 0.5 < 0.95 < ranked[2] < ranked[3] < ranked[4] < 1
