"""Pearson's correlation from sums, which can leave a reference out or swap one without starting again."""

import numpy as np

from bagwise.core.arrays import Floats

CONSTANT = 1e-12
"""Distances whose variance is under this share of their mean square differ only by rounding."""


def sums(x: Floats, y: Floats) -> Floats:
    """The count, Σx, Σy, Σx², Σy² and Σxy along the last axis, stacked along a new first axis."""
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    count = np.full(x.shape[:-1], x.shape[-1])
    return np.stack([count, x.sum(-1), y.sum(-1), np.vecdot(x, x), np.vecdot(y, y), np.vecdot(x, y)])


def pearson(count: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats, xy: Floats) -> Floats:
    """The correlation, from the six `sums`. It is 0 where either side is constant."""
    x_spread, y_spread = count * xx - x**2, count * yy - y**2
    varies = (x_spread > CONSTANT * count * xx) & (y_spread > CONSTANT * count * yy) & (count > 1)
    scale = np.sqrt(np.where(varies, x_spread * y_spread, np.inf))
    return ((count * xy - x * y) / scale).clip(-1, 1)
