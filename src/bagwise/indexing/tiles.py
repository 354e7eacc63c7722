"""Cutting an image into the squares that the encoders see."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagwise.core.arrays import Pixels

MAX_SQUASH = 3.0
"""An image that is longer than this, for its breadth, is cut along its length."""
MAX_TILES_ALONG = 8


def tile_layout(size: tuple[int, int], *, detail: bool = False) -> tuple[int, int]:
    """The (rows, columns) of tiles for an image of this (width, height)."""
    aspect = max(size) / min(size)
    along = 1 if aspect < MAX_SQUASH else min(round(aspect / 1.5), MAX_TILES_ALONG)
    across, along = (2, 2 * along) if detail else (1, along)
    return (across, along) if size[0] >= size[1] else (along, across)


def cut(image: Image.Image, layout: tuple[int, int], side: int) -> Pixels:
    """The whole image, resized with no crop, as squares (rows × columns, side, side, 3), row by row."""
    rows, columns = layout
    whole = np.asarray(image.resize((columns * side, rows * side), Image.Resampling.BICUBIC))
    return whole.reshape(rows, side, columns, side, 3).swapaxes(1, 2).reshape(-1, side, side, 3)


def join(tiles: NDArray[Any], layout: tuple[int, int]) -> NDArray[Any]:
    """Grids (rows × columns, n, n, ...) over the tiles as one grid over the image."""
    (rows, columns), side, rest = layout, tiles.shape[1], tiles.shape[3:]
    grid = tiles.reshape(rows, columns, side, side, *rest).swapaxes(1, 2)
    return grid.reshape(rows * side, columns * side, *rest)
