"""Connected pieces of an image that a person can say yes or no to at a glance.

The stored regions gather like tokens from all over an image, which suits a learner but not an eye. A piece is
a node of a Ward tree in which only neighbours merge, so pieces come at every scale: a cow's head, the cow.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from bagwise.core.arrays import Bools, Floats, Pixels
from bagwise.regions.masks import guided_filter, resized

BLUR = 0.6
"""In tokens. DINOv2 scatters odd tokens over plain backgrounds, and each would be a piece of its own."""
LEAST_TOKENS = 6
"""A smaller piece is about 30 pixels across as the encoder saw it, which is too little to recognise."""
LARGEST_SHARE = 0.45
"""A piece that fills more of the image says little more than the image itself."""
KEPT_AREA = 0.8
"""Smoothing would melt a small piece away, so at least this share of its area is kept."""
HOLE_SHARE = 0.1
"""Holes up to this share of a piece are specks, and are filled. A larger one is another thing."""
CONTOUR_SIDE, STEP_BLUR = 128, 1.5
"""On a grid at least this fine, a blur over this many steps hides them and keeps the shape."""


class Pieces(NamedTuple):
    masks: Bools
    """Shape (pieces, rows, columns), on the tokens' grid. They may lie within each other."""
    clarity: Floats
    """From 0 to 1: how easily each can be answered."""


def connected_pieces(tokens: Floats) -> Pieces:
    """The pieces of an image with `tokens` (rows, columns, width), each of length one.

    A piece is clear if it stays apart from its neighbours for long as the tree grows, as a thing does, and if
    it is plump: the thin rim around a thing has tokens of its own, but is half thing and half background.
    """
    from sklearn.cluster import ward_tree  # It takes long to import.
    from sklearn.feature_extraction.image import grid_to_graph

    rows, columns, width = tokens.shape
    leaves = rows * columns
    points = ndimage.gaussian_filter(tokens, BLUR, axes=(0, 1)).reshape(leaves, width)
    children, *_, heights = ward_tree(points, connectivity=grid_to_graph(rows, columns), return_distance=True)
    members = np.eye(2 * leaves - 1, leaves, dtype=bool)
    born, merged = np.zeros((2, len(members)))
    for node, (pair, height) in enumerate(zip(children, heights, strict=True), leaves):
        members[node] = members[pair].any(axis=0)
        born[node] = merged[pair] = max(height, *born[pair])
    areas = members.sum(axis=1)
    kept = (areas >= LEAST_TOKENS) & (areas <= LARGEST_SHARE * leaves)
    masks = members[kept].reshape(-1, rows, columns)
    persistence = (merged - born)[kept] / merged[kept].clip(1e-6) ** 0.5
    return Pieces(masks, np.tanh(persistence) * _plumpness(masks) ** 2)


def outlined(mask: Bools, pixels: Pixels) -> Bools:
    """A piece on the finer grid of `pixels`: in one part, with a smooth edge that follows the picture's."""
    cell = (pixels.shape[0] * pixels.shape[1] / mask.size) ** 0.5
    rough = resized(mask.astype(np.float32), pixels.shape[:2])
    fitted = rough
    for _ in range(2):
        fitted = (2 * guided_filter(fitted, pixels, radius=round(cell)) - 0.5).clip(0, 1)
    smooth = ndimage.gaussian_filter((2 * fitted + rough) / 3, cell / 3, mode="nearest")
    level = min(0.5, np.quantile(smooth, 1 - KEPT_AREA * mask.mean()))
    piece = _largest_part(smooth >= level)
    holes, _ = ndimage.label(ndimage.binary_fill_holes(piece) & ~piece)
    return piece | ((holes > 0) & (np.bincount(holes.ravel()) <= HOLE_SHARE * piece.sum())[holes])


def contours(mask: Bools) -> list[Floats]:
    """The closed lines around a mask and its holes, without the cells' steps. Each is (points, 2): x and y,
    in shares of the image.
    """
    scale = -(-CONTOUR_SIDE // max(mask.shape))
    padded = np.pad(mask.repeat(scale, axis=0).repeat(scale, axis=1), 1)
    inside, corners = padded[1:-1, 1:-1], [(0, 0), (1, 0), (1, 1), (0, 1)]
    neighbours = padded[:-2, 1:-1], padded[1:-1, 2:], padded[2:, 1:-1], padded[1:-1, :-2]
    ends: dict[tuple[int, int], list[tuple[int, int]]] = {}  # Cells' open sides, clockwise, by their start.
    for (x0, y0), (x1, y1), neighbour in zip(corners, corners[1:] + corners[:1], neighbours, strict=True):
        for y, x in np.argwhere(inside & ~neighbour).tolist():
            ends.setdefault((x + x0, y + y0), []).append((x + x1, y + y1))
    loops = []
    for corner in ends:
        loop = []
        while ends[corner]:
            loop.append(corner := ends[corner].pop())
        if loop:
            smooth = ndimage.gaussian_filter1d(np.array(loop, float), STEP_BLUR, axis=0, mode="wrap")
            loops.append(smooth[::2] / inside.shape[::-1])
    return loops


def _plumpness(masks: Bools) -> Floats:
    """The perimeter of a square of the same area, over the mask's own. The image's border counts half."""
    inner = np.diff(masks, axis=1).sum(axis=(1, 2)) + np.diff(masks, axis=2).sum(axis=(1, 2))
    border = masks[:, [0, -1]].sum(axis=(1, 2)) + masks[:, :, [0, -1]].sum(axis=(1, 2))
    return np.minimum(4 * masks.sum(axis=(1, 2)) ** 0.5 / (inner + border / 2), 1)


def _largest_part(mask: Bools) -> Bools:
    parts, _ = ndimage.label(mask)
    return parts == 1 + np.bincount(parts.ravel())[1:].argmax()
