"""Near-copies: twins, bursts and augmented exports.

They share their mistakes, so a likely pair counts as one example. Only a confirmed one is reported.
"""

import io
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from bagwise.checking.alignment import align, is_copy
from bagwise.checking.embedding import Neighbours, Projection
from bagwise.checking.inputs import Images, TagMatrix
from bagwise.core.arrays import Bools, Floats, Ints, blocks
from bagwise.core.encoded import SKETCH_SIDE
from bagwise.core.parallel import map_on_threads

CANDIDATES = 4
"""A copy is nearly always among an image's nearest few."""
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


@dataclass(frozen=True)
class Copies:
    """Pairs of images that are likely one picture, with their similarity from 0 to 1."""

    first: Ints
    second: Ints
    similarity: Floats


def find_copies(images: Images, projection: Projection, near: Neighbours, tags: TagMatrix) -> Copies:
    """Look closely at each image's nearest few; and at all of `near`, if many of those were copies."""
    few = Neighbours(near.positions[:, :CANDIDATES], near.similarities[:, :CANDIDATES])
    copies = _among(images, projection, few, tags, WORTH_A_LOOK_IF_TAGGED_ALIKE)
    if len(np.unique(copies.first)) < COMMON * tags.shape[0]:
        return copies
    return _among(images, projection, near, tags, IF_COPIES_ARE_COMMON)


def _among(
    images: Images, projection: Projection, near: Neighbours, tags: TagMatrix, if_alike: float
) -> Copies:
    first, rank = np.nonzero(near.similarities > 0.8 * if_alike)
    second = near.positions[first, rank]
    needed = np.where(tagged_alike(tags, first, second), if_alike, WORTH_A_LOOK)
    possible = near.similarities[first, rank] > 0.8 * needed  # The projection lowers similarities a little.
    first, second, needed = first[possible], second[possible], needed[possible]

    def compare(block: slice) -> Floats:
        return similarity_as_copies(
            images, first[block], images, second[block], projection, needed=needed[block]
        )

    similarity = np.concatenate([np.empty(0), *map_on_threads(compare, blocks(len(first), 64))])
    return Copies(first[similarity > 0], second[similarity > 0], similarity[similarity > 0])


def similarity_as_copies(
    ours: Images,
    first: Ints,
    theirs: Images,
    second: Ints,
    projection: Projection,
    *,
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
        a, b = our_sketches[first[pairs]], their_sketches[second[pairs]]
        return align(
            *(rows.reshape(-1, SKETCH_SIDE, SKETCH_SIDE) for rows in (a, b)), stride=stride
        ).correlation

    doubtful = doubtful[correlations(doubtful, stride=2) > ROUGHLY_ALIGNED]
    aligned = correlations(doubtful, stride=1)
    similarity[doubtful] = np.where(aligned > ALIGNED, (aligned + cosines[doubtful]) / 2, 0)
    return similarity


def same_picture(first: bytes, second: bytes) -> bool:
    """Whether two thumbnails are copies."""
    return first == second or is_copy(*(Image.open(io.BytesIO(jpeg)) for jpeg in (first, second)))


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
