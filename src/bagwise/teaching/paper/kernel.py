"""The set kernel of Gärtner et al., as Liu et al. 2009 use it (Eq. 1 to 4).

Pairs of regions are summed a block at a time, so memory grows with the pairs of bags alone.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from bagwise.core.arrays import Floats, Ints, blocks
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError

BLOCK = (256, 1024)
"""Rows and columns of region pairs that are held at once: few enough to stay in the processor's cache."""
SINGLE_PRECISION_REACH = 200
"""Past this γ‖x‖², rounding in float32 would show in the fourth digit of a similarity."""


def set_kernel(
    a: Iterable[ArrayLike], b: Iterable[ArrayLike] | None = None, *, gamma: float, normalise: bool = True
) -> Floats:
    """The similarity of every bag of `a` to every bag of `b` (or of `a`). Shape (len(a), len(b)).

    Eq. 1 sums exp(−γ‖x − x′‖²) over all pairs of regions, and Eq. 2 divides that by the root of each bag's
    sum with itself. A 1-D array counts as a bag of one region, which gives Eq. 3 and 4.
    """
    first = Bags.of(a)
    centre = first.vectors.mean(axis=0)
    rows = Lifted.of(first, gamma=gamma, centre=centre)
    columns = rows if b is None else Lifted.of(Bags.of(b), gamma=gamma, centre=centre)
    return rows.similarity(columns) if normalise else rows.sums(columns)


def default_gamma(bags: Bags) -> float:
    """One over the regions' total variance: 1 / features, if they are standardised."""
    return 1 / (float(bags.vectors.var(axis=0, dtype=np.float64).sum()) or 1)


@dataclass(frozen=True, eq=False)
class Lifted:
    """Bags whose regions are written (√(2γ)·x, −γ‖x‖², 1), so that one product gives every −γ‖x − x′‖²."""

    bags: Bags

    @classmethod
    def of(cls, bags: Bags, *, gamma: float, centre: Floats) -> "Lifted":
        """Bags that will be compared need the same `centre`. Removing it keeps rounding errors small."""
        if not 0 < gamma < np.inf:
            raise InputError(f"gamma is {gamma}. It must be a positive number.")
        if bags.vectors.shape[1] != len(centre):
            raise InputError(
                f"These regions have {bags.vectors.shape[1]} features, and those that they are compared "
                f"with have {len(centre)}. Describe both in the same way."
            )
        scaled = np.subtract(bags.vectors, centre, dtype=np.float64) * np.sqrt(2 * gamma)
        reach = np.einsum("ij,ij->i", scaled, scaled) / 2
        dtype = bags.vectors.dtype if reach.max() < SINGLE_PRECISION_REACH else np.float64
        return cls(Bags(np.column_stack([scaled, -reach, np.ones_like(reach)]).astype(dtype), bags.sizes))

    @cached_property
    def mirrored(self) -> Floats:
        """The other factor of the product: the last two columns change places. Shape (columns, regions)."""
        *features, reach, one = range(self.bags.vectors.shape[1])
        return np.ascontiguousarray(self.bags.vectors.T[[*features, one, reach]])

    @cached_property
    def lengths(self) -> Floats:
        """The root of each bag's sum with itself, which is 1 for a single region. Shape (bags,)."""
        sums = np.ones(len(self.bags))
        for bag in np.flatnonzero(self.bags.sizes > 1).tolist():
            regions, start = self.bags[bag], self.bags.starts[bag]
            mirrored = self.mirrored[:, start : start + len(regions)]
            sums[bag] = sum(np.exp(regions[rows] @ mirrored).sum() for rows in blocks(len(regions), BLOCK[0]))
        return np.sqrt(sums)

    def similarity(self, other: "Lifted") -> Floats:
        """Eq. 2. Shape (bags, other's bags)."""
        sums = self.sums(other)
        sums /= self.lengths[:, None]
        sums /= other.lengths
        return sums

    def sums(self, other: "Lifted") -> Floats:
        """Eq. 1. Shape (bags, other's bags)."""
        sums = np.zeros((len(self.bags), len(other.bags)))
        for rows in blocks(len(self.bags.vectors), BLOCK[0]):
            owners = self.bags.owners[rows]
            # Of bags against themselves, only the upper triangle is needed.
            first = owners[0] if other is self else 0
            skipped = other.bags.starts[first]
            by_region = _pooled(self.bags.vectors[rows], owners, other.mirrored[:, skipped:])
            by_bag = np.add.reduceat(by_region, other.bags.starts[first:] - skipped, axis=1)
            sums[owners[0] : owners[-1] + 1, first:] += by_bag
        if other is self:
            for bag in range(1, len(sums)):
                sums[bag, :bag] = sums[:bag, bag]
        return sums


def _pooled(regions: Floats, owners: Ints, mirrored: Floats) -> Floats:
    """Each column's similarities to `regions`, summed per owner. Shape (owners, columns)."""
    count, dtype = len(regions), np.result_type(regions, mirrored)
    bounds = np.searchsorted(owners, np.arange(owners[0], owners[-1] + 2))
    membership = csr_array((np.ones(count, dtype), np.arange(count), bounds))  # Faster than `reduceat`.
    pooled = np.empty((len(bounds) - 1, mirrored.shape[1]), dtype)
    for columns in blocks(mirrored.shape[1], BLOCK[0] * BLOCK[1] // count):
        pairs = regions @ mirrored[:, columns]
        pooled[:, columns] = membership @ np.exp(pairs, out=pairs)
    return pooled
