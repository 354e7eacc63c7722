import numpy as np
import pytest

from bagwise.evaluation.curves import Curves, Estimate


def test_the_margin_is_students():
    estimate = Estimate.of(np.array([1, 2, 3]))
    assert (estimate.mean, estimate.margin) == pytest.approx((2, 4.3027 / 3**0.5), abs=1e-4)
    assert np.isnan(Estimate.of(np.array([1])).margin)


def test_a_notebook_shows_a_table():
    curves = Curves(auroc={"mine": np.array([[0.5, 0.7], [0.6, 0.8]])}, questions={}, region_questions={})
    assert repr(curves).splitlines() == [
        "      start    end    gain  95% interval",
        "mine  0.550  0.750  +0.200  +0.200 to +0.200",
    ]
