"""Bags of region vectors, held in one array."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from bagwise.core.arrays import Floats, Ints
from bagwise.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Bags:
    """The region vectors of many images. Each bag is a run of rows in `vectors`."""

    vectors: Floats
    """Shape (regions, features)."""
    sizes: Ints
    """The number of regions in each bag; never zero, because `reduceat` sums an empty run wrongly."""

    @classmethod
    def of(cls, bags: "Iterable[ArrayLike] | Self") -> Self:
        """Pack a list of 2-D arrays. A 1-D array is a bag of one region."""
        if isinstance(bags, cls):
            return bags
        arrays = [np.atleast_2d(np.asarray(bag)) for bag in bags]
        if not arrays:
            raise InputError("There are no bags. Pass a list of 2-D arrays, one row per region.")
        for number, bag in enumerate(arrays):
            if bag.ndim != 2 or bag.size == 0 or bag.shape[1] != arrays[0].shape[1]:
                raise InputError(
                    f"Bag {number} has shape {bag.shape}. "
                    f"Every bag needs at least one row, and the {arrays[0].shape[1]} columns of the first."
                )
        vectors = np.concatenate(arrays)
        if not np.isfinite(vectors).all():
            raise InputError("A bag holds NaN or infinity. Replace or drop those values.")
        floats = vectors.astype(np.promote_types(vectors.dtype, np.float32), copy=False)
        return cls(floats, np.array([len(bag) for bag in arrays]))

    @cached_property
    def starts(self) -> Ints:
        """The first row of each bag."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owners(self) -> Ints:
        """The bag of each row."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def rows(self, bags: Ints) -> Ints:
        """The rows of the given bags, in their order."""
        return runs(self.starts[bags], self.sizes[bags])

    def take(self, bags: Ints) -> Self:
        return type(self)(self.vectors[self.rows(bags)], self.sizes[bags])

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, bag: int) -> Floats:
        return self.vectors[self.starts[bag] : self.starts[bag] + self.sizes[bag]]

    def __iter__(self) -> Iterator[Floats]:
        return (self[bag] for bag in range(len(self)))


def runs(starts: Ints, sizes: Ints) -> Ints:
    """The ranges from each start, of each size, joined."""
    return np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
