"""What the default check needs to know of images and of words."""

from dataclasses import dataclass
from typing import Protocol

from scipy.sparse import csr_array

from bagwise.core.arrays import Floats, Ints, Rows
from bagwise.core.bags import Bags

TagMatrix = csr_array
"""Shape (images, words), with a one for each tag and sorted indices."""


class Images(Protocol):
    @property
    def vectors(self) -> Rows: ...

    @property
    def sketches(self) -> Rows | None: ...

    @property
    def text_width(self) -> int:
        """How many of the last columns, of image and region vectors alike, lie in the space of words."""

    def bags(self, positions: slice | Ints) -> Bags: ...


@dataclass(frozen=True, kw_only=True)
class Words:
    """A row per word. A zero row is a word whose text says nothing; no columns turn that evidence off."""

    looks: Floats
    """Unit vectors in the space of the images."""
    meanings: Floats
    """Unit vectors that lie near each other where words mean alike."""
    families: Ints
    """Words with the same number here, unless it is −1, have the same parent in a vocabulary."""
