"""The tagged images that speak for and against words. A group of near-copies is one witness."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.inputs import TagMatrix
from bagwise.checking.neighbours import NeighbourIndex, membership
from bagwise.checking.ridge import Ridge
from bagwise.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Witnesses:
    of_image: Ints
    """The witness that each image is part of, and that may not speak about it; −1 if there is none."""
    faces: Ints
    """One image of each witness, to show."""
    tags: csr_array
    """Shape (witnesses, words): the share of its images that carry the word."""
    counts: Floats
    together: csr_array
    """Shape (words, words): how many witnesses carry both."""
    index: NeighbourIndex
    ridge: Ridge

    @classmethod
    def of(cls, points: Floats, tags: TagMatrix, tagged: Ints, groups: Ints) -> Self:
        """`tagged` lists the images whose tag set is known; `groups` gives every image's group."""
        heard, first, numbers = np.unique(groups[tagged], return_index=True, return_inverse=True)
        members = membership(numbers, len(heard)) @ membership(tagged, len(groups)).T
        averaging = csr_array(members / members.sum(axis=1)[:, None])
        shares, centres = csr_array(averaging @ tags), averaging @ points
        together = csr_array(shares.T @ shares)
        for matrix in (shares, together):
            matrix.sum_duplicates()  # It also sorts the rows, which makes look-ups binary searches.
        of_group = np.full(groups.max() + 1, -1)
        of_group[heard] = np.arange(len(heard))
        index, ridge = NeighbourIndex.of(centres), Ridge.fit(centres, shares)
        return cls(of_group[groups], tagged[first], shares, shares.sum(axis=0), together, index, ridge)

    @cached_property
    def by_size(self) -> Ints:
        """How many witnesses carry no word, one word, two, and so on."""
        return np.bincount(np.diff(self.tags.indptr))

    def widened(self, extra: int) -> Self:
        """With that many more words, which none of them carries."""
        words = len(self.counts) + extra
        weights, means = (
            np.pad(self.ridge.weights, [(0, 0), (0, extra)]),
            np.pad(self.ridge.means, (0, extra)),
        )
        return replace(
            self,
            tags=resized(self.tags, len(self), words),
            counts=np.pad(self.counts, (0, extra)),
            together=resized(self.together, words, words),
            ridge=replace(self.ridge, weights=weights, means=means),
        )

    def __len__(self) -> int:
        return len(self.faces)


def resized(matrix: csr_array, rows: int, columns: int) -> csr_array:
    """With empty rows and columns added."""
    starts = np.pad(matrix.indptr, (0, rows - matrix.shape[0]), "edge")
    return csr_array((matrix.data, matrix.indices, starts), shape=(rows, columns))


def look_up(matrix: csr_array, rows: Ints, columns: Ints) -> Floats:
    """`matrix[rows, columns]`, broadcast, as a dense array."""
    rows, columns = np.broadcast_arrays(rows, columns)
    if not rows.size:
        return np.zeros(rows.shape, np.float32)
    return np.asarray(matrix[rows.ravel(), columns.ravel()]).reshape(rows.shape)
