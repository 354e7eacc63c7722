"""What the check needs to know of images and their tags, and how plain arrays become that."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, TypeAlias, runtime_checkable

import numpy as np
from scipy.sparse import csr_array, issparse

from bagwise.core.arrays import Floats, Ints, Rows, unit
from bagwise.core.bags import Bags
from bagwise.core.encoded import Encoder
from bagwise.core.errors import InputError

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


@runtime_checkable
class Images(Protocol):
    @property
    def vectors(self) -> Rows: ...

    @property
    def sketches(self) -> Rows | None: ...

    @property
    def encoder(self) -> Encoder: ...

    def bags(self, positions: slice | Ints) -> Bags: ...


@dataclass(frozen=True)
class ArrayImages:
    vectors: Floats
    encoder: Encoder
    regions: Bags | None = None
    sketches: Floats | None = None

    @classmethod
    def of(cls, vectors: Any, regions: Any, encoder: Encoder) -> Self:
        """The columns that lie in the space of words are scaled to length one, to give cosines."""

        def normalised(values: Floats) -> Floats:
            return np.hstack([encoder.visual_part(values), unit(encoder.text_part(values))], dtype=np.float32)

        whole, bags = as_floats(vectors, "X"), None if regions is None else Bags.of(regions)
        if bags is not None and len(bags) != len(whole):
            raise InputError(f"X has {len(whole)} rows and regions {len(bags)}. Give one bag for each image.")
        if encoder.text_width > min(whole.shape[1], (bags.vectors if bags else whole).shape[1]):
            raise InputError(
                "word_vectors is wider than X or the regions. It must lie in their last columns."
            )
        return cls(normalised(whole), encoder, bags and Bags(normalised(bags.vectors), bags.sizes))

    def bags(self, positions: slice | Ints) -> Bags:
        """Without regions, an image is its only one."""
        rows = np.arange(len(self.vectors))[positions] if isinstance(positions, slice) else positions
        return self.regions.take(rows) if self.regions else Bags(self.vectors[rows], np.ones(len(rows), int))


def as_floats(values: Any, name: str) -> Floats:
    try:
        array = np.asarray(values.toarray() if issparse(values) else values, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not a table of numbers: {error}") from error
    if array.ndim != 2 or not array.size or not np.isfinite(array).all():
        raise InputError(
            f"{name} has shape {array.shape}. It must be 2-D, not empty, with no NaN or infinity."
        )
    return array


def as_tags(values: Any, images: int) -> TagMatrix:
    if np.ndim(values) != 2 or np.shape(values)[0] != images:
        fix = "For one label per image, give np.eye(classes)[labels]"
        raise InputError(f"Y has shape {np.shape(values)}, not ({images} images, words). {fix}.")
    tags = TagMatrix(values if issparse(values) else as_floats(values, "Y"), dtype=np.float32, copy=True)
    tags.sum_duplicates()
    tags.eliminate_zeros()
    if (tags.data != 1).any():
        raise InputError(f"Y holds {tags.data[tags.data != 1][0]:g}. Give 1 for a tag and 0 for none.")
    return tags


def as_probabilities(values: Any, shape: tuple[int, ...]) -> Floats:
    array = np.asarray(values.toarray() if issparse(values) else values, np.float32)
    if array.shape != shape or (array < 0).any() or (array > 1).any():
        raise InputError(f"probabilities must have the shape of Y, {shape}, and lie from 0 to 1.")
    return array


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
