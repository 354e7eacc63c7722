"""Synthetic maps on a grid of 32 cells, over 16 × 16 tokens of three kinds: ground, boat and water."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.ndimage import gaussian_filter

from bagwise.core.arrays import unit
from bagwise.teaching.heat import HeatCorrection

GROUND, BOAT, WATER = np.eye(3, 8, dtype=np.float32)


def square(top, left, side, grid=32):
    mask = np.zeros((grid, grid), bool)
    mask[top : top + side, left : left + side] = True
    return mask


def scene(boat, water, seed):
    """The two things are 8 cells wide, and have their corners here."""
    tokens = np.tile(GROUND, (16, 16, 1))
    for look, (top, left) in ((BOAT, boat), (WATER, water)):
        tokens[square(top // 2, left // 2, 4, grid=16)] = look
    noise = np.random.default_rng(seed).normal(scale=0.05, size=tokens.shape)
    return unit(tokens + noise).astype(np.float32), square(*boat, 8), square(*water, 8)


def test_what_was_refused_in_one_image_cools_in_another():
    def first_heat(boat, water):
        return 0.02 + 0.55 * boat + 0.7 * water

    tokens, boat, water = scene((2, 2), (20, 20), seed=0)
    heat = first_heat(boat, water)
    answers = [HeatCorrection.of(tokens, heat, mask, yes=yes) for mask, yes in ((boat, True), (water, False))]
    tokens, boat, water = scene((18, 4), (4, 16), seed=1)
    after = HeatCorrection.joined(answers).corrected(tokens, first_heat(boat, water))
    assert after[boat].mean() > 0.7 > 0.35 > after[water].mean()
    assert after[~boat & ~water].mean() < 0.05


@pytest.mark.parametrize("yes", [True, False])
def test_an_answer_about_a_rim_widens_or_narrows_other_patches_whatever_they_look_like(yes):
    def patch(corner):
        heat = gaussian_filter(square(corner, corner, 8).astype(np.float32), 2)
        return heat, square(corner - 1, corner - 1, 10) & ~square(corner + 1, corner + 1, 6)

    (heat, rim), (other, its_rim) = patch(4), patch(18)
    correction = HeatCorrection.of(np.tile(BOAT, (16, 16, 1)), heat, rim, yes=yes)
    change = correction.corrected(np.tile(-BOAT, (16, 16, 1)), other) - other
    assert change[its_rim].mean() * (1 if yes else -1) > 0.1
    assert np.abs(change[:6, :6]).max() < 0.03


def test_answers_that_agree_with_the_map_leave_it_alone():
    tokens, boat, water = scene((2, 2), (20, 20), seed=0)
    heat = boat.astype(np.float32)
    answers = [HeatCorrection.of(tokens, heat, mask, yes=yes) for mask, yes in ((boat, True), (water, False))]
    assert_allclose(HeatCorrection.joined(answers).corrected(tokens, heat), heat, atol=0.011)
