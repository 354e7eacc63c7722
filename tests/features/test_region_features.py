import colorsys

import numpy as np
from numpy.testing import assert_allclose

from bagwise.features.moments import colour_moments
from bagwise.features.wavelets import haar_pyramid, wavelet_texture

rng = np.random.default_rng(0)
PIXELS = (rng.random((19, 21, 3)) ** 3 * 255).astype(np.uint8)
REGIONS = rng.integers(0, 3, (19, 21))


def test_colour_moments_equal_their_plain_form():
    for region, found in enumerate(colour_moments(PIXELS, REGIONS)):
        hsv = np.array([colorsys.rgb_to_hsv(*pixel / 255) for pixel in PIXELS[region == REGIONS]])
        third = ((hsv - hsv.mean(axis=0)) ** 3).mean(axis=0)
        assert_allclose(found.reshape(3, 3).T, [hsv.mean(axis=0), hsv.std(axis=0), np.cbrt(third)], atol=5e-3)


def test_texture_pools_the_coefficient_over_each_pixel():
    bands = list(haar_pyramid(PIXELS @ [0.299, 0.587, 0.114] / 255))
    for region, found in enumerate(wavelet_texture(PIXELS, REGIONS)):
        y, x = np.nonzero(region == REGIONS)
        sizes = np.abs([band[y >> level, x >> level] for level, band in bands])
        assert_allclose(found.reshape(10, 2).T, [sizes.mean(axis=1), sizes.std(axis=1)], atol=1e-5)


def test_the_pyramid_keeps_energy_and_puts_stripes_in_their_band():
    grey = rng.random((16, 24))
    assert_allclose(sum((band**2).sum() for _, band in haar_pyramid(grey)), (grey**2).sum())
    upright = np.tile([1.0, 1, -1, -1], (16, 6))
    assert [number for number, (_, band) in enumerate(haar_pyramid(upright)) if band.any()] == [4]
