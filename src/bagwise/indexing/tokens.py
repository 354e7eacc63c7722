"""One image's DINOv2 tokens on a fine grid. Too large for the index, they are made on demand."""

from pathlib import Path

import numpy as np

from bagwise.core.arrays import Floats, unit
from bagwise.encoders.loaded import dino
from bagwise.images.decode import as_seen, open_image
from bagwise.indexing.tiles import cut, join

TOKEN_WIDTH = 384
"""That of DINOv2's small model."""
GRID = 32
"""Tokens along each side of a tile: twice as many as the stored regions were made from."""


def fine_tokens(path: Path, layout: tuple[int, int] = (1, 1)) -> Floats:
    """Unit vectors (rows, columns, TOKEN_WIDTH) over the upright image, cut into a `layout` of tiles."""
    encoder = dino(device="cpu", grid=GRID)
    with open_image(path) as file:
        image = as_seen(file, at_least=encoder.side * min(layout))
    tiles = [encoder(square[None])[1] for square in cut(image, layout, encoder.side)]
    return unit(join(np.concatenate(tiles), layout))
