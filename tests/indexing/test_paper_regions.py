import numpy as np
from numpy.testing import assert_allclose

from bagwise.indexing.paper_regions import paper_regions


def test_a_large_image_is_shrunk_and_each_region_described():
    pixels = np.zeros((400, 800, 3), np.uint8)
    pixels[:, :400, 1] = pixels[:, 400:, 2] = 255
    regions, features = paper_regions(pixels)
    assert regions.shape == (192, 384)
    assert (features.shape, features.dtype) == ((2, 29), np.float32)
    assert_allclose(features[regions[0, [0, -1]], 0], [1 / 3, 2 / 3], atol=0.02)
