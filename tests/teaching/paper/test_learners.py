import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagwise import InputError
from bagwise.core.bags import Bags
from bagwise.teaching.paper.kernel import set_kernel
from bagwise.teaching.paper.learners import LogisticLearner, SetKernelLearner
from bagwise.teaching.paper.logistic import MILogisticRegression
from bagwise.teaching.paper.samples import KernelTable, Samples, standardised
from bagwise.teaching.paper.svc import SetKernelSVC


def test_samples_number_the_bags_and_then_their_regions(bags):
    samples = Samples(Bags.of(bags))
    places = [(bag, None) for bag in range(80)] + [(b, r) for b in range(80) for r in range(len(bags[b]))]
    assert [samples.place(sample) for sample in range(len(samples))] == places
    assert [samples.number(*place) for place in places] == list(range(len(samples)))
    region, bag = samples.take(np.array([samples.number(1, 2), 3]))
    assert_array_equal(region, bags[1][2:3])
    assert_array_equal(bag, bags[3])


def test_the_table_is_right_in_whatever_order_it_grows(bags):
    samples, rng = Samples(Bags.of(bags)), np.random.default_rng(0)
    whole = set_kernel([*bags, *np.concatenate(bags)], gamma=0.3)
    table = KernelTable(samples, gamma=0.3)
    for _ in range(20):
        rows, columns = (rng.integers(len(samples), size=rng.integers(30)) for _ in range(2))
        assert_allclose(table(rows, columns), whole[np.ix_(rows, columns)], atol=1e-6)


def test_standardising_leaves_a_constant_feature_at_zero():
    vectors = standardised(Bags.of([[[0.1, 1], [0.1, 2]], [[0.1, 6]]])).vectors
    assert_allclose([vectors.mean(axis=0), vectors.std(axis=0)], [[0, 0], [0, 1]], atol=1e-12)


def test_the_learner_equals_the_classifier_and_equations_6_and_7(bags, y):
    first = SetKernelLearner(bags).told(range(30), y[:30])
    learner = first.told([80, 81], [True, False])
    training, everything = [*bags[:30], *bags[0][:2]], [*bags, *np.concatenate(bags)]
    model = SetKernelSVC(gamma=first.gamma_, C=first.C_, xi=4).fit(training, learner.labels)
    samples, f = np.arange(len(everything)), model.decision_function(everything)
    assert_allclose(learner.decision(samples), f, atol=2e-3)
    assert_allclose(learner.uncertainty(samples), 1 - abs(f), atol=2e-3)
    nearest = set_kernel(training, everything, gamma=first.gamma_).max(axis=0)
    assert_allclose(learner.novelty(samples), 1 - nearest, atol=1e-6)
    assert len(first.labelled) == len(first.labels) == first.svc_.shape_fit_[0] == 30


def test_the_pools_follow_the_answers():
    # Samples 0 to 3 are the bags, and their regions are 4 and 5, 6 and 7, and so on.
    learner = SetKernelLearner(np.arange(8.0).reshape(4, 2, 1)).told([0, 1], [True, False])
    assert [learner.pool(kind).tolist() for kind in ("bags", "regions")] == [[2, 3], [4, 5]]
    assert learner.told([4, 3], [True, True]).pool("mixed").tolist() == [2, 5, 10, 11]
    assert learner.among([1, 3]).pool("mixed").tolist() == [3]
    with pytest.raises(InputError, match="no pool 'instances'"):
        learner.pool("instances")


def test_a_bag_shares_its_weight_with_its_labelled_regions(bags, y):
    learner = LogisticLearner(bags).told([*range(20), 80, 81], [*y[:20], False, True])
    weights = [1 / 3, *[1] * 19, 1 / 3, 1 / 3]
    model = MILogisticRegression().fit([*bags[:20], *bags[0][:2]], learner.labels, weights)
    assert_allclose(learner.decision(np.arange(80)), model.predict_proba(bags)[:, 1] - 0.5)


def test_minus_one_is_a_no(bags):
    assert SetKernelLearner(bags).told([0, 1], [1, -1]).labels.tolist() == [True, False]


def test_answers_that_cannot_be_learned_are_refused(bags):
    with pytest.raises(InputError, match="one label for each sample"):
        SetKernelLearner(bags).told([0, 1, 2], [True, False])
    with pytest.raises(InputError, match="one yes and one no"):
        SetKernelLearner(bags).told([0, 1], [True, True])
