"""What all concepts need to know of a collection, without reading all its regions."""

import threading
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import cached

from bagwise.core.arrays import Floats, Ints
from bagwise.core.bags import Bags
from bagwise.project.collection import Collection
from bagwise.project.texts import prompt_vectors
from bagwise.teaching.model import Priors
from bagwise.teaching.selection import CompressedVectors
from bagwise.teaching.tokens import TokenSpace

T = TypeVar("T")

SAMPLE_SIZE = 700
"""Their 14,000 regions are a dozen for each column, and take 64 MB."""
PROMPTS = ("a photo of {}.", "a photo of a {}.", "{}")
"""Their mean suits mass nouns, count nouns and whole phrases alike."""
ANYTHING = ("thing", "object", "something")


class ImageSample(NamedTuple):
    vectors: Floats
    bags: Bags


class ContentIndex:
    """Finds the images with a content hash, at 16 bytes an image. A dictionary would take ten times that."""

    def __init__(self, hashes: Sequence[str]) -> None:
        keys = np.fromiter(map(hash, hashes), np.int64, len(hashes))
        self._hashes, self._order = hashes, np.argsort(keys, kind="stable")
        self._keys = keys[self._order]

    def positions(self, content_hash: str) -> list[int]:
        key = hash(content_hash)
        candidates = self._order[self._keys.searchsorted(key) : self._keys.searchsorted(key, "right")]
        return [at for at in candidates.tolist() if self._hashes[at] == content_hash]


def _once_per_collection(make: Callable[[Collection], T]) -> Callable[[Collection], T]:
    made = WeakKeyDictionary[Collection, T]()
    return cached(made, key=lambda collection: collection, condition=threading.Condition())(make)


def sample_positions(collection: Collection) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(len(collection))[:SAMPLE_SIZE])


@_once_per_collection
def sample_of(collection: Collection) -> ImageSample:
    positions = sample_positions(collection)
    return ImageSample(collection.vectors[positions], collection.bags(positions))


@_once_per_collection
def content_index(collection: Collection) -> ContentIndex:
    return ContentIndex(collection.hashes)


@_once_per_collection
def compressed(collection: Collection) -> CompressedVectors:
    return CompressedVectors(collection.vectors, sample_of(collection).vectors)


@_once_per_collection
def token_space(collection: Collection) -> TokenSpace:
    regions = sample_of(collection).bags.vectors
    return TokenSpace(regions, collection.encoder.visual_part(regions).shape[1])


def priors_of(collection: Collection, description: str) -> Priors:
    """The description counts only where the vectors know words."""
    texts = None
    if collection.encoder.reads_text and description:
        phrases = (description.replace("_", " "), *ANYTHING)
        vectors = prompt_vectors([prompt.format(phrase) for phrase in phrases for prompt in PROMPTS])
        texts = np.stack([part.mean(axis=0) for part in np.split(vectors, [len(PROMPTS)])])
    return Priors.of(*sample_of(collection), texts)
