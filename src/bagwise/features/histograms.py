"""The two descriptions of an image's appearance that MIRRORING uses."""

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats, Pixels
from bagwise.features.colours import colour_histogram
from bagwise.features.obifs import obif_histogram
from bagwise.images.resize import shrunk

MAX_SIDE = 384
"""oBIFs have a size in pixels. At a camera's full resolution they would describe grain, not things."""


def appearance_histograms(pixels: Pixels) -> dict[str, Floats]:
    """An image's `colour` (11,) and `obifs` (529,) histograms, as float32. Each sums to one."""
    image = shrunk(Image.fromarray(pixels), MAX_SIDE)
    return {
        "colour": colour_histogram(np.asarray(image)).astype(np.float32),
        "obifs": obif_histogram(np.asarray(image.convert("F")) / 255).astype(np.float32),
    }
