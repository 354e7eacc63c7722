"""What is kept of one image."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagwise.core.arrays import Floats, Ints

SKETCH_SIDE = 32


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
