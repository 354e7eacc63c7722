import numpy as np
import pytest

from bagwise.features.histograms import appearance_histograms


@pytest.mark.parametrize("shape", [(1, 1), (2, 3000), (40, 30)])
def test_any_image_gives_two_histograms(shape):
    histograms = appearance_histograms(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8))
    assert {name: values.shape for name, values in histograms.items()} == {"colour": (11,), "obifs": (529,)}
    assert [values.sum() for values in histograms.values()] == pytest.approx([1, 1])


def test_a_larger_copy_looks_the_same():
    tiles = np.random.default_rng(0).integers(0, 256, (24, 24, 3), np.uint8)
    small, large = (appearance_histograms(tiles.repeat(n, 0).repeat(n, 1)) for n in (16, 48))
    assert all(np.sqrt(small[name] * large[name]).sum() > 0.98 for name in small)
