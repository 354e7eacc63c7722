"""Colour moments of regions (Stricker and Orengo 1995)."""

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats, Ints, Pixels


def region_means(values: Floats, regions: Ints) -> Floats:
    """The mean of a (height, width) array over each region. Shape (regions,)."""
    return np.bincount(regions.ravel(), values.ravel()) / np.maximum(np.bincount(regions.ravel()), 1)


def colour_moments(pixels: Pixels, regions: Ints) -> Floats:
    """For H, S and V in turn: the mean, the deviation, and the cube root of the third central moment.

    `regions` numbers the pixels from 0. Channels run from 0 to 1, and hue is taken as linear, not as an
    angle. Shape (regions, 9).
    """
    moments = []
    for channel in Image.fromarray(pixels).convert("HSV").split():
        values = np.asarray(channel) / 255
        mean = region_means(values, regions)
        offsets = values - mean[regions]
        squares = offsets * offsets
        moments += [
            mean,
            np.sqrt(region_means(squares, regions)),
            np.cbrt(region_means(squares * offsets, regions)),
        ]
    return np.column_stack(moments)
