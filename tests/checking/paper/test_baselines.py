import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from bagwise import InputError
from bagwise.checking.paper.baselines import BinaryRelevance, MLkNN

X, NEW = np.random.default_rng(0).normal(size=(2, 80, 3))
Y = np.column_stack([X[:, 0] > 0, X[:, 1] > 0.5, np.zeros(80)]).astype(int)
MODELS = [BinaryRelevance(), BinaryRelevance(LogisticRegression()), MLkNN()]


def plain_ml_knn(query, has, k):
    def votes(x, skip):
        return has[np.argsort(np.linalg.norm(X - x, axis=1))[skip : skip + k]].sum()

    seen = np.array([votes(x, 1) for x in X])
    joint = []
    for b in (0, 1):
        tally = np.bincount(seen[has == b], minlength=k + 1)
        joint.append((1 + tally.sum()) / (2 + len(X)) * (1 + tally[votes(query, 0)]) / (k + 1 + tally.sum()))
    return joint[1] / sum(joint)


def test_ml_knn_matches_the_plain_formula():
    expected = [[plain_ml_knn(query, has, 5) for has in Y.T] for query in NEW[:10]]
    assert_allclose(MLkNN(k=5).fit(X, Y).predict_proba(NEW[:10]), expected)


def test_binary_relevance_fits_each_word_by_itself():
    alone = LogisticRegression().fit(X, Y[:, 1]).predict_proba(NEW)[:, 1]
    assert_allclose(BinaryRelevance(LogisticRegression()).fit(X, Y).predict_proba(NEW)[:, 1], alone)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_a_baseline_learns_and_behaves_as_an_estimator(model):
    model = clone(model)
    assert model.fit(X[:2], Y[:2, :1]).predict_proba(NEW).shape == (80, 1)
    predicted = pickle.loads(pickle.dumps(model.fit(X, Y))).predict(NEW)
    assert (predicted[:, 0] == (NEW[:, 0] > 0)).mean() > 0.85
    assert not predicted[:, 2].any()
    with pytest.raises(InputError, match="only 0 and 1"):
        model.fit(X, Y * 2)
