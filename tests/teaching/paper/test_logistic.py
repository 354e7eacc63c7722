import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import expit

from bagwise import InputError
from bagwise.core.bags import Bags
from bagwise.teaching.paper.logistic import MILogisticRegression


def softmax(outputs):
    return (outputs * np.exp(2.5 * outputs)).sum() / np.exp(2.5 * outputs).sum()


def plain_loss(theta, bags, y, weights, penalty):
    outputs = np.array([softmax(expit(bag @ theta[:-1] + theta[-1])) for bag in bags])
    return (weights * (y - outputs) ** 2).sum() / 2 + penalty * (theta[:-1] ** 2).sum() / 2


@pytest.fixture
def model(bags, y):
    return MILogisticRegression(penalty=0.1).fit(bags, y)


def test_the_loss_and_its_gradient(bags, y):
    rng = np.random.default_rng(0)
    theta, weights = rng.normal(size=5), rng.random(len(y))
    loss, gradient = MILogisticRegression(penalty=0.1).loss(theta, Bags.of(bags), y, weights)
    assert loss == pytest.approx(plain_loss(theta, bags, y, weights, 0.1))
    assert_allclose(gradient, approx_fprime(theta, plain_loss, 1e-7, bags, y, weights, 0.1), atol=1e-5)


def test_bag_labels_alone_find_the_positive_regions(model, task):
    assert model.score(np.concatenate(task[0]), np.concatenate(task[1])) > 0.9


def test_mi_uncertainty_is_uncertainty_times_influence(model, bags):
    outputs = [expit(bag @ model.coef_ + model.intercept_) for bag in bags]
    expected = np.concatenate([approx_fprime(o, softmax, 1e-7) * 2 * o * (1 - o) for o in outputs])
    assert_allclose(model.mi_uncertainty(bags), expected, atol=1e-6)


def test_expected_gradient_length_equals_adding_the_region_both_ways(model, bags, y):
    theta = np.append(model.coef_, model.intercept_)

    def length(region, label):
        return np.linalg.norm(model.loss(theta, Bags.of([*bags, region]), np.append(y, label), 1.0)[1])

    regions = np.concatenate(bags[:10])
    outputs = model.predict_proba(regions)[:, 1]
    expected = [o * length(x, 1) + (1 - o) * length(x, 0) for x, o in zip(regions, outputs, strict=True)]
    assert_allclose(model.expected_gradient_length(bags[:10]), expected, atol=5e-4)


def test_three_classes_are_refused(bags):
    with pytest.raises(InputError, match="3 classes"):
        MILogisticRegression().fit(bags, np.arange(len(bags)) % 3)
