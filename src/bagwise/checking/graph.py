"""What the images of a collection say about each other, before any word is weighed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.duplicates import Copies, connected, find_copies, tagged_alike
from bagwise.checking.embedding import NeighbourIndex, Neighbours, Projection
from bagwise.checking.inputs import Images, TagMatrix
from bagwise.core.arrays import Floats, Ints

NEAREST = 16
"""Enough to reach every copy in an augmented export."""
SAME_SCENE = 0.92
"""Images this alike, with one tag set, count as a burst or a turned copy, which sketches miss."""


@dataclass(frozen=True)
class NeighbourGraph:
    projection: Projection
    points: Floats
    near: Neighbours
    copies: Copies
    groups: Ints
    """Images with the same number may not vouch for each other."""

    @classmethod
    def of(
        cls,
        images: Images,
        tags: TagMatrix,
        *,
        groups: Ints | None = None,
        projection: Projection | None = None,
    ) -> Self:
        """Images with one number in `groups` stay together. `projection` is by default their own."""
        projection = projection or Projection.of(images)
        points = projection.points(images.vectors)
        everyone = np.arange(len(points))
        near = NeighbourIndex.of(points).search(points, NEAREST, skip=everyone)
        copies = find_copies(images, projection, near, tags)

        # Copies with no tag in common cannot vouch for each other, and may well speak against each other.
        first, second = tags[copies.first], tags[copies.second]
        vouching = ((first * second).sum(axis=1) > 0) | (first.sum(axis=1) * second.sum(axis=1) == 0)
        close, rank = np.nonzero(near.similarities > SAME_SCENE)
        scenes = np.stack([close, near.positions[close, rank]])
        given = everyone if groups is None else groups
        _, first_of_group, group = np.unique(given, return_index=True, return_inverse=True)
        links = [
            np.stack([copies.first, copies.second])[:, vouching],
            scenes[:, tagged_alike(tags, *scenes)],
            np.stack([everyone, first_of_group[group]]),
        ]
        return cls(projection, points, near, copies, connected(len(points), *np.hstack(links)))


def familiarity(near: Neighbours) -> Floats:
    """How like its three nearest images each image is. The odd ones score low."""
    return near.similarities[:, :3].clip(0).mean(axis=1)
