"""From the text of words to what the check can use of it."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from bagwise.checking.inputs import Words
from bagwise.core.arrays import Floats, Ints
from bagwise.project.check.claims import Claims
from bagwise.project.texts import look_vectors, meaning_vectors

READABLE = re.compile(r"[a-z]{3}|^[a-z]{2}$", re.IGNORECASE)
"""The text models know English. To them a number, or a word in another script, is noise."""
MEANING_WIDTH = 384


def word_vectors(
    claims: Claims, *, text_width: int, with_meanings: bool, known: Words | None = None
) -> Words:
    """A row per word of `claims`. Those of the first words may be `known` already."""
    phrases = claims.phrases[len(known.looks) if known else 0 :]
    looks = _vectors(phrases, look_vectors, text_width)
    meanings = _vectors(phrases, meaning_vectors, MEANING_WIDTH if with_meanings else 0)
    if known:
        looks, meanings = np.vstack([known.looks, looks]), np.vstack([known.meanings, meanings])
    return Words(looks=looks, meanings=meanings, families=_families(claims))


def _families(claims: Claims) -> Ints:
    numbers: dict[str, int] = {}
    parents = map(claims.vocabulary.parents.get, claims.words)
    return np.array([numbers.setdefault(parent, len(numbers)) if parent else -1 for parent in parents], int)


def _vectors(phrases: Sequence[str], encode: Callable[[Sequence[str]], Floats], width: int) -> Floats:
    vectors = np.zeros((len(phrases), width), np.float32)
    rows = [row for row, phrase in enumerate(phrases) if READABLE.search(phrase)]
    if width and rows:
        vectors[rows] = encode([phrases[row] for row in rows])
    return vectors
