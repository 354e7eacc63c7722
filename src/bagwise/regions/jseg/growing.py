"""Splitting regions: seeds in the valleys of J, which grow until they meet on its ridges."""

import heapq

import numpy as np
from numba import njit
from skimage.measure import label

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.regions.jseg.criterion import local_j

SEED_LEVELS = (-0.5, -0.3, -0.1, 0.1, 0.3, 0.5)
GROWTH_LEVEL = -0.35
"""Levels of J, in standard deviations from its mean in the region."""


def split(classes: Ints, regions: Ints, scale: int, *, only: Bools | None = None) -> Ints:
    """Split each region, or those marked in `only`, at one scale. Regions are numbered from 0."""
    where = np.ones(regions.shape, bool) if only is None else only[regions]
    j = local_j(classes, regions, scale, where=where)
    seeds = _seeds(_levels(j, regions, where), regions, least=32 * 4 ** (scale - 1))
    _attach(seeds, seeds == 0, regions)
    for finer in range(scale, max(scale - 3, 0), -1):
        if finer < scale:
            j = local_j(classes, regions, finer, where=seeds == 0)
        _attach(seeds, _levels(j, regions, seeds == 0) <= GROWTH_LEVEL, regions)
    # The frame belongs to no region, so the flood needs no test for the image's edge.
    framed = np.pad(seeds, 1)
    _flood(
        framed.ravel(), np.pad(j, 1).ravel(), np.pad(regions, 1, constant_values=-1).ravel(), len(framed.T)
    )
    return renumbered(framed[1:-1, 1:-1])


def renumbered(labels: Ints) -> Ints:
    """The same parts, numbered from 0 with no gaps."""
    return (np.cumsum(np.bincount(labels.ravel()) > 0) - 1)[labels]


def _levels(j: Floats, regions: Ints, where: Bools) -> Floats:
    """J as a standard score among the marked pixels of its region; infinite for the others."""
    owners, values = regions[where], j[where]
    counts = np.maximum(np.bincount(owners), 1)
    offsets = values - (np.bincount(owners, values) / counts)[owners]
    levels = np.full(j.shape, np.inf, np.float32)
    levels[where] = offsets / np.sqrt(np.bincount(owners, offsets**2) / counts + 1e-12)[owners]
    return levels


def _seeds(levels: Floats, regions: Ints, *, least: int) -> Ints:
    """In each region, the valleys of `least` pixels or more, at the level that gives the most of them.

    Seeds are numbered from 1. A region with fewer than two is one seed as a whole.
    """
    seeds = regions + 1
    most = np.ones(regions.max() + 1, np.intp)
    for level in SEED_LEVELS:
        valleys = _areas(levels <= level, regions)
        large = np.bincount(valleys.ravel()) >= least
        large[0] = False
        owners = np.zeros(len(large), np.intp)
        owners[valleys] = regions
        counts = np.bincount(owners[large], minlength=len(most))
        numbers = np.where(large, seeds.max() + np.cumsum(large), 0)
        seeds = np.where((counts > most)[regions], numbers[valleys], seeds)
        most = np.maximum(most, counts)
    return seeds


def _areas(marked: Bools, regions: Ints) -> Ints:
    """The 4-connected areas of marked pixels, numbered from 1. None crosses a region's border."""
    return label((regions + 1) * marked, connectivity=1)


def _attach(seeds: Ints, marked: Bools, regions: Ints) -> None:
    """Give each area of marked pixels to the seed that it touches, if it touches just one."""
    areas = _areas(marked, regions)
    seeds += _only_neighbours(areas, seeds, regions)[areas]


@njit(cache=True, nogil=True)
def _only_neighbours(areas: Ints, seeds: Ints, regions: Ints) -> Ints:
    """For each area, the one seed that it touches within its region; 0 if there is none or several."""
    height, width = areas.shape
    touched = np.zeros(areas.max() + 1, np.intp)
    for y in range(height):
        for x in range(width):
            area = areas[y, x]
            if area:
                for v, u in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
                    if 0 <= v < height and 0 <= u < width and seeds[v, u] and regions[v, u] == regions[y, x]:
                        first = touched[area] or seeds[v, u]
                        touched[area] = first if first == seeds[v, u] else -1
    return np.maximum(touched, 0)


@njit(cache=True, nogil=True)
def _flood(seeds: Ints, j: Floats, regions: Ints, width: int) -> None:
    """Give the remaining pixels to the seeds beside them, lowest J first. The arrays are flat and framed."""
    # The middle item is the distance from the seed: on level ground, the seeds meet halfway.
    shore = [(np.float32(0), 0, 0, 0) for _ in range(0)]
    waiting = (seeds == 0) & (regions >= 0)
    for place in range(width, len(seeds) - width):
        if not waiting[place]:
            continue
        for beside in (place - width, place - 1, place + 1, place + width):
            if seeds[beside] and regions[beside] == regions[place]:
                waiting[place] = False
                shore.append((j[place], 0, place, seeds[beside]))
                break
    heapq.heapify(shore)
    while shore:
        _, distance, place, seed = heapq.heappop(shore)
        seeds[place] = seed
        for beside in (place - width, place - 1, place + 1, place + width):
            if waiting[beside] and regions[beside] == regions[place]:
                waiting[beside] = False
                heapq.heappush(shore, (j[beside], distance + 1, beside, seed))
