"""One image's DINOv2 tokens on a fine grid. They are too large to store, so they are made on demand."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.encoders.loaded import dino
from bagwise.images.decode import as_seen, open_image
from bagwise.indexing.tiles import cut, join, tile_layout

GRID = 32
"""Tokens along each side of a tile: twice as many as the stored regions were made from."""


@lru_cache(maxsize=64)
def fine_tokens(path: Path, picture: str, *, detail: bool = False) -> Floats:
    """Float16 (rows, columns, 384) over the whole upright image. `picture` only keys the cache."""
    encoder = dino(device="cpu", grid=GRID)
    with open_image(path) as file:
        image = as_seen(file, at_least=encoder.side * (2 if detail else 1))
    layout = tile_layout(image.size, detail=detail)
    tiles = [encoder(square[None])[1] for square in cut(image, layout, encoder.side)]
    return join(np.concatenate(tiles), layout).astype(np.float16)
