"""What the images of a collection say about each other, before any word is weighed."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.copies import Copies, connected, find_copies, tagged_alike
from bagwise.checking.inputs import Images, TagMatrix
from bagwise.checking.neighbours import NeighbourIndex, Neighbours
from bagwise.checking.space import Space
from bagwise.core.arrays import Floats, Ints

NEAREST = 16
SAME_SCENE = 0.92
"""Images this alike, with one tag set, count as a burst or a turned copy, which sketches miss."""


@dataclass(frozen=True)
class Survey:
    space: Space
    points: Floats
    near: Neighbours
    copies: Copies
    groups: Ints
    """Images with the same number may not vouch for each other."""

    @classmethod
    def of(
        cls, images: Images, tags: TagMatrix, *, views: Ints | None = None, space: Space | None = None
    ) -> Self:
        """`views` gives each image the first view of its consignment. `space` is by default their own."""
        space = space or Space.of(images)
        points = space.points(images.vectors)
        everyone = np.arange(len(points))
        near = NeighbourIndex.of(points).search(points, NEAREST, skip=everyone)
        copies = find_copies(images, space, near, tags)

        # Copies with no tag in common cannot vouch for each other, and may well speak against each other.
        first, second = tags[copies.first], tags[copies.second]
        vouching = ((first * second).sum(axis=1) > 0) | (first.sum(axis=1) * second.sum(axis=1) == 0)
        close, rank = np.nonzero(near.similarities > SAME_SCENE)
        scenes = np.stack([close, near.positions[close, rank]])
        links = [
            np.stack([copies.first, copies.second])[:, vouching],
            scenes[:, tagged_alike(tags, *scenes)],
            np.stack([everyone, everyone if views is None else views]),
        ]
        return cls(space, points, near, copies, connected(len(points), *np.hstack(links)))


def familiarity(near: Neighbours) -> Floats:
    """How like its three nearest images each image is. The odd ones score low."""
    return near.similarities[:, :3].clip(0).mean(axis=1)
