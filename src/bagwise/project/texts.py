"""Vectors for words and phrases, computed once per user."""

from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np

from bagwise.core.arrays import Floats
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress
from bagwise.encoders import loaded
from bagwise.encoders.models import GRAPH_VERSION, MINILM, SIGLIP, Model, user_cache
from bagwise.store.text_cache import TextCache

TEXTS_PER_COMMIT = 64


def look_vectors(phrases: Sequence[str]) -> Floats:
    """Unit vectors (phrases, 768) that lie near the images and regions that show each phrase."""
    return prompt_vectors([f"a photo of {phrase.replace('_', ' ')}." for phrase in phrases])


def prompt_vectors(prompts: Sequence[str]) -> Floats:
    """The same, for whole sentences."""
    return _cached(SIGLIP, loaded.siglip_text, prompts)


def meaning_vectors(phrases: Sequence[str]) -> Floats:
    """Unit vectors (phrases, 384) that lie near each other where the phrases mean alike."""
    return _cached(MINILM, loaded.minilm, [phrase.replace("_", " ") for phrase in phrases])


def meaning_distances(phrases: Sequence[str]) -> Floats:
    """Shape (phrases, phrases), from 0 for one meaning to 1."""
    vectors = meaning_vectors(phrases)
    return ((1 - vectors @ vectors.T) / 2).clip(0, 1)


def _cached(model: Model, load: Callable[[], Callable[[str], Floats]], texts: Sequence[str]) -> Floats:
    cache = TextCache(user_cache() / "texts" / f"{model.name}-{model.sha256[:8]}-{GRAPH_VERSION}.sqlite")
    known = cache.get(set(texts))
    if new := sorted(set(texts) - known.keys()):
        vectors = progress(map_on_threads(load(), new), "Encoding texts", total=len(new), unit="texts")
        pairs = zip(new, vectors, strict=True)
        while encoded := dict(islice(pairs, TEXTS_PER_COMMIT)):
            cache.put(encoded)
            known |= encoded
    return np.array([known[text] for text in texts], np.float32)
