"""Region vectors in four bits a number, so that twenty regions fit in 12 KB.

Each run of 64 numbers is divided by its largest and rounded to one of 16 levels. A vector comes back at a
cosine of about 0.995 to itself.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bagwise.core.arrays import Floats, blocks

RUN = 64
BYTES_PER_RUN = RUN // 2 + 2
LEVELS = np.sinh(np.linspace(-1.5, 1.5, 16, dtype=np.float32)) / np.sinh(np.float32(1.5))
"""Closer together near zero, where most numbers are."""
PAIRS = np.stack([np.repeat(LEVELS, 16), np.tile(LEVELS, 16)], axis=1).view(np.uint64)[:, 0]
"""The two levels that each byte stands for, as one word, so that one look-up gives both."""
ROWS_AT_ONCE = 64
"""So many stay in a core's cache between being looked up and being scaled."""


def pack(vectors: Floats) -> NDArray[np.uint8]:
    """Shape (n, a multiple of 64) → the levels of each row, and then its float16 scales, as bytes."""
    runs = vectors.reshape(len(vectors), -1, RUN)
    scales = np.abs(runs).max(axis=2).clip(1e-4).astype(np.float16)
    levels = np.searchsorted((LEVELS[1:] + LEVELS[:-1]) / 2, runs / scales[..., None]).reshape(vectors.shape)
    return np.hstack([(16 * levels[:, ::2] + levels[:, 1::2]).astype(np.uint8), scales.view(np.uint8)])


def unpack(stored: NDArray[Any]) -> Floats:
    """Float32 vectors from what `pack` made. Vectors that were stored as floats pass through."""
    if stored.dtype != np.uint8:
        return stored.astype(np.float32)
    runs = stored.shape[1] // BYTES_PER_RUN
    pairs = np.empty((len(stored), runs * RUN // 2), np.uint64)
    vectors = pairs.view(np.float32).reshape(len(stored), runs, RUN)
    scales = stored[:, -2 * runs :].view(np.float16).astype(np.float32)[..., None]
    for rows in blocks(len(stored), ROWS_AT_ONCE):
        PAIRS.take(stored[rows, : -2 * runs], out=pairs[rows], mode="clip")
        vectors[rows] *= scales[rows]
    return vectors.reshape(len(stored), runs * RUN)
