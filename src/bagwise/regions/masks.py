"""Masks on grids of any resolution, and their boxes."""

import numpy as np

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.tags import Box


def region_masks(labels: Ints, count: int) -> Floats:
    """Labels (rows, columns) → one 0/1 mask per region, (count, rows, columns)."""
    return (labels == np.arange(count)[:, None, None]).astype(np.float32)


def regridded(values: Floats, shape: tuple[int, ...]) -> Floats:
    """Average the last two axes onto another grid over the same area."""
    return _overlaps(shape[0], values.shape[-2]) @ values @ _overlaps(shape[1], values.shape[-1]).T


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


def _overlaps(new: int, old: int) -> Floats:
    """The share of each new cell that each old cell covers, along one axis. Shape (new, old)."""
    starts = np.arange(new)[:, None]
    return np.diff(np.clip(np.linspace(0, new, old + 1), starts, starts + 1)).astype(np.float32)
