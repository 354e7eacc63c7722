"""Sparse matrices of tags and of groups, and the few helpers on them that SciPy lacks."""

from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.sparse import csr_array

from bagwise.core.arrays import Floats, Ints

TagMatrix: TypeAlias = csr_array
"""Shape (images, words), with a one for each tag and sorted indices."""


class Pairs(NamedTuple):
    """Of an image and a word. It can index an (images, words) array."""

    image: Ints
    word: Ints

    @classmethod
    def of(cls, tags: TagMatrix) -> "Pairs":
        """Every tag, in the order of the matrix."""
        return cls(np.arange(tags.shape[0]).repeat(np.diff(tags.indptr)), tags.indices)


def membership(groups: Ints, count: int) -> csr_array:
    """Shape (count, items): a one where an item is in a group. An item of group −1 is in none."""
    items = np.flatnonzero(groups >= 0)
    return csr_array((np.ones(len(items), np.float32), (groups[items], items)), shape=(count, len(groups)))


def row_of(matrix: csr_array, row: int) -> Ints:
    """The columns that are filled in one row."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def look_up(matrix: csr_array, rows: Ints, columns: Ints) -> Floats:
    """`matrix[rows, columns]`, broadcast, as a dense array."""
    rows, columns = np.broadcast_arrays(rows, columns)
    if not rows.size:
        return np.zeros(rows.shape, np.float32)
    return np.asarray(matrix[rows.flatten(), columns.flatten()]).reshape(rows.shape)


def resized(matrix: csr_array, rows: int, columns: int) -> csr_array:
    """With empty rows and columns added."""
    starts = np.pad(matrix.indptr, (0, rows - matrix.shape[0]), "edge")
    return csr_array((matrix.data, matrix.indices, starts), shape=(rows, columns))
