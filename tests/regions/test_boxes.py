import numpy as np

from bagwise.regions.boxes import heat_boxes


def test_each_warm_patch_gets_a_box_the_hottest_first():
    heat = np.zeros((10, 20))
    heat[1:3, 2:6], heat[5:, 10:], heat[8, 1] = 0.8, 0.9, 0.5
    assert heat_boxes(heat) == ((0.5, 0.5, 1.0, 1.0), (0.1, 0.1, 0.3, 0.3))


def test_a_cold_map_has_no_box():
    assert heat_boxes(np.zeros((4, 4))) == ()
