"""What a check says of each tag and each image, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from bagwise.core.arrays import Floats, Ints

MISSING_PER_IMAGE = 3


@dataclass(frozen=True, kw_only=True)
class Scores:
    wrong: Floats
    """Per tag, in the order of the tag matrix: the probability that it is wrong."""
    lookalikes: Ints
    """Per tag: how many of the image's look-alikes carry the word."""
    better: Ints
    """Per tag: a word that fits the image better, or −1."""
    missing_words: Ints
    """Shape (images, 3): the words likeliest to be missing; −1 where there are fewer."""
    missing: Floats
    missing_lookalikes: Ints
    mismatch: Floats
    """Per image: the probability that its tag set is another image's."""

    @classmethod
    def empty(cls, images: int) -> Self:
        """For a collection with no tags."""
        no_tags, no_words = np.empty(0, int), np.empty((images, 0), int)
        return cls(
            wrong=np.empty(0),
            lookalikes=no_tags,
            better=no_tags,
            missing_words=no_words,
            missing=np.empty((images, 0)),
            missing_lookalikes=no_words,
            mismatch=np.zeros(images),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        names = (field.name for field in fields(cls))
        return cls(**{name: np.concatenate([getattr(part, name) for part in parts]) for name in names})


def best_per_image(image: Ints, scores: Floats, images: int, count: int) -> Ints:
    """The positions of each image's highest scores, highest first, padded with −1. Shape (images, count)."""
    order = np.lexsort((-scores, image))
    ranks = np.arange(len(order)) - np.searchsorted(image[order], image[order])
    best = np.full((images, count), -1)
    best[image[order][ranks < count], ranks[ranks < count]] = order[ranks < count]
    return best
