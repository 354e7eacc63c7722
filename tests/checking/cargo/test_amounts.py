import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.cargo import amounts
from bagwise.checking.cargo.amounts import NOISE, AmountModel, Items, Process
from bagwise.core.arrays import unit


def items_of(count, *, seed=0, series=3, new=False):
    """A piece of series s weighs 10 to the s. The extent shows the number of pieces to within a tenth."""
    rng = np.random.default_rng(seed)
    kinds, pieces = np.arange(count) % series, rng.integers(2, 30, count)
    extents = np.log(pieces)[:, None] + rng.normal(0, 0.1, (count, 3))
    groups = np.full(count, -1) if new else np.arange(count)
    return Items(kinds, groups, pieces * 10.0**kinds, unit(3 + rng.normal(size=(count, 8))), extents)


def test_leaving_an_example_out_is_fitting_without_it():
    items = items_of(25)
    targets, kernel = np.log(items.quantities), amounts._kernel(items, items)
    noise = np.linspace(0.05, 1, 25)
    mean, variance = Process.fit(items, targets, noise).predict(items)
    for own in range(25):
        rest = np.arange(25) != own
        solved = np.linalg.solve(kernel[rest][:, rest] + np.diag(noise[rest]), kernel[own, rest])
        expected = solved @ targets[rest], kernel[own, own] - solved @ kernel[own, rest] + NOISE
        assert_allclose((mean[own], variance[own]), expected, rtol=1e-5)


@pytest.mark.parametrize("batch", [1200, 50])
def test_false_amounts_are_found_among_those_that_it_learns_from(batch, monkeypatch):
    monkeypatch.setattr(amounts, "BATCH", batch)
    items = items_of(150)
    true = items.quantities.copy()
    items.quantities[:6] *= [3, 1 / 4, 1e9, 5, 1 / 3, 0]
    estimates = AmountModel.fit(items).estimate(items)
    assert np.flatnonzero(estimates.probability > 0.5).tolist() == list(range(6))
    assert_allclose(estimates.likely[:6], true[:6], rtol=0.3)
    assert ((estimates.low <= true) & (true <= estimates.high)).mean() > 0.85


def test_a_series_with_few_examples_or_none_is_not_judged():
    archive, new = items_of(40, series=1), items_of(3, seed=1, series=1, new=True)
    archive.series[:4], new.series[1:] = 1, (1, -1)
    assert np.isnan(AmountModel.fit(archive).estimate(new).probability).tolist() == [False, True, True]


def test_an_amount_that_never_varies_allows_a_little_more_but_not_twice_as_much():
    archive, new = items_of(60, series=1), items_of(2, seed=1, series=1, new=True)
    archive.quantities[:], new.quantities[:] = 20, (22, 45)
    assert (AmountModel.fit(archive).estimate(new).probability > 0.5).tolist() == [False, True]


def test_the_extent_of_two_patches():
    grid, scores = np.zeros((4, 8), int), np.array([-0.2, 0.9])
    grid[1:3, :2] = grid[1:3, 6:] = 1
    scatter = np.argwhere(grid).var(axis=0).sum()
    expected = 8 / 32 + 1e-3, 1.1, 2.1, 16 + 1, (scatter + 0.5) ** 0.5, 8 * 0.9 + 0.5, 0.9
    assert_allclose(np.exp(amounts.extent_of(scores, grid)), expected, rtol=1e-5)
    assert np.isfinite(amounts.extent_of(np.array([-1.0, -1.0]), grid)).all()


def test_held_out_doubts_are_those_of_a_model_that_never_saw_the_group():
    items = items_of(46, series=2)
    items.series[40:] = 2  # Without a fifth of its six examples, this series cannot be judged.
    own = AmountModel.fit(items).estimate(items)
    doubts, is_held = amounts.held_out(items, own).probability, items.groups % amounts.FOLDS == 0
    rest, held = items.take(np.flatnonzero(~is_held)), np.flatnonzero(is_held[:40])
    assert_allclose(doubts[held], AmountModel.fit(rest).estimate(items.take(held)).probability)
    assert_allclose(doubts[40:], own.probability[40:])
