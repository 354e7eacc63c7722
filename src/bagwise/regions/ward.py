"""Regions of like tokens, by Ward clustering."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from bagwise.core.arrays import Floats, Ints, unit

COMPACTNESS = 0.7
"""What one image width of distance counts for, beside tokens of unit length."""


def ward_regions(tokens: Floats, count: int) -> Ints:
    """Tokens (rows, columns, width) → labels (rows, columns), from 0 to at most `count` − 1.

    Nearness counts, but a region need not be connected: ten small aircraft then take one region and not
    ten, which leaves regions for the other small things.
    """
    rows, columns, width = tokens.shape
    places = np.indices((rows, columns), np.float32).reshape(2, -1).T / np.array([rows, columns], np.float32)
    points = np.hstack([unit(tokens.reshape(-1, width)), COMPACTNESS * places])
    products = points @ points.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    tree = linkage(np.sqrt(squareform(squares, checks=False).clip(0)), "ward")
    return fcluster(tree, count, "maxclust").reshape(rows, columns) - 1
