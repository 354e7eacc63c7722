import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from bagwise.core.bags import Bags
from bagwise.teaching.paper.kernel import default_gamma, set_kernel
from bagwise.teaching.paper.svc import SetKernelSVC
from bagwise.teaching.paper.tuning import COSTS, auroc, choose_parameters, cross_validate, fit_svc


@pytest.mark.parametrize("xi", [0, 4])
def test_cross_validation_equals_refitting_every_fold(bags, y, xi):
    splits = list(StratifiedKFold(4).split(y, y))
    models = [SetKernelSVC(gamma=0.5, C=C, xi=xi) for C in COSTS]
    scores = [cross_val_predict(model, bags, y, cv=splits, method="decision_function") for model in models]
    found = cross_validate(set_kernel(bags, gamma=0.5), y, splits, COSTS, xi=xi)
    expected = [(np.mean((score > 0) == y), roc_auc_score(y, score)) for score in scores]
    assert_allclose([found[C] for C in COSTS], expected, atol=2e-3)


def test_fine_stripes_get_a_narrow_kernel():
    regions = Bags.of(np.linspace(0, 6, 90, endpoint=False)[:, None])
    gamma, C = choose_parameters(regions, regions.vectors[:, 0] // 1 % 2, gamma="cv", C=1, xi=0)
    assert (gamma >= 4 * default_gamma(regions), C) == (True, 1)


def test_one_bag_of_a_class_gets_the_first_values(bags):
    two = Bags.of(bags[:2])
    assert choose_parameters(two, np.array([0, 1]), gamma="cv", C="cv", xi=4) == (default_gamma(two), 10)


def test_xi_makes_slack_proportional_to_the_coefficients(bags, y):
    kernel = set_kernel(bags, gamma=0.2)
    svc = fit_svc(kernel, y, C=1e6, xi=4)
    slack = 1 - np.where(y, 1, -1) * svc.decision_function(kernel)
    assert_allclose(slack[svc.support_], 4 * np.abs(svc.dual_coef_[0]), atol=2e-3)


def test_auroc_agrees_with_scikit_learn_on_ties(y):
    scores = np.random.default_rng(0).integers(0, 4, len(y)) + y
    assert auroc(y, scores) == pytest.approx(roc_auc_score(y, scores))
    assert np.isnan(auroc(y[y], scores[y]))
