import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

from bagwise import InputError
from bagwise.formats.bag_tables import read_bag_table
from bagwise.teaching.paper import svc
from bagwise.teaching.paper.kernel import set_kernel
from bagwise.teaching.paper.logistic import MILogisticRegression
from bagwise.teaching.paper.samples import standardised
from bagwise.teaching.paper.svc import SetKernelSVC

ESTIMATORS = [SetKernelSVC(), SetKernelSVC(gamma="cv", C="cv"), MILogisticRegression(penalty=0.01)]


@pytest.mark.parametrize("xi", [0, 4])
def test_it_is_equation_5_with_xi_in_training_only(bags, y, xi, monkeypatch):
    monkeypatch.setattr(svc, "BAGS_AT_ONCE", 7)
    kernel = set_kernel(bags, gamma=0.2)
    plain = SVC(kernel="precomputed", C=3).fit(kernel[:50, :50] + xi * np.eye(50), y[:50])
    expected = kernel[:, plain.support_] @ plain.dual_coef_[0] + plain.intercept_
    model = SetKernelSVC(gamma=0.2, C=3, xi=xi).fit(bags[:50], y[:50])
    assert_allclose(model.decision_function(bags), expected, atol=1e-6)


def test_single_regions_of_three_classes_give_the_usual_svm(bags):
    regions = np.concatenate(bags)
    classes = np.array(["a", "b", "c"])[np.digitize(regions[:, 0], [0, 1])]
    ours, usual = SetKernelSVC(gamma=0.2).fit(regions, classes), SVC(gamma=0.2, C=10).fit(regions, classes)
    assert_allclose(ours.decision_function(regions), usual.decision_function(regions), atol=5e-3)
    assert SetKernelSVC(C="cv").fit(regions, classes).score(regions, classes) > 0.9


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_it_behaves_as_an_estimator(estimator, bags, y):
    words = np.where(y, "yes", "no")
    with pytest.raises(NotFittedError):
        clone(estimator).predict(bags)
    model = clone(estimator).fit(bags[:50], words[:50])
    assert model.get_params() == estimator.get_params()
    assert model.score(bags[50:], words[50:]) > 0.8
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(bags), model.predict(bags))
    refitted = clone(estimator).fit(bags[50:], ~y[50:]).fit(bags[:50], words[:50])
    assert_array_equal(refitted.predict(bags), model.predict(bags))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_bad_data_is_named(estimator, bags, y):
    with pytest.raises(InputError, match="one label per bag"):
        clone(estimator).fit(bags, y[1:])
    with pytest.raises(InputError, match="same label"):
        clone(estimator).fit(bags, np.ones(len(bags)))
    with pytest.raises(InputError, match="features"):
        clone(estimator).fit(bags, y).predict([np.ones((2, 7))])


@pytest.mark.parametrize("options", [{"gamma": "auto"}, {"gamma": -1}, {"C": 0}, {"C": "best"}, {"xi": -1}])
def test_bad_options_are_named(options, bags, y):
    with pytest.raises(InputError, match=f"{next(iter(options))} is"):
        SetKernelSVC(**options).fit(bags, y)


def test_musk1_reaches_the_published_accuracy(public_data):
    table = read_bag_table(public_data / "mil" / "musk1.csv.gz")
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    assert (
        cross_val_score(SetKernelSVC(), list(standardised(table.bags)), table.labels, cv=folds).mean() > 0.85
    )
