"""JSEG's first stage: from colours to a map of a few colour classes."""

import numpy as np
from numba import njit
from scipy.cluster.vq import vq
from scipy.spatial.distance import pdist, squareform
from skimage.color.colorconv import rgb2luv

from bagwise.core.arrays import Floats, Ints, Pixels
from bagwise.regions.jseg.peer_groups import peer_group_filter

LEAST_COLOURS = 17
CELL = 2
"""Colours within a cube of this side in LUV, about the least visible difference, are clustered as one."""
MOST_STEPS = 20


def class_map(pixels: Pixels, *, threshold: float) -> Ints:
    """The colour class of each pixel. Shape (height, width).

    Smooth pixels count most in placing the classes, so that texture does not use up many of them.
    Classes whose squared distance in LUV is under `threshold` are joined.
    """
    luv = rgb2luv(pixels.astype(np.float32) / 255)
    smooth, roughness = peer_group_filter(luv)
    colours, weights = _cells(smooth.reshape(-1, 3), np.exp(-roughness.ravel(), dtype=np.float64))
    centres = _grown(colours, weights, max(LEAST_COLOURS, round(2 * float(roughness.mean()))))
    centres, _ = _k_means(colours, weights, _joined(colours, weights, centres, threshold))
    return vq(luv.reshape(-1, 3), centres.astype(luv.dtype))[0].reshape(pixels.shape[:2])


def _cells(colours: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean colour and the total weight of each cell that is in use."""
    corners = (colours // CELL).astype(np.int32) + 512
    _, cells = np.unique(corners[:, 0] << 20 | corners[:, 1] << 10 | corners[:, 2], return_inverse=True)
    totals = np.bincount(cells, weights).astype(float)
    return np.column_stack([np.bincount(cells, weights * channel) / totals for channel in colours.T]), totals


def _grown(colours: Floats, weights: Floats, count: int) -> Floats:
    """Up to `count` centres, made by splitting the clusters of largest distortion along their widest axis."""
    centres, nearest = _k_means(colours, weights, colours[:1])
    while len(centres) < count:
        offsets = (colours - centres[nearest]) ** 2 * weights[:, None]
        distortion = np.column_stack([np.bincount(nearest, axis, len(centres)) for axis in offsets.T])
        worst = np.argsort(-distortion.sum(axis=1))[: min((len(centres) + 1) // 2, count - len(centres))]
        nudge = 0.01 * np.eye(3)[distortion[worst].argmax(axis=1)]
        split = np.vstack([np.delete(centres, worst, axis=0), centres[worst] - nudge, centres[worst] + nudge])
        before = len(centres)
        centres, nearest = _k_means(colours, weights, split)
        if len(centres) <= before:  # The image has no more colours.
            break
    return centres


def _joined(colours: Floats, weights: Floats, centres: Floats, threshold: float) -> Floats:
    """Join the two closest centres at their weighted mean, while they are closer than `threshold`."""
    masses = np.bincount(vq(colours, centres)[0], weights, len(centres))
    centres, masses = centres[masses > 0], masses[masses > 0]
    while len(centres) > 1:
        gaps = squareform(pdist(centres, "sqeuclidean")) + np.diag(np.full(len(centres), np.inf))
        if gaps.min() >= threshold:
            break
        pair = list(np.unravel_index(gaps.argmin(), gaps.shape))
        middle = np.average(centres[pair], axis=0, weights=masses[pair])
        centres = np.vstack([np.delete(centres, pair, axis=0), middle])
        masses = np.append(np.delete(masses, pair), masses[pair].sum())
    return centres


@njit(cache=True, nogil=True)
def _k_means(colours: Floats, weights: Floats, centres: Floats) -> tuple[Floats, Ints]:
    """Lloyd's algorithm from the given centres, dropping empty clusters. Also each colour's cluster."""
    nearest = np.zeros(len(colours), np.intp)
    for _ in range(MOST_STEPS):
        sums, masses = np.zeros_like(centres), np.zeros(len(centres))
        for i in range(len(colours)):
            least, best = np.inf, 0
            for j in range(len(centres)):
                distance = 0.0
                for axis in range(3):
                    distance += (colours[i, axis] - centres[j, axis]) ** 2
                if distance < least:
                    least, best = distance, j
            nearest[i] = best
            masses[best] += weights[i]
            for axis in range(3):
                sums[best, axis] += weights[i] * colours[i, axis]
        used = masses > 0
        previous, centres = centres[used], sums[used] / masses[used].reshape(-1, 1)
        nearest = (np.cumsum(used) - 1)[nearest]
        if np.abs(centres - previous).max() < 0.1:
            break
    return centres, nearest
