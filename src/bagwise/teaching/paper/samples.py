"""Bags and regions under one numbering, so that they can compete for the same questions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.bags import Bags
from bagwise.teaching.paper.kernel import Lifted


def standardised(bags: Bags) -> Bags:
    """Give each feature mean 0 and variance 1 over all regions. A constant feature becomes 0."""
    centred = bags.vectors - bags.vectors.mean(axis=0, dtype=np.float64)
    spread = np.where(np.ptp(bags.vectors, axis=0) > 0, centred.std(axis=0), np.inf)
    return Bags((centred / spread).astype(bags.vectors.dtype), bags.sizes)


@dataclass(frozen=True, eq=False)
class Samples:
    """All that can be asked about. Sample i is bag i; after the bags come their regions, in order."""

    bags: Bags

    def __len__(self) -> int:
        return len(self.bags) + len(self.bags.vectors)

    @cached_property
    def owners(self) -> Ints:
        """The bag that each sample is, or lies in. Shape (samples,)."""
        return np.concatenate([np.arange(len(self.bags)), self.bags.owners])

    def is_region(self, samples: Ints) -> Bools:
        return samples >= len(self.bags)

    def regions_of(self, bags: Ints) -> Ints:
        """The samples that are the regions of these bags, in their order."""
        return len(self.bags) + self.bags.rows(bags)

    def number(self, bag: int, region: int | None = None) -> int:
        """The sample that is this bag, or this region (counted from 0) of it."""
        return bag if region is None else len(self.bags) + int(self.bags.starts[bag]) + region

    def place(self, sample: int) -> tuple[int, int | None]:
        """The inverse of `number`."""
        bag = int(self.owners[sample])
        return bag, None if sample == bag else int(sample) - self.number(bag, 0)

    def take(self, samples: Ints) -> Bags:
        """The samples' vectors, a region being a bag of one (Liu et al. 2009, Eq. 3)."""
        owners, region = self.owners[samples], self.is_region(samples)
        sizes = np.where(region, 1, self.bags.sizes[owners])
        starts = np.where(region, samples - len(self.bags), self.bags.starts[owners])
        rows = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())
        return Bags(self.bags.vectors[rows], sizes)


class KernelTable:
    """The normalised set kernel between samples. It keeps what it computes, as the rounds need it again.

    It holds a number for every sample that has been a row, by every sample that has been a column.
    """

    def __init__(self, samples: Samples, *, gamma: float) -> None:
        self._samples, self._gamma = samples, gamma
        self._centre = samples.bags.vectors.mean(axis=0)
        self._rows: dict[int, Floats] = {}
        self._columns = np.arange(len(samples.bags))
        self._lifted_columns = [self._lift(self._columns)]

    def __call__(self, rows: Ints, columns: Ints) -> Floats:
        """Shape (len(rows), len(columns))."""
        places = np.full(len(self._samples), -1)
        places[self._columns] = np.arange(len(self._columns))
        if len(new := np.unique(columns[places[columns] < 0])):
            places[new] = len(self._columns) + np.arange(len(new))
            self._add_columns(new)
        if missing := [row for row in rows.tolist() if row not in self._rows]:
            lifted = self._lift(np.array(missing))
            values = np.hstack([lifted.similarity(part) for part in self._lifted_columns], dtype=np.float32)
            self._rows.update(zip(missing, values, strict=True))
        wanted = places[columns]
        return np.array([self._rows[row][wanted] for row in rows.tolist()]).reshape(len(rows), len(columns))

    def _add_columns(self, regions: Ints) -> None:
        if self._rows:
            added = self._lift(np.array([*self._rows])).similarity(self._lift(regions))
            for row, values in zip(self._rows, added, strict=True):
                self._rows[row] = np.concatenate([self._rows[row], values], dtype=np.float32)
        self._columns = np.concatenate([self._columns, regions])
        # The bags' part stays, because their lengths are slow to compute.
        self._lifted_columns[1:] = [self._lift(self._columns[len(self._samples.bags) :])]

    def _lift(self, samples: Ints) -> Lifted:
        return Lifted.of(self._samples.take(samples), gamma=self._gamma, centre=self._centre)
