import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from bagwise.core.arrays import unit
from bagwise.core.tags import Box
from bagwise.regions.masks import bounding_box, box_mask, guided_filter, region_shares, regridded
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


def test_a_mask_is_a_mix_of_regions_whatever_its_resolution():
    labels = np.array([[0, 0, 1, 1], [0, 0, 0, 2]])
    exact, corner = np.kron(labels == 1, np.ones((3, 3), bool)), np.array([[False, True]])
    expected = [[0, 1, 0], np.array([0.2, 2, 1]) / 3.2]
    np.testing.assert_allclose(region_shares([exact, corner], labels), expected, atol=1e-6)


def test_the_guided_filter_keeps_an_edge_only_where_the_picture_has_one():
    step = np.tile(np.arange(20) >= 10, (8, 1))
    edged, blank = (
        np.repeat(255 * step[..., None], 3, axis=2).astype(np.uint8),
        np.zeros((8, 20, 3), np.uint8),
    )
    np.testing.assert_allclose(guided_filter(step.astype("f4"), edged, radius=3), step, atol=0.02)
    assert np.diff(guided_filter(step.astype("f4"), blank, radius=3)).max() < 0.2
