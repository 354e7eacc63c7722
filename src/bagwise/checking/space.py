"""The space in which a collection's images are compared."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.inputs import Images
from bagwise.core.arrays import Floats, Rows, blocks, spread, unit
from bagwise.core.parallel import map_on_threads

WIDTH = 320
SAMPLE = 3000


@dataclass(frozen=True)
class Space:
    """Each encoder's part of a vector is centred and given equal length, and the whole is then projected
    onto the collection's main axes. Dot products there are cosines, less what the projection drops.
    """

    mean: Floats
    text_width: int
    axes: Floats

    @classmethod
    def of(cls, images: Images) -> Self:
        sample = images.vectors[spread(images.vectors.shape[0], SAMPLE)]
        # A few images are not centred fully: two would otherwise always be opposites.
        mean = sample.sum(axis=0) / (len(sample) + 2)
        whole = cls(mean, images.text_width, np.empty(0))
        return cls(mean, images.text_width, main_axes(whole.directions(sample), WIDTH))

    def directions(self, vectors: Floats) -> Floats:
        """Unit vectors at full width."""
        centred = vectors - self.mean
        if not self.text_width:
            return unit(centred)
        return np.hstack([unit(part) for part in np.hsplit(centred, [-self.text_width])]) * np.float32(
            0.5**0.5
        )

    def points(self, vectors: Rows) -> Floats:
        points = np.empty((vectors.shape[0], self.axes.shape[1]), np.float32)

        def project(block: slice) -> None:
            points[block] = self.directions(vectors[block]) @ self.axes

        list(map_on_threads(project, blocks(len(points), 512)))
        return points


def main_axes(sample: Floats, width: int) -> Floats:
    """An orthonormal basis of about the leading subspace, by two steps of subspace iteration."""
    if sample.shape[1] <= width:
        return np.eye(sample.shape[1], dtype=np.float32)
    axes = _orthonormal(sample[spread(len(sample), width)].T)
    for _ in range(2 if len(sample) > width else 0):
        axes = _orthonormal(sample.T @ (sample @ axes))
    return axes


def _orthonormal(columns: Floats) -> Floats:
    """A basis of their span. Several times faster than QR, and it drops repeated columns."""
    exact = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(exact.T @ exact)
    kept = values >= 1e-10 * values[-1]
    return (exact @ (vectors[:, kept] / np.sqrt(values[kept] + 1e-30))).astype(np.float32)
