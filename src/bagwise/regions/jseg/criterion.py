"""The criterion J: how far the colour classes of a set of pixels lie apart, rather than mingle.

With S_T the scatter of the pixels' positions, and S_W the scatter within classes, J = (S_T − S_W) / S_W.
It is near 0 in one colour or one texture, and high across a border.
"""

import numpy as np
from numba import njit
from scipy.ndimage import uniform_filter

from bagwise.core.arrays import Bools, Floats, Ints

MOST_J = 2.0
RADIUS = 4
WINDOW = np.array(
    [
        (y - RADIUS, x)
        for y, width in enumerate((3, 7, 7, 9, 9, 9, 7, 7, 3))
        for x in range(-(width // 2), width // 2 + 1)
    ]
)
"""The 61 places (y, x) of the round window, in steps from its centre."""


def local_j(classes: Ints, regions: Ints, scale: int, *, where: Bools | None = None) -> Floats:
    """J in a window around each pixel, counting only that pixel's region. Shape (height, width).

    The window is 9 pixels wide at scale 1 and doubles with each scale. Outside `where`, the result is 0.
    """
    step = 2 ** (scale - 1)
    margin = RADIUS * step
    wanted = np.ones(classes.shape, bool) if where is None else where
    padded = np.pad(classes.astype(np.uint16), margin)
    owners = np.pad(regions.astype(np.int32), margin, constant_values=-1)
    centres = np.flatnonzero(np.pad(wanted, margin))
    offsets = WINDOW @ (padded.shape[1] * step, step)
    j = np.zeros(classes.shape, np.float32)
    j[wanted] = _windows(padded.ravel(), owners.ravel(), centres, offsets)
    if scale > 1:  # Windows that skip pixels give a grainy picture.
        j[wanted] = uniform_filter(j, 3)[wanted] / uniform_filter(wanted.astype(np.float32), 3)[wanted]
    return j


def class_moments(classes: Ints, regions: Ints) -> Floats:
    """The count, Σy, Σx and Σ(y² + x²) of each class in each region. Shape (regions, classes, 4).

    Those of a union of regions are the sum of theirs.
    """
    shape = (regions.max() + 1, classes.max() + 1)
    cells = (regions * shape[1] + classes).ravel()
    y, x = np.indices(classes.shape, float).reshape(2, -1)
    sums = [np.bincount(cells, term, shape[0] * shape[1]) for term in (None, y, x, y * y + x * x)]
    return np.stack(sums, axis=-1, dtype=float).reshape(*shape, 4)


def region_j(moments: Floats) -> Floats:
    """J of whole regions, from their `class_moments`. Shape (regions,)."""

    def scatter(sums: Floats) -> Floats:
        return sums[..., 3] - (sums[..., 1] ** 2 + sums[..., 2] ** 2) / np.maximum(sums[..., 0], 1)

    within = scatter(moments).sum(axis=-1)
    return np.clip((scatter(moments.sum(axis=-2)) - within) / np.maximum(within, 1e-9), 0, MOST_J)


@njit(cache=True, nogil=True, error_model="numpy")
def _windows(classes: Ints, regions: Ints, centres: Ints, offsets: Ints) -> Floats:
    # A place's four moments are packed into one integer, 16 bits each, so that it costs a single addition.
    y, x = WINDOW[:, 0] + RADIUS, WINDOW[:, 1] + RADIUS
    moments = 1 | y << 16 | x << 32 | (y * y + x * x) << 48
    sums = np.zeros(classes.max() + 1, np.int64)
    j = np.empty(len(centres), np.float32)
    for i, centre in enumerate(centres):
        region = regions[centre]
        for k in range(len(WINDOW)):
            place = np.uint64(centre + offsets[k])  # Unsigned, which spares the test for a negative index.
            sums[classes[place]] += moments[k] * (regions[place] == region)
        within, everything = 0.0, 0
        for c in range(len(sums)):
            within += _scatter(sums[c])
            everything += sums[c]
            sums[c] = 0
        j[i] = min(max((_scatter(everything) - within) / max(within, 1e-9), 0.0), MOST_J)
    return j


@njit(cache=True, nogil=True, error_model="numpy")
def _scatter(packed: int) -> float:
    count, y, x = packed & 0xFFFF, packed >> 16 & 0xFFFF, packed >> 32 & 0xFFFF
    return (packed >> 48) - (y * y + x * x) / max(count, 1)
