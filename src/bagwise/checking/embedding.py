"""The space in which a collection's images are compared, and the search for nearest neighbours in it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.inputs import Images
from bagwise.core.arrays import Floats, Ints, Rows, blocks, highest, spread, unit
from bagwise.core.parallel import map_on_threads

WIDTH = 320
"""Past this many axes the scores stop improving, and every later step is linear in it."""
SAMPLE = 3000
"""About ten images for each axis."""
EXACT_UP_TO = 20_000
"""Comparing every pair of this many images takes a few seconds."""
CELL_SIZE, PROBES = 1000, 4
"""A larger collection is cut into cells, of which a query searches a few: time is then nearly linear."""
PAIRS_PER_BLOCK = 1 << 20
"""Their similarities fit in a core's cache."""


@dataclass(frozen=True)
class Projection:
    """Each encoder's part of a vector is centred and given equal length, and the whole is then projected
    onto the collection's main axes. Dot products there are cosines, less what the projection drops.
    """

    mean: Floats
    text_width: int
    axes: Floats

    @classmethod
    def of(cls, images: Images) -> Self:
        sample = images.vectors[spread(images.vectors.shape[0], SAMPLE)]
        mean = damped_mean(sample)
        whole = cls(mean, images.encoder.text_width, np.empty(0))
        return cls(mean, images.encoder.text_width, main_axes(whole.directions(sample), WIDTH))

    def directions(self, vectors: Floats) -> Floats:
        """Unit vectors at full width."""
        centred = vectors - self.mean
        if self.text_width in (0, len(self.mean)):
            return unit(centred)
        parts = np.hsplit(centred, [-self.text_width])
        return np.hstack([unit(part) for part in parts]) * np.float32(0.5**0.5)

    def points(self, vectors: Rows) -> Floats:
        points = np.empty((vectors.shape[0], self.axes.shape[1]), np.float32)

        def project(block: slice) -> None:
            points[block] = self.directions(vectors[block]) @ self.axes

        list(map_on_threads(project, blocks(len(points), 512)))
        return points


def damped_mean(vectors: Floats) -> Floats:
    """A few vectors are not centred fully: two would otherwise always be opposites."""
    return np.asarray(vectors.sum(axis=0) / (len(vectors) + 2))


def main_axes(sample: Floats, width: int) -> Floats:
    """An orthonormal basis of about the leading subspace, by two steps of subspace iteration."""
    if sample.shape[1] <= width:
        return np.eye(sample.shape[1], dtype=np.float32)
    axes = _orthonormal(sample[spread(len(sample), width)].T)
    for _ in range(2 if len(sample) > width else 0):
        axes = _orthonormal(_scattered(sample, axes))
    return axes


def _scattered(sample: Floats, axes: Floats) -> Floats:
    """sampleᵀ sample axes, on all cores."""
    parts = (sample[block] for block in blocks(len(sample), 750))
    return np.sum(list(map_on_threads(lambda part: part.T @ (part @ axes), parts)), axis=0)


def _orthonormal(columns: Floats) -> Floats:
    """A basis of their span. Several times faster than QR, and it drops repeated columns."""
    exact = columns.astype(np.float64)
    values, vectors = np.linalg.eigh(exact.T @ exact)
    kept = values >= 1e-10 * values[-1]
    return (exact @ (vectors[:, kept] / np.sqrt(values[kept] + 1e-30))).astype(np.float32)


class Neighbours(NamedTuple):
    """Shape (queries, count), nearest first. Where too few were found, the similarity is −1."""

    positions: Ints
    similarities: Floats


@dataclass(frozen=True)
class NeighbourIndex:
    """Exact for a small collection. A large one is cut into cells, and a query searches its nearest few."""

    points: Floats
    centres: Floats
    cells: Ints

    @classmethod
    def of(cls, points: Floats) -> Self:
        if len(points) <= EXACT_UP_TO:
            return cls(points, points[:1], np.zeros(len(points), int))
        count = len(points) // CELL_SIZE
        sample = points[spread(len(points), 40 * count)]
        centres = unit(sample[spread(len(sample), count)])
        for _ in range(5):  # Spherical k-means.
            members = membership(_nearest(sample, centres, 1).positions[:, 0], count)
            centres = unit(members @ sample)
        return cls(points, centres, _nearest(points, centres, 1).positions[:, 0])

    def search(self, queries: Rows, count: int, *, skip: Ints | None = None) -> Neighbours:
        """`skip` gives each query a point that is not its neighbour, such as itself, or −1."""
        found = _none(queries.shape[0], count)
        probes = _nearest(queries, self.centres, min(PROBES, len(self.centres))).positions
        askers = membership(probes.ravel(), len(self.centres))
        residents = membership(self.cells, len(self.centres))
        for cell in np.flatnonzero(np.diff(askers.indptr) * np.diff(residents.indptr)).tolist():
            rows, inside = row_of(askers, cell) // probes.shape[1], row_of(residents, cell)
            there = _nearest(queries[rows], self.points[inside], count + 1)
            positions = inside[there.positions]
            if skip is not None:
                there.similarities[positions == skip[rows, None]] = -1
            similarities = np.hstack([found.similarities[rows], there.similarities])
            best = highest(similarities, count)
            found.positions[rows] = np.take_along_axis(np.hstack([found.positions[rows], positions]), best, 1)
            found.similarities[rows] = np.take_along_axis(similarities, best, 1)
        return found


def membership(groups: Ints, count: int) -> csr_array:
    """Shape (count, items): a one where an item is in a group. An item of group −1 is in none."""
    items = np.flatnonzero(groups >= 0)
    return csr_array((np.ones(len(items), np.float32), (groups[items], items)), shape=(count, len(groups)))


def row_of(matrix: csr_array, row: int) -> Ints:
    """The columns that are filled in one row."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _nearest(queries: Rows, points: Floats, count: int) -> Neighbours:
    found = _none(queries.shape[0], min(count, len(points)))

    def search(block: slice) -> None:
        similarities = queries[block] @ points.T
        found.positions[block] = best = highest(similarities, count)
        found.similarities[block] = np.take_along_axis(similarities, best, axis=1)

    list(map_on_threads(search, blocks(queries.shape[0], min(PAIRS_PER_BLOCK // len(points) + 1, 2048))))
    return found


def _none(queries: int, count: int) -> Neighbours:
    return Neighbours(np.zeros((queries, count), np.int32), np.full((queries, count), -1, np.float32))
