"""What a check says of each tag and each image, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from bagwise.core.arrays import Bools, Floats, Ints

MISSING_PER_IMAGE = 3
"""A person will not look further down the list."""
LOOKALIKES = 10
"""Few enough to show, and a round number to count from."""
LEAST_LISTED = 0.002
"""A word that is less likely to apply is left out of `applies`, which keeps that small."""


class PairScores(NamedTuple):
    """A row for each pair of an image and a word. −1 stands for none."""

    image: Ints
    word: Ints
    probability: Floats
    carriers: Ints
    """How many of the image's look-alikes carry the word."""
    reason: Ints
    """The evidence that moved the probability most, towards its side of 0.5."""
    suggestion: Ints
    """A word that could take the tag's place."""
    confusion: Ints
    """The pattern that the tag is part of."""

    @classmethod
    def of(cls, image: Ints, word: Ints, probability: Floats, **known: Ints) -> "PairScores":
        rest = (known.get(name, np.full(len(image), -1)).astype(np.int32) for name in cls._fields[3:])
        return cls(image.astype(np.int32), word.astype(np.int32), probability, *rest)

    @classmethod
    def joined(cls, parts: Sequence["PairScores"]) -> "PairScores":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: Ints | Bools) -> "PairScores":
        return PairScores._make(np.asarray(column)[rows] for column in self)

    def where(self, kept: Bools, other: "PairScores") -> "PairScores":
        return PairScores._make(np.where(kept, *columns) for columns in zip(self, other, strict=True))

    def copy(self) -> "PairScores":
        return PairScores._make(map(np.copy, self))


class Confusion(NamedTuple):
    """A mistake that was made again and again."""

    given: int
    meant: int
    """−1 if the given word fits none of its images, and no other word stands out."""
    swapped: bool
    """Whether each of the two was given for the other."""
    share: float
    """Of the images that look like `meant`, those that are tagged `given`."""
    images: Ints
    """The likeliest first."""
    probability: float


@dataclass(frozen=True, kw_only=True)
class Scores:
    tags: PairScores
    """The probability that each tag is wrong, in the order of the tag matrix."""
    candidates: PairScores
    """For each image, the few words that are likeliest to be missing."""
    mismatch: Floats
    """Per image: the probability that its tag set is another image's."""
    lookalikes: Ints
    """Shape (images, 10): the most similar fitted images that are no copies of it; −1 if there are fewer."""
    applies: csr_array
    """Shape (images, words): the probability that a word applies whatever the tags are, unless nil."""
    evidence: tuple[str, ...] = ()
    """The names that `reason` counts in."""
    confusions: tuple[Confusion, ...] = ()
    dense: bool = False

    @property
    def wrong(self) -> Any:
        """Like Y, dense or sparse: the probability that each tag is wrong."""
        return self._matrix(self.tags)

    @property
    def missing(self) -> Any:
        """Like Y: the probability that a word is missing. It is zero past an image's three likeliest."""
        return self._matrix(self.candidates)

    @classmethod
    def empty(cls, images: int) -> Self:
        """For a collection with no tags."""
        nothing = np.empty(0, int)
        none, lookalikes = PairScores.of(nothing, nothing, np.empty(0)), np.empty((images, 0), int)
        mismatch, applies = np.zeros(images), csr_array((images, 0))
        return cls(tags=none, candidates=none, mismatch=mismatch, lookalikes=lookalikes, applies=applies)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return replace(
            parts[0],
            tags=PairScores.joined([part.tags for part in parts]),
            candidates=PairScores.joined([part.candidates for part in parts]),
            mismatch=np.concatenate([part.mismatch for part in parts]),
            lookalikes=np.concatenate([part.lookalikes for part in parts]),
            applies=csr_array(vstack([part.applies for part in parts])),
        )

    def _matrix(self, pairs: PairScores) -> Any:
        matrix = csr_array((pairs.probability, pairs[:2]), shape=self.applies.shape)
        return matrix.toarray() if self.dense else matrix


def best_per_image(image: Ints, scores: Floats, images: int, count: int) -> Ints:
    """The positions of each image's highest scores, highest first, padded with −1. Shape (images, count)."""
    order = np.lexsort((-scores, image))
    ranks = np.arange(len(order)) - np.searchsorted(image[order], image[order])
    best = np.full((images, count), -1)
    best[image[order][ranks < count], ranks[ranks < count]] = order[ranks < count]
    return best
