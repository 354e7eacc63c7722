"""What answers and tags say about one word, image by image, and the same in vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from bagwise.core.answers import Answer, unpack_mask
from bagwise.core.arrays import Bools, Floats, Ints, spread
from bagwise.project.collection import Collection
from bagwise.project.corrections import Corrections
from bagwise.project.teach.answers import packed_box
from bagwise.project.teach.sample import content_index, token_space
from bagwise.project.teach.tokens import tokens_of
from bagwise.regions.masks import region_overlaps, region_shares, regridded
from bagwise.teaching.model import LabelledBag

MOST_TAGGED, MOST_UNTAGGED = 150, 250
"""A linear model gains little from more tags than these, and every refit would be slower."""
MOST_BOXES = 3
"""Of one image, so that a crowd does not outweigh the other images."""
LEAST_TOKENS = 2
"""A smaller mask is a click. It means the region around it, and not the one token under it."""


@dataclass(kw_only=True)
class BagLabels:
    """All that is known of one image."""

    yes: bool | None = None
    parts: dict[str, bool] = field(default_factory=dict)
    """The answers about its parts, by packed mask."""
    from_tags: bool = False

    @property
    def answer(self) -> bool | None:
        """What a person said of the whole image."""
        return None if self.from_tags else self.yes

    @property
    def masks(self) -> list[Bools]:
        return [unpack_mask(mask) for mask in self.parts]


Labels = dict[int, BagLabels]
"""By the image's position, in the order in which they were first answered."""


def from_answers(collection: Collection, answers: Sequence[Answer]) -> Labels:
    """From a concept's standing answers. Identical twins share one record."""
    by_hash: dict[str, BagLabels] = {}
    for answer in answers:
        labels = by_hash.setdefault(answer.picture, BagLabels())
        if answer.mask:
            labels.parts[answer.mask] = answer.yes
        if answer.yes or not answer.mask:
            labels.yes = answer.yes
    index = content_index(collection)
    return {at: own for content_hash, own in by_hash.items() for at in index.positions(content_hash)}


def from_tags(corrections: Corrections, collection: Collection, word: str) -> Labels:
    """A sample of the images that carry `word`, with their boxes, and of the tagged ones that do not."""
    vocabulary, tag_sets = corrections.tagging.vocabulary, corrections.tag_sets
    key = vocabulary.canonical(word)
    means_it = cache(lambda tag: key in vocabulary.lineage(tag))
    carries = {image: any(map(means_it, tags)) for image, tags in tag_sets.items()}
    said = np.array([carries.get(image) for image in collection.names])
    labels = sampled_tags(np.flatnonzero(np.equal(said, True)), np.flatnonzero(np.equal(said, False)))
    for position, own in labels.items():
        objects = corrections.objects.get(collection.names[position], ()) if own.yes else ()
        boxes = [box for each in objects if means_it(each.word) and (box := each.box.clipped())]
        own.parts = {packed_box(box): True for box in boxes[:MOST_BOXES]}
    return labels


def sampled_tags(carriers: Ints, others: Ints) -> Labels:
    """Labels for some of these positions; for none, if no image carries the word."""
    kinds = ((True, carriers, MOST_TAGGED), (False, others, MOST_UNTAGGED)) if len(carriers) else ()
    return {
        position: BagLabels(yes=yes, from_tags=True)
        for yes, positions, most in kinds
        for position in positions[spread(len(positions), most)].tolist()
    }


def labelled_bags(collection: Collection, labels: Labels) -> dict[int, LabelledBag]:
    """The labels in vectors, by position."""
    if not labels:
        return {}
    positions = np.array(list(labels))
    vectors, bags = collection.vectors[positions], collection.bags(positions)
    examples = {}
    for (position, own), vector, bag in zip(labels.items(), vectors, bags, strict=True):
        parts, parts_yes, refused = bag[:0], np.empty(0, bool), np.zeros(len(bag), bool)
        if own.parts and (grid := collection.labels(position)) is not None:
            masks, parts_yes = own.masks, np.array(list(own.parts.values()))
            # There are hundreds of tags, too many to encode again for their boxes.
            parts = (
                region_shares(masks, grid) @ bag
                if own.from_tags
                else part_vectors(collection, position, masks)
            )
            refused = region_overlaps(masks, grid)[~parts_yes].sum(axis=0) > 0.5
        examples[position] = LabelledBag(
            content_hash=collection.hashes[position],
            vector=vector,
            bag=bag,
            yes=own.yes,
            parts=parts,
            parts_yes=parts_yes,
            refused=refused,
            from_tags=own.from_tags,
        )
    return examples


def part_vectors(collection: Collection, position: int, masks: Sequence[Bools]) -> Floats:
    """A region vector for each mask, from the very tokens that it holds. Shape (masks, features)."""
    grid = collection.labels(position)
    assert grid is not None
    mixes = region_shares(masks, grid) @ collection.bags(np.array([position])).vectors
    tokens = tokens_of(collection, position)
    weights = np.array([regridded(mask.astype(np.float32), tokens.shape).ravel() for mask in masks])
    exact = token_space(collection).as_regions(tokens.reshape(-1, tokens.shape[2]), weights, mixes)
    return np.where(weights.sum(axis=1, keepdims=True) < LEAST_TOKENS, mixes, exact)
