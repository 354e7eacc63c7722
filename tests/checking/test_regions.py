import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.evidence.regions import BACKGROUND, PENALTY, BackgroundModel
from bagwise.core.bags import Bags

WIDTH = 24
THING, LOOKALIKE = 6 * np.eye(WIDTH, dtype=np.float32)[[0, 1]] + 6 * np.eye(WIDTH, dtype=np.float32)[2]


def bags_with(thing, count, *, seed):
    """Uneven bags of noise, whose first region also shows the thing."""
    rng = np.random.default_rng(seed)
    bags = [rng.normal(size=(size, WIDTH)).astype(np.float32) for size in rng.integers(4, 12, count)]
    for bag in bags:
        bag[0] += thing
    return bags


MODEL = BackgroundModel.of(Bags.of(bags_with(0, 150, seed=0) + bags_with(LOOKALIKE, 20, seed=1)))


def plain_ridge(examples, targets, usual):
    """Every usual region is a row of its own, with a target of zero."""
    regions = MODEL.bags.vectors.astype(float)
    design = np.column_stack([np.vstack([examples, regions]), np.ones(len(examples) + len(regions))])
    weights = np.append(np.ones(len(examples)), np.full(len(regions), usual / len(regions)))
    penalty = np.diag([*[PENALTY] * WIDTH, 0])
    return np.linalg.solve(design.T * weights @ design + penalty, targets @ design[: len(examples)])


def test_each_fold_equals_a_ridge_regression_without_it():
    rng = np.random.default_rng(2)
    examples, targets = rng.normal(size=(40, WIDTH)).astype(np.float32) / 5, rng.random(40, np.float32)
    left_out = np.arange(40) % 3 == np.arange(4)[:, None]
    stored = rng.normal(size=(5, WIDTH))
    fits = zip(left_out, *MODEL.discriminants(examples, targets, left_out), strict=True)
    for held, direction, offset in fits:
        *weights, bias = plain_ridge(examples[~held], targets[~held], BACKGROUND * 40)
        expected = (stored - MODEL.centre) @ MODEL.axes @ weights + bias
        assert_allclose(stored @ direction + offset, expected, atol=1e-4)


@pytest.mark.parametrize("text", [np.empty(0), np.zeros(WIDTH), THING], ids=["off", "unreadable", "fitting"])
def test_a_thing_is_found_in_its_carriers_and_its_lookalike_elsewhere(text):
    carriers = Bags.of(bags_with(THING, 40, seed=3))
    examples = MODEL.examples(carriers, np.ones(40, np.float32), np.float32(text), np.arange(170))
    found = examples @ np.linalg.pinv(MODEL.axes) + MODEL.centre
    assert_allclose(found[:40].mean(axis=0), THING, atol=0.7)
    assert found[-20:, 1].mean() > 3
