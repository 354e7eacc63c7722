"""Near-copies, such as twins, bursts and augmented exports: from candidates to groups.

They share their mistakes, so a likely pair counts as one example. Only a confirmed one is reported.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bagwise.checking.alignment import align
from bagwise.checking.embedding import NeighbourIndex, Neighbours, Projection
from bagwise.core.arrays import Bools, Floats, Ints, blocks
from bagwise.core.encoded import SKETCH_SIDE, Images
from bagwise.core.parallel import map_on_threads
from bagwise.core.sparse import TagMatrix

CANDIDATES, NEAREST = 4, 16
"""A copy is nearly always among an image's nearest few, and in an augmented export among these many."""
WORTH_A_LOOK = 0.75
"""The cosine from which sketches are aligned. Most crops stay above it, and most other images below."""
WORTH_A_LOOK_IF_TAGGED_ALIKE, IF_COPIES_ARE_COMMON = 0.5, 0.4
"""Lower, for pairs with one tag set: a copy that is missed there would vouch for its original's tags."""
COMMON = 0.1
"""Where this share of the images have a copy, they crowd each other out of the nearest few."""
ALIGNED = 0.75
"""The correlation of aligned sketches from which two images are likely one picture."""
ROUGHLY_ALIGNED = 0.5
"""The same, where a quarter of the windows are tried. That is quick, and rules out most pairs."""
IDENTICAL = 0.999
"""The cosine from which they are, whatever the sketches say: a blank one aligns with nothing."""
ALIKE = 0.98
"""The same, for vectors that come without sketches."""
SAME_SCENE = 0.92
"""Images this alike, with one tag set, count as a burst or a turned copy, which sketches miss."""


@dataclass(frozen=True)
class Copies:
    """Pairs of images that are likely one picture, with their similarity from 0 to 1."""

    first: Ints
    second: Ints
    similarity: Floats


@dataclass(frozen=True)
class NeighbourGraph:
    """What the images of a collection say about each other, before any word is weighed."""

    projection: Projection
    points: Floats
    near: Neighbours
    copies: Copies
    groups: Ints
    """Images with the same number may not vouch for each other."""

    @classmethod
    def of(
        cls, images: Images, tags: TagMatrix, groups: Ints | None = None, projection: Projection | None = None
    ) -> Self:
        """Images with one number in `groups` stay together. `projection` is by default their own."""
        projection = projection or Projection.of(images)
        points = projection.points(images.vectors)
        everyone = np.arange(len(points))
        near = NeighbourIndex.of(points).search(points, NEAREST, skip=everyone)
        few = near.take(np.s_[:, :CANDIDATES])
        copies = _copies_among(images, projection, few, tags, WORTH_A_LOOK_IF_TAGGED_ALIKE)
        if len(np.unique(copies.first)) >= COMMON * len(points):
            copies = _copies_among(images, projection, near, tags, IF_COPIES_ARE_COMMON)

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


def _copies_among(
    images: Images, projection: Projection, near: Neighbours, tags: TagMatrix, if_alike: float
) -> Copies:
    first, rank = np.nonzero(near.similarities > 0.8 * if_alike)
    second = near.positions[first, rank]
    needed = np.where(tagged_alike(tags, first, second), if_alike, WORTH_A_LOOK)
    possible = near.similarities[first, rank] > 0.8 * needed  # The projection lowers similarities a little.
    first, second, needed = first[possible], second[possible], needed[possible]

    def compare(block: slice) -> Floats:
        return similarity_as_copies(images, first[block], images, second[block], projection, needed[block])

    similarity = np.concatenate([np.empty(0), *map_on_threads(compare, blocks(len(first), 64))])
    return Copies(first[similarity > 0], second[similarity > 0], similarity[similarity > 0])


def similarity_as_copies(
    ours: Images,
    first: Ints,
    theirs: Images,
    second: Ints,
    projection: Projection,
    needed: Floats | float = WORTH_A_LOOK,
) -> Floats:
    """For each pair, its similarity if it is one picture, else 0. Below a cosine of `needed` it is not."""
    directions = projection.directions(ours.vectors[first]), projection.directions(theirs.vectors[second])
    cosines = np.einsum("ij,ij->i", *directions).clip(0, 1)
    our_sketches, their_sketches = ours.sketches, theirs.sketches
    if our_sketches is None or their_sketches is None:
        return np.where(cosines > ALIKE, cosines, 0)
    similarity = np.where(cosines > IDENTICAL, cosines, 0)
    doubtful = np.flatnonzero((cosines > needed) & (similarity == 0))

    def correlations(pairs: Ints, *, stride: int) -> Floats:
        if not len(pairs):
            return np.empty(0, np.float32)
        sketches = np.stack([our_sketches[first[pairs]], their_sketches[second[pairs]]])
        return align(*sketches.reshape(2, -1, SKETCH_SIDE, SKETCH_SIDE), stride=stride).correlation

    doubtful = doubtful[correlations(doubtful, stride=2) > ROUGHLY_ALIGNED]
    aligned = correlations(doubtful, stride=1)
    similarity[doubtful] = np.where(aligned > ALIGNED, (aligned + cosines[doubtful]) / 2, 0)
    return similarity


def originals(candidates: Copies, confirm: Callable[[int, int], bool], *, splits: Ints) -> Ints:
    """For each image, the one that it is a confirmed copy of, or −1.

    Each copy is confirmed against its original itself, so pairs do not chain: a slow pan is not one picture.
    Originals come from the lowest of `splits`, so that the copy in a test split is the leak.
    """
    linked: dict[int, set[int]] = defaultdict(set)
    for first, second in zip(candidates.first.tolist(), candidates.second.tolist(), strict=True):
        linked[first].add(second)
        linked[second].add(first)
    component = connected(len(splits), candidates.first, candidates.second)
    members = defaultdict(list)
    for image in sorted(linked, key=lambda image: (splits[image], image)):
        members[component[image]].append(image)
    original = np.full(len(splits), -1)

    def copies_of(head: int, open_images: set[int]) -> Iterator[tuple[int, int]]:
        tried, queue = {head}, deque([head])
        while queue:
            near = queue.popleft()
            for image in sorted((linked[near] & open_images) - tried):
                tried.add(image)
                if confirm(head, image):
                    queue.append(image)
                    yield image, head
                elif near != head and splits[image] != splits[near] and confirm(near, image):
                    yield image, near  # A leak counts, even if it copies a copy.

    def settle(images: list[int]) -> None:
        open_images = set(images)
        for head in images:
            if head in open_images:
                open_images.remove(head)
                for image, twin in copies_of(head, open_images):
                    open_images.remove(image)
                    original[image] = twin

    list(map_on_threads(settle, members.values()))
    return original


def tagged_alike(tags: TagMatrix, first: Ints, second: Ints) -> Bools:
    signatures = tags @ np.random.default_rng(0).random(tags.shape[1])
    return signatures[first] == signatures[second]


def connected(count: int, first: Ints, second: Ints) -> Ints:
    """The group of each of `count` items, where the given pairs are joined."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]
