"""Array aliases, and the few array helpers that several layers need."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
"""An upright RGB image, of shape (height, width, 3)."""


def unit(vectors: Floats) -> Floats:
    """Scale along the last axis to length one. A zero vector stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


def blocks(count: int, size: int) -> Iterator[slice]:
    """Cut `range(count)` into consecutive slices of at most `size`."""
    return (slice(start, min(start + size, count)) for start in range(0, count, size))


def highest(scores: Floats, count: int) -> Ints:
    """The positions of the `count` highest scores along the last axis, highest first."""
    count = min(count, scores.shape[-1])
    best = np.argpartition(-scores, max(count - 1, 0), axis=-1)[..., :count]
    order = np.argsort(-np.take_along_axis(scores, best, axis=-1), axis=-1, kind="stable")
    return np.take_along_axis(best, order, axis=-1)


class Rows(Protocol):
    """A matrix that may be too large to load whole. An array is one too."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, rows: slice | Ints, /) -> Floats: ...


def spread(count: int, most: int) -> Ints:
    """All of `range(count)`, or a fixed random sample of `most` of it, in order."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, False))
