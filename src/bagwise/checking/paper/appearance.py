"""Distances between images, from one description of their appearance or from several."""

from collections.abc import Mapping
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from bagwise.core.arrays import Floats, blocks, unit
from bagwise.core.errors import InputError

Metric = Literal["arccos", "cosine", "euclidean"]
Vectors = ArrayLike | Mapping[str, ArrayLike]
"""One row per image, or several such arrays by name, such as colour and oBIF histograms."""

SAMPLE = 512
"""The number of reference images on which the spread of a distance is measured."""


def embed(vectors: Vectors, metric: Metric) -> dict[str, Floats]:
    """Check the vectors, and scale them so that their dot products give the distance."""
    if metric not in ("arccos", "cosine", "euclidean"):
        raise InputError(f"There is no metric {metric!r}. Use 'arccos', 'cosine' or 'euclidean'.")
    named = vectors if isinstance(vectors, Mapping) else {"vectors": vectors}
    parts = {name: np.asarray(part, float) for name, part in named.items()}
    if any(part.ndim != 2 for part in parts.values()) or len({len(part) for part in parts.values()}) != 1:
        raise InputError("The vectors must be 2-D arrays, each with one row per image.")
    if not all(np.isfinite(part).all() for part in parts.values()):
        raise InputError("The vectors hold NaN or infinity. Replace or drop those values.")
    if metric == "euclidean":
        return parts
    if metric == "cosine":
        return {name: unit(part) for name, part in parts.items()}
    if any((part < 0).any() for part in parts.values()):
        raise InputError(
            "The arccos distance is for histograms, but a value is negative. Use metric='cosine'."
        )
    return {name: unit(np.sqrt(part)) for name, part in parts.items()}


class Appearance:
    """Measures how far images are from a fixed set of reference images, given as `embed` returns them.

    The paper's distance between histograms is arccos Σ √(h h′). With several descriptions, the hybrid is the
    sum of their distances, each divided by its standard deviation over pairs of reference images.
    """

    def __init__(self, references: dict[str, Floats], metric: Metric) -> None:
        self.references = references
        self.metric = metric
        self.spreads = {
            name: self._spread(part) if len(references) > 1 else 1.0 for name, part in references.items()
        }

    def distances(self, images: dict[str, Floats], rows: slice) -> Floats:
        """From the given rows of `images` to every reference. Shape (rows, references)."""
        given, fitted = (
            {name: a.shape[1] for name, a in parts.items()} for parts in (images, self.references)
        )
        if given != fitted:
            raise InputError(f"The vectors have the widths {given}, but the reference has {fitted}.")
        parts = self.references.items()
        return np.sum(
            [self._between(images[name][rows], part) / self.spreads[name] for name, part in parts], 0
        )

    def _between(self, a: Floats, b: Floats) -> Floats:
        products = a @ b.T
        if self.metric == "euclidean":
            return np.sqrt(((a**2).sum(axis=1)[:, None] + (b**2).sum(axis=1) - 2 * products).clip(0))
        return np.arccos(products.clip(-1, 1)) if self.metric == "arccos" else 1 - products

    def _spread(self, part: Floats) -> float:
        sample = part[:: -(-len(part) // SAMPLE)]
        spread = float(self._between(sample, sample)[np.triu_indices(len(sample), 1)].std())
        return spread if spread > 1e-6 else 1.0  # Grey scans all have the same colours.


def appearance_distances(vectors: Vectors, *, metric: Metric = "arccos") -> Floats:
    """The distance between every two images, as float32. Shape (images, images)."""
    images = embed(vectors, metric)
    appearance, count = Appearance(images, metric), len(next(iter(images.values())))
    distances = np.empty((count, count), np.float32)
    for rows in blocks(count, 256):
        distances[rows] = appearance.distances(images, rows)
    return distances
