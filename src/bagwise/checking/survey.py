"""What the images of a collection say about each other, before any word is looked at."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.copies import Copies, connected, find_copies
from bagwise.checking.inputs import Images, TagMatrix
from bagwise.checking.neighbours import NeighbourIndex, Neighbours
from bagwise.checking.space import Space
from bagwise.core.arrays import Floats, Ints


@dataclass(frozen=True)
class Survey:
    space: Space
    points: Floats
    near: Neighbours
    copies: Copies
    groups: Ints
    """Images with the same number may not vouch for each other."""

    @classmethod
    def of(cls, images: Images, tags: TagMatrix, *, consignments: Ints | None = None, space: Space | None = None) -> Self:
        """`consignments` gives each image another view of its consignment, or itself."""
        space = space or Space.of(images)
        points = space.points(images.vectors)
        everyone = np.arange(len(points))
        near = NeighbourIndex.of(points).search(points, 8, skip=everyone)
        copies = find_copies(images, space, near, tags)
        views = everyone if consignments is None else consignments
        # Copies with no tag in common cannot vouch for each other, and may well speak against each other.
        first, second = tags[copies.first], tags[copies.second]
        joined = ((first * second).sum(axis=1) > 0) | (first.sum(axis=1) * second.sum(axis=1) == 0)
        pairs = np.append(copies.first[joined], everyone), np.append(copies.second[joined], views)
        groups = connected(len(points), *pairs)
        return cls(space, points, near, copies, groups)
