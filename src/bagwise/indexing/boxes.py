"""What the check of boxes keeps of an image. No box has a part in it, so an edit encodes nothing."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats
from bagwise.core.encoded import Encoded, Encoder
from bagwise.encoders.loaded import dino
from bagwise.encoders.models import DINO, GRAPH_VERSION
from bagwise.indexing.packing import pack
from bagwise.indexing.tiles import cut, join, tile_layout

VERSION = 2
"""Raise this when the same image would be encoded differently."""
GRID = 22
"""Tokens along a tile's side. This takes 0.7 of the time of indexing; 24 would take 0.9, and 32 twice."""
PATCH = 14
JPEG_QUALITY = 90
"""High enough that the borders of JPEG's blocks are not taken for edges."""


@dataclass(frozen=True, kw_only=True)
class BoxRecipe:
    """Each DINOv2 token is a region, row by row. The thumbnail is what DINOv2 saw, and the vector is
    the image's upright size as decoded, which gives its shape.
    """

    detail: bool = False
    batch = 1

    @property
    def key(self) -> str:
        return f"boxes-{DINO.sha256[:8]}-g{GRAPH_VERSION}-v{VERSION}-{'detail' if self.detail else 'whole'}"

    @property
    def encoder(self) -> Encoder:
        return Encoder(name=f"DINOv2 tokens, {self.key}")

    @property
    def resolution(self) -> int:
        return GRID * PATCH * (2 if self.detail else 1)

    def encode(self, images: Sequence[Image.Image]) -> list[Encoded]:
        return [self._encoded(image) for image in images]

    def _encoded(self, image: Image.Image) -> Encoded:
        layout = tile_layout(image.size, detail=self.detail)
        squares = cut(image, layout, GRID * PATCH)
        encoder = dino(device="cpu", grid=GRID)
        tokens = join(np.concatenate([encoder(square[None])[1] for square in squares]), layout)
        Image.fromarray(join(squares, layout)).save(jpeg := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
        return Encoded(
            vector=np.array(image.size, np.float32),
            regions=pack(tokens.reshape(-1, tokens.shape[-1])),
            thumbnail=jpeg.getvalue(),
        )


def on_grid(tokens: Floats, picture: Image.Image) -> Floats:
    """The stored tokens of this stored picture, as (rows, columns, width)."""
    return tokens.reshape(picture.height // PATCH, picture.width // PATCH, -1)
