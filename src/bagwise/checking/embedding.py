"""The space in which a collection's images are compared, and the two ways to consult the similar ones in it:
nearest neighbours, and kernel ridge regression.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from bagwise.core.arrays import Floats, Ints, Rows, blocks, highest, spread, unit
from bagwise.core.encoded import Images
from bagwise.core.parallel import map_on_threads
from bagwise.core.sparse import membership, row_of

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
SHARPNESS, PENALTY = 1.0, 0.5
"""A wide kernel, since the encoders have made words nearly linear. Both suit every set that was tried."""
LANDMARKS = 2000
"""Up to this many images the regression is exact. Past it, Nyström's method keeps the time linear."""
LARGE, LANDMARKS_IF_LARGE = 4000, 1200
"""Past `LARGE` images, each has near neighbours to speak for the details, and fewer landmarks do."""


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
        whole = cls(damped_mean(sample), images.encoder.text_width, np.empty(0))
        return replace(whole, axes=main_axes(whole.directions(sample), WIDTH))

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

    @property
    def familiarity(self) -> Floats:
        """How like its three nearest images each query is. The odd ones score low."""
        return self.similarities[:, :3].clip(0).mean(axis=1)

    def take(self, where: Ints | tuple[slice, slice]) -> "Neighbours":
        return Neighbours(self.positions[where], self.similarities[where])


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


@dataclass(frozen=True)
class Ridge:
    """Kernel ridge regression, whose leave-one-out prediction has a closed form.

    With K = exp(SHARPNESS (x·y − 1)), it minimises ‖Y − K_nm A − b‖² + PENALTY tr(Aᵀ K_mm A). This is
    MIRRORING, corrected: every image speaks for every word, but similar images are not counted twice.
    """

    landmarks: Floats
    offset: Floats
    whitener: Floats
    """Maps kernel values to features whose dot products are the entries of the hat matrix."""
    weights: Floats
    means: Floats
    count: int

    @classmethod
    def fit(cls, points: Floats, targets: csr_array, *, most_landmarks: int | None = None) -> Self:
        count = most_landmarks or (LANDMARKS if len(points) <= LARGE else LANDMARKS_IF_LARGE)
        landmarks = points[spread(len(points), count)]
        among = _kernel(landmarks, landmarks)
        offset = among.mean(axis=0)  # Near the true mean, so that float32 suffices for the products.

        def products(block: slice) -> tuple[Floats, Floats, Floats]:
            values = _kernel(points[block], landmarks) - offset
            return values.T @ values, targets[block].T @ values, values.sum(axis=0)

        gram, crossed = PENALTY * among.astype(np.float64), np.zeros((targets.shape[1], len(landmarks)))
        drift = np.zeros(len(landmarks))
        for parts in map_on_threads(products, blocks(len(points), min(len(points) // 4 + 1, 4096))):
            for total, part in zip((gram, crossed, drift), parts, strict=True):
                total += part
        means = targets.sum(axis=0, dtype=np.float64) / len(points)
        gram -= np.outer(drift, drift / len(points))
        crossed -= np.outer(means, drift)
        whitener = lapack.dtrtri(_cholesky(gram))[0].astype(np.float32)
        weights = whitener.T @ crossed.T.astype(np.float32)
        centre = (offset + drift / len(points)).astype(np.float32)
        return cls(landmarks, centre, whitener, weights, means.astype(np.float32), len(points))

    def features(self, points: Floats) -> Floats:
        """Shape (points, landmarks). The prediction is `features @ weights + means`."""
        return (_kernel(points, self.landmarks) - self.offset) @ self.whitener

    def predict(self, points: Floats, *, without: Floats, fitted: Floats) -> Floats:
        """Shape (points, targets). A point whose `fitted` is 1 was in the fit with the targets in
        `without`, and is predicted as if it had not been.
        """
        features = self.features(points)
        leverage = np.minimum(np.einsum("ij,ij->i", features, features) + 1 / self.count, 0.999) * fitted
        predicted = features @ self.weights
        predicted += self.means - leverage[:, None] * without
        predicted /= 1 - leverage[:, None]
        return predicted


def _cholesky(gram: Floats) -> Floats:
    """Where landmarks coincide, rounding makes the matrix indefinite; the more so, the more of them do."""
    for jitter in (1e-4, 1e-3, 1e-2, 1e-1, 1):
        gram[np.diag_indices_from(gram)] += jitter * gram.diagonal().mean()
        factor, failed = lapack.dpotrf(gram)
        if not failed:
            break
    return np.asarray(factor)


def _kernel(a: Floats, b: Floats) -> Floats:
    return np.exp(SHARPNESS * (a @ b.T - 1))
