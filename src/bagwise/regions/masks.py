"""Masks on grids of any resolution, and their boxes."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PIL import Image

from bagwise.core.arrays import Bools, Floats, Ints, Pixels
from bagwise.core.tags import Box

FAINTEST_EDGE = 0.04
"""Changes of colour below this share of the full range are texture or noise, and not an edge to follow."""


def region_masks(labels: Ints, count: int) -> Floats:
    """Labels (rows, columns) → one 0/1 mask per region, (count, rows, columns)."""
    return (labels == np.arange(count)[:, None, None]).astype(np.float32)


def regridded(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Average the last two axes onto another grid over the same area."""
    return _overlaps(shape[0], values.shape[-2]) @ values @ _overlaps(shape[1], values.shape[-1]).T


def resized(values: Floats, shape: tuple[int, ...]) -> Floats:
    """A 2-D map on a finer grid, by bilinear interpolation."""
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def guided_filter(values: Floats, pixels: Pixels, *, radius: int) -> Floats:
    """Smooth a map, but not across the edges of the picture on the same grid (He, Sun and Tang 2013).

    In each window the map is regressed on the colours, and a cell gets the mean of its windows' predictions.
    """
    from scipy.ndimage import uniform_filter

    def local(array: Floats) -> Floats:
        return uniform_filter(array, 2 * radius + 1, axes=(0, 1))

    colours = pixels.astype(np.float32) / 255
    colour, value = local(colours), local(values)
    scatter = local(colours[..., None] * colours[..., None, :]) - colour[..., None] * colour[..., None, :]
    covariance = local(colours * values[..., None]) - colour * value[..., None]
    slopes = np.linalg.solve(scatter + FAINTEST_EDGE**2 * np.eye(3, dtype="f4"), covariance[..., None])[
        ..., 0
    ]
    return (local(slopes) * colours).sum(axis=2) + local(value - (slopes * colour).sum(axis=2))


def region_overlaps(masks: Sequence[Bools], labels: Ints) -> Floats:
    """The share of each region in `labels` that each mask covers. Shape (masks, regions)."""
    regions = labels.ravel()
    areas = np.bincount(regions)
    overlaps = [np.bincount(regions, regridded(m.astype(np.float32), labels.shape).ravel()) for m in masks]
    return (np.reshape(overlaps, (len(masks), len(areas))) / areas.clip(1)).astype(np.float32)


def region_shares(masks: Sequence[Bools], labels: Ints) -> Floats:
    """Each mask as a mix of the regions in `labels`. Shape (masks, regions); each row sums to one.

    A region counts by the area that it shares with the mask, times the share of itself that this is. So a
    mask that is a region gets that region alone, and a box gets little of the background that reaches in.
    """
    shares = region_overlaps(masks, labels) ** 2 * np.bincount(labels.ravel())
    return (shares / shares.sum(axis=1, keepdims=True).clip(1e-12)).astype(np.float32)


def box_mask(box: Box, shape: tuple[int, ...]) -> Floats:
    """The share of each cell that lies in the box."""
    down = np.diff(np.clip(np.arange(shape[0] + 1), box.top * shape[0], box.bottom * shape[0]))
    across = np.diff(np.clip(np.arange(shape[1] + 1), box.left * shape[1], box.right * shape[1]))
    return np.outer(down, across).astype(np.float32)


def bounding_box(mask: Bools) -> Box:
    """The least box around a mask that is not empty."""
    rows, columns = (cells.tolist() for cells in np.nonzero(mask))
    height, width = mask.shape
    return Box(min(columns) / width, min(rows) / height, (max(columns) + 1) / width, (max(rows) + 1) / height)


@cache
def _overlaps(new: int, old: int) -> Floats:
    """The share of each new cell that each old cell covers, along one axis. Shape (new, old)."""
    starts = np.arange(new)[:, None]
    return np.diff(np.clip(np.linspace(0, new, old + 1), starts, starts + 1)).astype(np.float32)
