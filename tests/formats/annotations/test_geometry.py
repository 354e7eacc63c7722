import math

import pytest

from bagwise.formats.annotations.geometry import area, bounds, ellipse, joined, rectangle, turned


def test_joining_polygons_adds_no_area():
    parts = [rectangle((0, 0, 2, 2)), rectangle((5, 0, 6, 3)), rectangle((0, 7, 1, 8))]
    assert area(joined(parts)) == 4 + 3 + 1


def test_an_ellipse_has_its_box_and_nearly_its_area():
    assert bounds([ellipse(5, 5, 4, 2)]) == pytest.approx((1, 3, 9, 7))
    assert area(ellipse(5, 5, 4, 2)) == pytest.approx(math.pi * 8, rel=0.01)


def test_a_turn_is_clockwise_on_the_screen():
    assert turned((2, 0), 90, 0, 0) == pytest.approx((0, 2))
