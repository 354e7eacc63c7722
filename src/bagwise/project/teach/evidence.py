"""What answers and tags say about one word, image by image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from bagwise.core.answers import Answer, unpack_mask
from bagwise.project.collection import Collection
from bagwise.project.teach.answers import packed_box
from bagwise.project.workspace import Workspace
from bagwise.teaching.lessons import Lesson, region_shares

MAX_TAGGED, MAX_UNTAGGED = 150, 250
"""A linear model gains little from more tags than these, and every refit would be slower."""
MAX_BOXES = 3


@dataclass(kw_only=True)
class Told:
    """All that is known of one image."""

    yes: bool | None = None
    masks: dict[str, bool] = field(default_factory=dict)
    """The answers about its parts, by packed mask."""
    from_tags: bool = False

    @property
    def answer(self) -> bool | None:
        """What a person said of the whole image."""
        return None if self.from_tags else self.yes


Evidence = dict[int, Told]
"""By the image's position, in the order in which they were first answered."""


def from_answers(collection: Collection, answers: Sequence[Answer]) -> Evidence:
    """A yes on a region is a yes on its image, and a no on an image is a no on all its regions.

    Where that makes two answers clash, the later one stands. Identical twins share one record.
    """
    by_picture: dict[str, Told] = {}
    for answer in answers:
        told = by_picture.setdefault(answer.picture, Told())
        if answer.mask:
            told.masks[answer.mask] = answer.yes
            told.yes = answer.yes or told.yes
        else:
            told.yes, told.masks = answer.yes, told.masks if answer.yes else {}
    order = {picture: place for place, picture in enumerate(by_picture)}
    held = [(order[picture], at) for at, picture in enumerate(collection.pictures) if picture in order]
    return {at: by_picture[collection.pictures[at]] for _, at in sorted(held)}


def from_tags(workspace: Workspace, collection: Collection, word: str) -> Evidence:
    """A sample of the images that carry `word`, with their boxes, and of the tagged ones that do not."""
    tagging = workspace.tagging
    if not tagging.tag_sets:
        return {}
    key, tag_sets = tagging.vocabulary.canonical(word), workspace.corrections().tag_sets
    means_it = cache(lambda tag: key in tagging.vocabulary.lineage(tag))
    carries = {image: any(map(means_it, tags)) for image, tags in tag_sets.items()}
    if not any(carries.values()):
        return {}
    evidence: Evidence = {}
    for yes, most in ((True, MAX_TAGGED), (False, MAX_UNTAGGED)):
        images = [image for image in collection.names if carries.get(image) is yes]
        for place in np.random.default_rng(0).permutation(len(images))[:most]:
            image = images[place]
            boxes = [
                box
                for tag in filter(means_it, tag_sets[image])
                for box in tagging.boxes.get((image, tag), ())
            ]
            masks = {packed_box(box): True for box in boxes[:MAX_BOXES]}
            evidence[collection.position(image)] = Told(yes=yes, masks=masks, from_tags=True)
    return evidence


def lessons_of(collection: Collection, evidence: Evidence) -> dict[int, Lesson]:
    """The evidence in vectors, by position."""
    if not evidence:
        return {}
    positions = np.array(list(evidence))
    vectors, bags = collection.vectors[positions], collection.bags(positions)
    lessons = {}
    for (position, told), vector, bag in zip(evidence.items(), vectors, bags, strict=True):
        parts, parts_yes = np.empty((0, len(bag)), np.float32), np.empty(0, bool)
        if told.masks and (labels := collection.labels(position)) is not None:
            parts = region_shares([unpack_mask(mask) for mask in told.masks], labels)
            parts_yes = np.array(list(told.masks.values()))
        lessons[position] = Lesson(
            picture=collection.pictures[position],
            vector=vector,
            bag=bag,
            yes=told.yes,
            parts=parts,
            parts_yes=parts_yes,
            from_tags=told.from_tags,
        )
    return lessons
