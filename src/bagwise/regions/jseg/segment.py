"""The stages of JSEG, in order."""

import numpy as np

from bagwise.core.arrays import Ints, Pixels
from bagwise.core.errors import InputError
from bagwise.regions.jseg.criterion import class_moments, region_j
from bagwise.regions.jseg.growing import split
from bagwise.regions.jseg.merging import merge
from bagwise.regions.jseg.quantise import class_map

UNEVEN_J = 1.0


def jseg(
    pixels: Pixels, *, colour_threshold: float = 250, merge_threshold: float = 0.4, scales: int = 2
) -> Ints:
    """Cut an image into connected regions of one colour or texture, numbered from 0. Shape (height, width).

    Args:
        pixels: uint8 RGB, of shape (height, width, 3).
        colour_threshold: Colours whose squared distance in LUV is under this are one class; 0 to 600.
        merge_threshold: Neighbours may be joined if their class histograms are closer than this.
        scales: How many window sizes to split at, from the largest that suits the image down to 17 pixels.
            Regions that are still uneven are then split once more, at the next size.
    """
    if pixels.dtype != np.uint8 or pixels.ndim != 3 or pixels.shape[2] != 3 or not pixels.size:
        raise InputError(
            f"The image is {pixels.dtype} of shape {pixels.shape}. "
            "JSEG needs uint8 of shape (height, width, 3), as read_image gives."
        )
    classes = class_map(pixels, threshold=colour_threshold)
    largest = 1 + sum(classes.size >= side**2 for side in (128, 256, 512))
    smallest = min(largest, max(largest - scales + 1, 2))
    regions: Ints = np.zeros(classes.shape, np.intp)
    for scale in range(largest, smallest - 1, -1):
        regions = split(classes, regions, scale)
    uneven = region_j(class_moments(classes, regions)) > UNEVEN_J
    if smallest > 1 and uneven.any():
        regions = split(classes, regions, smallest - 1, only=uneven)
    return merge(classes, regions, threshold=merge_threshold)
