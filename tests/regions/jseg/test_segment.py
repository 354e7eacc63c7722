import numpy as np
import pytest
from numpy.testing import assert_array_equal
from skimage.measure import label
from sklearn.metrics import adjusted_rand_score

from bagwise import InputError
from bagwise.regions.jseg import jseg


def test_it_finds_drawn_colours_and_a_texture_of_the_same_mean():
    y, x = np.indices((140, 200))
    truth = np.where(np.hypot(y - 70, x - 50) < 35, 2, x >= 110)
    pixels = np.array([[128, 128, 128], [0, 0, 0], [200, 40, 40]])[truth]
    pixels[truth == 1] = np.where((y // 2 + x // 2) % 2, 216, 40)[truth == 1, None]
    noisy = (pixels + np.random.default_rng(0).normal(0, 3, pixels.shape)).astype(np.uint8)
    regions = jseg(noisy)
    assert regions.max() == 2
    assert adjusted_rand_score(truth.ravel(), regions.ravel()) > 0.95


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 2), (65, 67), (257, 259)])
def test_any_size_is_covered_by_connected_regions(shape):
    patches = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)
    pixels = patches.repeat(23, axis=0).repeat(23, axis=1)[: shape[0], : shape[1]]
    regions = jseg(pixels)
    assert regions.shape == shape
    assert np.unique(regions).tolist() == list(range(label(regions + 1, connectivity=1).max()))
    assert_array_equal(jseg(pixels), regions)


@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_image_is_one_region(level):
    assert not jseg(np.full((130, 130, 3), level, np.uint8)).any()


@pytest.mark.parametrize("pixels", [np.zeros((9, 9, 3)), np.zeros((9, 9), np.uint8)])
def test_other_arrays_are_refused(pixels):
    with pytest.raises(InputError, match="needs uint8"):
        jseg(pixels)
