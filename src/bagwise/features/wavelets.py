"""The texture of regions, from a pyramid of Haar wavelets."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats, Ints, Pixels
from bagwise.features.moments import region_means

LEVELS = 3


def wavelet_texture(pixels: Pixels, regions: Ints) -> Floats:
    """The mean and deviation of |coefficient| in each of the ten subbands. Shape (regions, 20).

    The grey image is transformed once, and each pixel of a region reads the coefficient that covers it.
    """
    height, width = regions.shape
    texture = []
    for level, band in haar_pyramid(np.asarray(Image.fromarray(pixels).convert("F"), float) / 255):
        sizes = np.abs(band).repeat(2**level, axis=0)[:height].repeat(2**level, axis=1)[:, :width]
        mean = region_means(sizes, regions)
        texture += [mean, np.sqrt(region_means((sizes - mean[regions]) ** 2, regions))]
    return np.column_stack(texture)


def haar_pyramid(grey: Floats) -> Iterator[tuple[int, Floats]]:
    """Yield (level, subband): each level's horizontal, vertical and diagonal detail, then what is left.

    Only the smooth part is split again. An odd side repeats its last row or column.
    """
    for level in range(1, LEVELS + 1):
        even = np.pad(grey, ((0, grey.shape[0] % 2), (0, grey.shape[1] % 2)), "edge")
        a, b, c, d = even[::2, ::2], even[::2, 1::2], even[1::2, ::2], even[1::2, 1::2]
        for detail in (a + b - c - d, a - b + c - d, a - b - c + d):
            yield level, detail / 2
        grey = (a + b + c + d) / 2
    yield LEVELS, grey
