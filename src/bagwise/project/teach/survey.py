"""What all concepts need to know of a collection, without reading all its regions."""

import threading
from collections.abc import Callable
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from bagwise.core.arrays import Floats, Ints
from bagwise.core.bags import Bags
from bagwise.project.collection import Collection
from bagwise.project.texts import prompt_vectors
from bagwise.teaching.model import Priors
from bagwise.teaching.sketch import Sketch

T = TypeVar("T")

SAMPLE_SIZE = 700
PROMPTS = ("a photo of {}.", "a photo of a {}.", "{}")
ANYTHING = ("thing", "object", "something")


class Sample(NamedTuple):
    vectors: Floats
    bags: Bags


def _once_per_collection(make: Callable[[Collection], T]) -> Callable[[Collection], T]:
    made, lock = WeakKeyDictionary[Collection, T](), threading.Lock()

    def get(collection: Collection) -> T:
        with lock:
            if collection not in made:
                made[collection] = make(collection)
            return made[collection]

    return get


def sample_positions(collection: Collection) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(len(collection))[:SAMPLE_SIZE])


@_once_per_collection
def sample_of(collection: Collection) -> Sample:
    positions = sample_positions(collection)
    return Sample(collection.vectors[positions], collection.bags(positions))


@_once_per_collection
def sketch_of(collection: Collection) -> Sketch:
    return Sketch(collection.vectors, sample_of(collection).vectors)


def priors_of(collection: Collection, description: str) -> Priors:
    """The description counts only where the vectors know words."""
    texts = None
    if collection.text_width and description:
        phrases = (description.replace("_", " "), *ANYTHING)
        vectors = prompt_vectors([prompt.format(phrase) for phrase in phrases for prompt in PROMPTS])
        texts = np.stack([part.mean(axis=0) for part in np.split(vectors, [len(PROMPTS)])])
    return Priors.of(*sample_of(collection), texts)
