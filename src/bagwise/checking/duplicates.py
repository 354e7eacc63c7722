"""Near-copies: twins, bursts and augmented exports."""

import io
from collections import defaultdict, deque
from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

from bagwise.checking.alignment import is_copy
from bagwise.checking.copies import Copies, connected
from bagwise.core.arrays import Ints
from bagwise.core.parallel import map_on_threads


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
