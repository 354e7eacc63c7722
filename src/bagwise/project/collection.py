"""The indexed images of a project, as the methods need them."""

from bisect import bisect_left
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bagwise.core.arrays import Floats, Ints, Rows
from bagwise.core.bags import Bags
from bagwise.core.encoded import Encoder
from bagwise.core.errors import BagwiseError, InputError
from bagwise.images.decode import read_image
from bagwise.indexing.packing import unpack
from bagwise.indexing.recipe import THUMBNAIL_SIDE, thumbnail
from bagwise.store.vector_store import VectorStore

HELD_IN_MEMORY = 10_000
"""The vectors of so many images take 60 MB, and converting them again for each use takes time."""


@dataclass(frozen=True)
class StoredRows:
    """A row per image, which stays on the disk until it is asked for."""

    stored: NDArray[Any]
    rows: Ints

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), self.stored.shape[1]

    def __getitem__(self, positions: slice | Ints) -> Floats:
        return self.stored[self.rows[positions]].astype(np.float32)


@dataclass(frozen=True, kw_only=True, eq=False)
class Collection:
    """Images in the order of their names. An image's place in that order is its position."""

    folder: Path
    names: list[str]
    hashes: list[str]
    """The fingerprint of each image's content."""
    store: VectorStore
    rows: Ints
    encoder: Encoder
    pending: int = 0
    """How many pictures of the folder are still to be indexed. Until then, all results are provisional."""

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: str) -> bool:
        position = bisect_left(self.names, name)
        return self.names[position : position + 1] == [name]

    def position(self, name: str) -> int:
        if name not in self:
            raise InputError(f"{self.folder} has no image {name!r}. Name it by its path in there, with /.")
        return bisect_left(self.names, name)

    def without(self, names: Set[str]) -> Self:
        if not names:
            return self
        if not (kept := [position for position, name in enumerate(self.names) if name not in names]):
            raise InputError(f"Every image of {self.folder} is excluded. Take one back to go on.")
        hashes = [self.hashes[position] for position in kept]
        return replace(self, names=[self.names[at] for at in kept], hashes=hashes, rows=self.rows[kept])

    @cached_property
    def hash_by_name(self) -> dict[str, str]:
        return dict(zip(self.names, self.hashes, strict=True))

    @cached_property
    def vectors(self) -> Rows:
        stored = StoredRows(self.store.vectors, self.rows)
        if len(self) > HELD_IN_MEMORY:
            return stored
        (held := stored[:]).flags.writeable = False
        return held

    @property
    def sketches(self) -> StoredRows | None:
        return StoredRows(self.store.sketches, self.rows) if len(self.store.sketches) else None

    def bags(self, positions: slice | Ints) -> Bags:
        """The region vectors of these images. Where none are stored, the image is its only region."""
        if not self.store.has_regions:
            vectors = self.vectors[positions]
            return Bags(vectors, np.ones(len(vectors), int))
        stored, sizes = self.store.regions(self.rows[positions])
        return Bags(unpack(stored), sizes)

    def labels(self, position: int) -> Ints | None:
        """The region of each cell of a grid over the image; `None` for the user's own vectors."""
        return self.store.labels(self.rows[position])

    @property
    def thumbnail_lengths(self) -> Ints:
        """In bytes."""
        return self.store.thumbnail_lengths[self.rows]

    def thumbnail(self, position: int) -> bytes:
        """A small JPEG; a grey one if the image is neither cached nor readable."""
        if stored := self.store.thumbnail(self.rows[position]):
            return stored
        try:
            pixels = read_image(self.folder / self.names[position], at_least=THUMBNAIL_SIDE)
        except BagwiseError:
            pixels = np.full((64, 64, 3), 128, np.uint8)
        return thumbnail(Image.fromarray(pixels))
