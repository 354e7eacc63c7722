"""Arithmetic on boxes. A box is a row of left, top, right and bottom, in shares of its image."""

import numpy as np

from bagwise.core.arrays import Floats, Ints

THINNEST = 0.004
"""About a pixel. A computed box is kept this wide, so that its size has a logarithm."""


def sides(boxes: Floats) -> Floats:
    """Width and height, on the last axis."""
    return boxes[..., 2:] - boxes[..., :2]


def areas(boxes: Floats) -> Floats:
    return (boxes[..., 2] - boxes[..., 0]) * (boxes[..., 3] - boxes[..., 1])


def intersections(a: Floats, b: Floats) -> Floats:
    """The area that boxes share. The two arrays are broadcast."""
    across = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    down = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(across, 0) * np.maximum(down, 0)


def iou(a: Floats, b: Floats) -> Floats:
    """Intersection over union. The two arrays are broadcast."""
    shared = intersections(a, b)
    return shared / (areas(a) + areas(b) - shared + 1e-12)


def on_image(boxes: Floats) -> Floats:
    """Clipped to the image, and at least `THINNEST` each way."""
    starts = boxes[:, :2].clip(0, 1 - THINNEST)
    return np.hstack([starts, boxes[:, 2:].clip(starts + THINNEST, 1)], dtype=np.float32)


def cell_weights(boxes: Floats, lines: Floats, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """What averages a map of `shape` over the cells between `lines`, which are in shares of each box.

    Returns weights for rows and for columns, each (boxes, cells, length). A cell is taken as at least one
    of the map's, which interpolates linearly. What lies off the map counts as zero.
    """

    def along(axis: int) -> Floats:
        length = shape[1 - axis]
        ends = (boxes[:, axis, None] + sides(boxes)[:, axis, None] * lines) * length
        middle, half = (ends[:, 1:, None] + ends[:, :-1, None]) / 2, np.diff(ends).clip(1)[..., None] / 2
        starts = np.arange(length, dtype=np.float32)
        shared = np.minimum(middle + half, starts + 1) - np.maximum(middle - half, starts)
        return np.maximum(shared, 0) / (2 * half)

    return along(1), along(0)


def box_weights(boxes: Floats, shape: tuple[int, ...], *, margin: float = 0) -> Floats:
    """What averages a flattened map over each box, grown by `margin` of its sides. Shape (boxes, cells)."""
    rows, columns = cell_weights(boxes, np.array([-margin, 1 + margin], np.float32), shape)
    return (rows[:, 0, :, None] * columns).reshape(len(boxes), shape[0] * shape[1])


def coverage(boxes: Floats, shape: tuple[int, ...], *, margin: float = 0) -> Floats:
    """The share of each cell of a flattened map that each box covers, if it is as large as a cell."""
    cells = np.maximum(sides(boxes) * (1 + 2 * margin) * np.array(shape[::-1], np.float32), 1).prod(axis=1)
    return np.minimum(box_weights(boxes, shape, margin=margin) * cells[:, None], 1)


def suppress(boxes: Floats, scores: Floats, *, above: float, most: int) -> Ints:
    """Greedy non-maximum suppression: the best boxes, of which no two have an IoU `above`."""
    left, kept = np.argsort(-scores, kind="stable"), list[int]()
    while len(left) and len(kept) < most:
        kept.append(left[0])
        left = left[1:][iou(boxes[left[0]], boxes[left[1:]]) <= above]
    return np.array(kept, int)


def match(affinity: Floats) -> Ints:
    """Pair rows with columns one to one, the highest positive `affinity` first. Each row's column, or −1."""
    rows, columns = np.nonzero(affinity > 0)
    partners, taken = np.full(len(affinity), -1), set()
    for pair in np.argsort(-affinity[rows, columns], kind="stable"):
        if partners[rows[pair]] < 0 and columns[pair] not in taken:
            partners[rows[pair]] = columns[pair]
            taken.add(columns[pair])
    return partners


def decoy_boxes(boxes: Floats, *, overlap: tuple[float, float], rng: np.random.Generator) -> Floats:
    """Each box drawn badly in the ways that people do: shifted, too large or small, or with an edge astray.

    Its IoU with the original lies within `overlap`, unless the image's border leaves no room for that.
    """
    decoys, left = boxes.copy(), np.arange(len(boxes))
    for _ in range(30):  # Each try suits about half of them.
        count = len(left)
        shift = np.tile(rng.uniform(-1, 1, (count, 2)) * rng.uniform(0, 0.45, (count, 1)), 2)
        growth = np.tile(rng.uniform(-1, 1, (count, 2)) * rng.uniform(0, 0.4, (count, 1)), 2) * [-1, -1, 1, 1]
        stray = rng.uniform(-0.6, 0.6, (count, 4)) * (rng.random((count, 4)) < 0.3)
        tried = on_image(boxes[left] + (shift + growth + stray) * np.tile(sides(boxes[left]), 2))
        suits = (overlap[0] < (shared := iou(tried, boxes[left]))) & (shared < overlap[1])
        decoys[left[suits]] = tried[suits]
        if not len(left := left[~suits]):
            break
    return decoys
