import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagwise.regions.jseg.criterion import WINDOW, class_moments, local_j, region_j
from bagwise.regions.jseg.merging import merge
from bagwise.regions.jseg.peer_groups import peer_group_filter
from bagwise.regions.jseg.quantise import class_map


def plain_j(places, classes):
    def scatter(points):
        return ((points - points.mean(axis=0)) ** 2).sum()

    within = sum(scatter(places[classes == c]) for c in set(classes))
    return min((scatter(places) - within) / max(within, 1e-9), 2)


def plain_peers(window):
    distances = np.linalg.norm(window - window[12], axis=1)
    order = np.argsort(distances)
    gaps = np.flatnonzero(np.diff(distances[order]) > 12) + 1
    order = order[max(gaps[gaps <= 3], default=0) : min(gaps[gaps >= 22], default=25)]
    d = distances[order]

    def fisher(k):
        return (d[:k].mean() - d[k:].mean()) ** 2 / (d[:k].var() * k + d[k:].var() * (len(d) - k))

    cut = max(range(1, len(d)), key=fisher)
    return window[order[:cut]].mean(axis=0), d[cut - 1] - d[0]


def test_the_filter_equals_its_plain_form_and_removes_a_speck():
    luv = np.random.default_rng(0).normal(50, 6, (11, 13, 3))
    luv[5, 6] = 150
    smooth, roughness = peer_group_filter(luv)
    for y, x in np.ndindex(7, 9):
        mean, spread = plain_peers(luv[y : y + 5, x : x + 5].reshape(25, 3))
        assert_allclose([*smooth[y + 2, x + 2], roughness[y + 2, x + 2]], [*mean, spread], atol=1e-3)
    assert smooth[5, 6].max() < 70


@pytest.mark.parametrize("scale", [1, 2])
def test_j_equals_its_plain_form(scale):
    classes = np.random.default_rng(0).integers(0, 2, (14, 20)) + np.arange(20) // 7
    regions = np.repeat([[0], [1]], [9, 5], axis=0) * np.ones(20, int)
    expected = np.zeros(classes.shape)
    for centre in np.ndindex(classes.shape):
        places = centre + WINDOW * scale
        places = places[((places >= 0) & (places < classes.shape)).all(axis=1)]
        places = places[regions[*places.T] == regions[centre]]
        expected[centre] = plain_j(places, classes[*places.T])
    if scale > 1:
        expected = np.lib.stride_tricks.sliding_window_view(np.pad(expected, 1, "edge"), (3, 3)).mean((2, 3))
    assert len(WINDOW) == 61
    assert_allclose(local_j(classes, regions, scale), expected, atol=1e-5)
    whole = [plain_j(np.argwhere(regions == r), classes[regions == r]) for r in (0, 1)]
    assert_allclose(region_j(class_moments(classes, regions)), whole)


def test_near_colours_share_a_class():
    stripes = np.array([[200, 30, 30], [205, 32, 30], [30, 30, 200], [250, 250, 250]], np.uint8)
    pixels = np.tile(stripes.repeat(10, axis=0), (20, 1, 1))
    red, other_red, blue, white = class_map(pixels, threshold=250)[0, 5::10]
    assert red == other_red
    assert len({red, blue, white}) == 3
    assert len(np.unique(class_map(pixels, threshold=0))) == 4


def test_only_like_neighbours_are_merged():
    regions = np.tile(np.arange(4).repeat(5), (6, 1))
    classes = np.array([0, 0, 1, 0])[regions]
    assert_array_equal(merge(classes, regions, threshold=0.4), np.array([0, 0, 1, 2])[regions])


def test_a_merge_that_raises_j_is_undone():
    regions = np.tile(np.arange(2).repeat(10), (10, 1))
    assert_array_equal(merge(regions, regions, threshold=2), regions)
