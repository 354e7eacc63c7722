"""What is kept of images, and what made it."""

from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from bagwise.core.arrays import Floats, Ints, Rows
from bagwise.core.bags import Bags

SKETCH_SIDE = 32
"""Enough to align two copies by, at a kilobyte an image."""


@dataclass(frozen=True, kw_only=True)
class Encoder:
    """What made a collection's vectors. Those of equal encoders can be compared."""

    name: str
    """Saved concepts keep it, so it changes only when the vectors' meaning does."""
    text_width: int = 0
    """How many of the last columns, of image and region vectors alike, lie in the space of words."""
    logit_scale: float = 1
    """What turns a cosine in that space into log odds."""
    is_external: bool = False
    """The user brought the vectors, so no model may be run, for images or for words."""

    @property
    def reads_text(self) -> bool:
        return self.text_width > 0

    def visual_part(self, vectors: Floats) -> Floats:
        return vectors[..., : vectors.shape[-1] - self.text_width]

    def text_part(self, vectors: Floats) -> Floats:
        return vectors[..., vectors.shape[-1] - self.text_width :]


EXTERNAL = Encoder(name="your own", is_external=True)


@dataclass(frozen=True, kw_only=True, eq=False)
class Encoded:
    vector: Floats
    regions: NDArray[Any] = field(default_factory=lambda: np.empty((0, 0), np.float16))
    """One row per region: floats, or bytes from `indexing.packing`."""
    labels: Ints | None = None
    """The region of each cell of a grid that covers the whole upright image."""
    thumbnail: bytes = b""
    sketch: bytes = b""
    """The image as 32 × 32 grey levels, by which copies are known."""


@runtime_checkable
class Images(Protocol):
    """Many encoded images, which may be too many to load whole."""

    @property
    def vectors(self) -> Rows: ...

    @property
    def sketches(self) -> Rows | None: ...

    @property
    def encoder(self) -> Encoder: ...

    def bags(self, positions: slice | Ints) -> Bags: ...


def widths(images: Images) -> tuple[int, int, int]:
    """Of the vectors, the regions, and their part in the space of words."""
    return images.vectors.shape[1], images.bags(slice(0, 1)).vectors.shape[1], images.encoder.text_width
