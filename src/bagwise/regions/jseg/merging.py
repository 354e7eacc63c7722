"""JSEG's last stage: joining neighbours of like colour."""

import numpy as np
from scipy.spatial.distance import cdist

from bagwise.core.arrays import Bools, Ints
from bagwise.regions.jseg.criterion import class_moments, region_j
from bagwise.regions.jseg.growing import renumbered


def merge(classes: Ints, regions: Ints, *, threshold: float) -> Ints:
    """Join the neighbours whose class histograms are closest, while they are closer than `threshold`.

    Of the segmentations on the way, the one with the lowest mean J, weighted by area, is returned.
    """
    moments, touching = class_moments(classes, regions), _touching(regions)
    joined_to = np.arange(len(moments))
    best, lowest = joined_to, np.inf
    while True:
        areas = moments[..., 0].sum(axis=1)
        if (total_j := areas @ region_j(moments)) <= lowest:
            best, lowest = joined_to, total_j
        histograms = moments[..., 0] / np.maximum(areas, 1)[:, None]
        distances = np.where(touching, cdist(histograms, histograms), np.inf)
        kept, gone = np.unravel_index(distances.argmin(), distances.shape)
        if distances[kept, gone] >= threshold:
            return renumbered(best[regions])
        joined_to = np.where(joined_to == gone, kept, joined_to)
        moments[kept] += moments[gone]
        moments[gone] = 0
        touching[kept] = touching[:, kept] = touching[kept] | touching[gone]
        touching[gone] = touching[:, gone] = touching[kept, kept] = False


def _touching(regions: Ints) -> Bools:
    """Which regions share a border. Shape (regions, regions)."""
    touching = np.zeros((regions.max() + 1,) * 2, bool)
    touching[regions[:-1], regions[1:]] = touching[regions[:, :-1], regions[:, 1:]] = True
    np.fill_diagonal(touching, False)
    return touching | touching.T
