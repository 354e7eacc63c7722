import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import csr_array

from bagwise.checking import embedding
from bagwise.checking.embedding import PENALTY, SHARPNESS, Ridge
from bagwise.core.arrays import unit
from tests.synthetic import tag_matrix, things_of, vectors_of

SHOWN = things_of(120)
POINTS, TARGETS = vectors_of(SHOWN), tag_matrix(SHOWN).toarray()
NEW = vectors_of(things_of(15, seed=1), seed=1)


def plain(points, targets, landmarks, queries):
    """The objective in Ridge's docstring, solved by its normal equations."""

    def kernel(rows):
        return np.exp(SHARPNESS * (rows.astype(float) @ landmarks.T - 1))

    design = np.column_stack([kernel(points), np.ones(len(points))])
    penalty = np.pad(PENALTY * kernel(landmarks), (0, 1))
    solution = np.linalg.solve(design.T @ design + penalty, design.T @ targets)
    return np.column_stack([kernel(queries), np.ones(len(queries))]) @ solution


@pytest.fixture(params=[2000, 40], ids=["exact", "nystrom"])
def fitted(request, monkeypatch):
    monkeypatch.setattr(embedding, "LANDMARKS", request.param)
    model = Ridge.fit(POINTS, csr_array(TARGETS))
    assert len(model.landmarks) == min(request.param, len(POINTS))
    return model


def predicted_anew(model):
    return model.predict(NEW, without=np.zeros((len(NEW), 12), "f4"), fitted=np.zeros(len(NEW), "f4"))


def test_new_points_match_the_normal_equations(fitted):
    assert_allclose(predicted_anew(fitted), plain(POINTS, TARGETS, fitted.landmarks, NEW), atol=3e-3)


def test_leave_one_out_matches_refitting_without_the_image(fitted):
    fast = fitted.predict(POINTS, without=TARGETS, fitted=np.ones(len(POINTS), "f4"))
    for left_out in range(0, len(POINTS), 10):
        rest = np.arange(len(POINTS)) != left_out
        [refitted] = plain(POINTS[rest], TARGETS[rest], fitted.landmarks, POINTS[[left_out]])
        assert_allclose(fast[left_out], refitted, atol=3e-3)


def test_landmarks_come_near_the_exact_regression(monkeypatch):
    exact = predicted_anew(Ridge.fit(POINTS, csr_array(TARGETS)))
    monkeypatch.setattr(embedding, "LANDMARKS", 60)
    assert np.abs(predicted_anew(Ridge.fit(POINTS, csr_array(TARGETS))) - exact).mean() < 0.03


def test_points_that_coincide_predict_their_mean():
    points = POINTS[:1].repeat(30, axis=0)
    model = Ridge.fit(points, csr_array(TARGETS[:30]))
    predicted = model.predict(points[:1], without=TARGETS[:1], fitted=np.ones(1, "f4"))
    assert_allclose(predicted[0], TARGETS[1:30].mean(axis=0), atol=1e-3)


def test_thousands_of_identical_points_are_fitted():
    points = np.random.default_rng(0).normal(size=(5000, 64)).astype(np.float32)
    points[:2000] = points[0]
    points, targets = unit(points - points.mean(axis=0)), np.float32(np.arange(5000)[:, None] < 2000)
    fitted = Ridge.fit(points, csr_array(targets))
    predicted = fitted.predict(points[::50], without=targets[::50], fitted=np.ones(100, np.float32))
    assert_allclose(predicted, targets[::50], atol=0.2)
