"""The default representation: DINOv2 for how things look, and SigLIP for what they are called."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats, Ints, Pixels, unit
from bagwise.core.encoded import Encoded, Encoder
from bagwise.encoders.loaded import dino, siglip
from bagwise.encoders.models import DINO, GRAPH_VERSION, LOGIT_SCALE, SHARED_WIDTH, SIGLIP, Device
from bagwise.indexing.packing import pack
from bagwise.indexing.recipe import sketch, thumbnail
from bagwise.indexing.tiles import cut, join, tile_layout
from bagwise.regions.masks import region_masks, regridded

VERSION = 1
"""Raise this when the same image would be encoded differently."""
SIDE = 224
REGIONS_PER_TILE = 20


@dataclass(frozen=True, kw_only=True)
class DefaultRecipe:
    """An image's vector is DINOv2's class token and mean token, which share a unit length, and then
    SigLIP's unit vector. A region's is its mean DINOv2 token and SigLIP's pooling under its mask.
    """

    with_siglip: bool = True
    detail: bool = False
    device: Device = "cpu"
    """Not part of the key: every device gives the same vectors, to within rounding."""

    @property
    def key(self) -> str:
        models = (DINO, SIGLIP) if self.with_siglip else (DINO,)
        tiles = "detail" if self.detail else "whole"
        return "-".join([*(model.sha256[:8] for model in models), f"g{GRAPH_VERSION}", f"v{VERSION}", tiles])

    @property
    def encoder(self) -> Encoder:
        """Tiles do not count: with or without them, vectors mean the same."""
        key = replace(self, detail=False).key
        if not self.with_siglip:
            return Encoder(name=f"DINOv2, {key}")
        return Encoder(name=f"DINOv2 and SigLIP, {key}", text_width=SHARED_WIDTH, logit_scale=LOGIT_SCALE)

    @property
    def resolution(self) -> int:
        return 640 if self.detail else 320

    @property
    def batch(self) -> int:
        return 16 if self.device == "cuda" else 1

    def encode(self, images: Sequence[Image.Image]) -> list[Encoded]:
        layouts = [tile_layout(image.size, detail=self.detail) for image in images]
        squares = [cut(image, layout, SIDE) for image, layout in zip(images, layouts, strict=True)]
        vectors, regions, labels = self._encode_squares(np.concatenate(squares))
        tiles = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, squares)]))]
        return [
            _assembled(image, layout, vectors[own], regions[own], labels[own])
            for image, layout, own in zip(images, layouts, tiles, strict=True)
        ]

    def _encode_squares(self, squares: Pixels) -> tuple[Floats, Floats, Ints]:
        """Vectors (squares, width), regions (squares, 20, width) and labels (squares, 16, 16)."""
        from bagwise.regions.ward import ward_regions  # SciPy's clustering takes long to import.

        classes, tokens = dino(device=self.device)(squares)
        labels = np.stack([ward_regions(grid, REGIONS_PER_TILE) for grid in tokens])
        masks = np.stack([region_masks(grid, REGIONS_PER_TILE) for grid in labels])
        flat = tokens.reshape(len(squares), -1, tokens.shape[-1])
        vectors = np.hstack([unit(classes), unit(flat.mean(axis=1))]) / 2**0.5
        regions = unit(masks.reshape(*masks.shape[:2], -1) @ flat)
        if self.with_siglip:
            tower = siglip(device=self.device)
            whole_and_parts = np.concatenate([np.ones_like(masks[:, :1]), masks], axis=1)
            named = unit(tower(squares, regridded(whole_and_parts, (tower.grid, tower.grid))))
            vectors, regions = np.hstack([vectors, named[:, 0]]), np.dstack([regions, named[:, 1:]])
        return vectors, regions, labels


def _assembled(
    image: Image.Image, layout: tuple[int, int], vectors: Floats, regions: Floats, labels: Ints
) -> Encoded:
    """One image from its tiles: their mean vector, and all their regions."""
    grid = join(labels + REGIONS_PER_TILE * np.arange(len(labels))[:, None, None], layout)
    used, renumbered = np.unique(grid, return_inverse=True)  # A blank tile may have fewer regions.
    return Encoded(
        vector=vectors.mean(axis=0).astype(np.float16),
        regions=pack(np.concatenate(regions)[used]),
        labels=renumbered.reshape(grid.shape),
        thumbnail=thumbnail(image),
        sketch=sketch(image),
    )
