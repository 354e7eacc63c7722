"""An image as the bag of Liu et al. 2009: JSEG regions, each with 29 features."""

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats, Ints, Pixels
from bagwise.features.moments import colour_moments
from bagwise.features.wavelets import wavelet_texture
from bagwise.images.resize import shrunk
from bagwise.regions.jseg import jseg

SIDE = 384
"""The long side of the paper's Corel photographs. Both the regions and their texture depend on scale."""


def paper_regions(pixels: Pixels, *, side: int = SIDE) -> tuple[Ints, Floats]:
    """Segment an image, after shrinking it to at most `side`, and describe its regions.

    Returns the region of each pixel of the shrunk image, numbered from 0, and float32 features of shape
    (regions, 29): 9 colour moments, then 20 of texture. Standardise those over the whole collection.
    """
    small = np.asarray(shrunk(Image.fromarray(pixels), side))
    regions = jseg(small)
    return regions, np.hstack(
        [colour_moments(small, regions), wavelet_texture(small, regions)], dtype=np.float32
    )
