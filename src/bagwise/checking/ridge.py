"""Kernel ridge regression whose leave-one-out prediction has a closed form.

This is MIRRORING, corrected: every image speaks for every word, but similar images are not counted twice.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack
from scipy.sparse import csr_array

from bagwise.core.arrays import Floats, blocks, spread
from bagwise.core.parallel import map_on_threads

SHARPNESS, PENALTY = 1.0, 0.5
"""A wide kernel, since the encoders have made words nearly linear. Both suit every set that was tried."""
LANDMARKS = 2000
"""Up to this many images the regression is exact. Past it, Nyström's method keeps the time linear."""
LARGE, LANDMARKS_IF_LARGE = 4000, 1200
"""Past `LARGE` images, each has near neighbours to speak for the details, and fewer landmarks do."""


@dataclass(frozen=True)
class Ridge:
    """With K = exp(SHARPNESS (x·y − 1)), it minimises ‖Y − K_nm A − b‖² + PENALTY tr(Aᵀ K_mm A)."""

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
