import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from bagwise.core.arrays import unit
from bagwise.core.tags import Box
from bagwise.regions.masks import bounding_box, box_mask, regridded
from bagwise.regions.ward import COMPACTNESS, ward_regions


def test_regridding_is_the_mean_over_a_common_finer_grid():
    values = np.random.default_rng(0).random((16, 6), np.float32)
    expected = np.kron(values, np.ones((14, 4))).reshape(14, 16, 4, 6).mean(axis=(1, 3))
    np.testing.assert_allclose(regridded(values, (14, 4)), expected, rtol=1e-5)


def test_a_box_covers_its_area_and_is_found_again():
    box = Box(0.25, 0.5, 0.75, 1.0)
    assert np.isclose(box_mask(box, (7, 9)).mean(), 0.25)
    assert bounding_box(box_mask(box, (4, 8)) > 0) == box


def test_ward_regions_are_those_of_plain_ward_clustering():
    tokens = np.random.default_rng(0).normal(size=(6, 5, 8)).astype(np.float32)
    points = [[*unit(tokens[y, x]), COMPACTNESS * y / 6, COMPACTNESS * x / 5] for y, x in np.ndindex(6, 5)]
    assert np.array_equal(
        ward_regions(tokens, 7).ravel() + 1, fcluster(linkage(points, "ward"), 7, "maxclust")
    )
