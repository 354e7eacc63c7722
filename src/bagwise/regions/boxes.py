"""Boxes around the warm parts of a heat map."""

import numpy as np
from scipy import ndimage

from bagwise.core.arrays import Floats
from bagwise.core.tags import Box
from bagwise.regions.masks import bounding_box

EDGE = 0.5
"""A thing ends where the heat falls below this share of the map's highest."""
CORE = 0.7
"""A patch that never reaches this share of the highest heat is only a speck."""


def heat_boxes(heat: Floats) -> tuple[Box, ...]:
    """One box for each warm patch of a map from 0 to 1, the hottest first. A cold map has none."""
    patches, count = ndimage.label(heat > EDGE * heat.max(), structure=np.ones((3, 3)))
    peaks = {patch: heat[patches == patch].max() for patch in range(1, count + 1)}
    hottest = sorted(peaks, key=lambda patch: -peaks[patch])
    return tuple(bounding_box(patches == patch) for patch in hottest if peaks[patch] >= CORE * heat.max())
