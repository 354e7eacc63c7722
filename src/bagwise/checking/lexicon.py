"""What the text of words says: which images they fit, and which other words they resemble."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from bagwise.checking.inputs import Images, TagMatrix, Words
from bagwise.checking.witnesses import resized
from bagwise.core.arrays import Bools, Floats, blocks, highest, spread, unit
from bagwise.core.bags import Bags

SAMPLE_IMAGES = 1000
SAMPLE_BAGS = 150
SIMILAR_WORDS = 24
FAMILY_LIKENESS = 0.6
USUAL_SPREAD = 0.02
"""About how much SigLIP's similarity to one word varies over a collection."""


@dataclass(frozen=True)
class Backdrop:
    """A sample of the collection in the space of words, against which a similarity is high or low."""

    images: Floats
    regions: Bags

    @classmethod
    def of(cls, images: Images) -> Self:
        count, width = images.vectors.shape[0], images.text_width
        bags = images.bags(spread(count, SAMPLE_BAGS))
        sample = images.vectors[spread(count, SAMPLE_IMAGES)]
        return cls(in_words(sample, width), Bags(in_words(bags.vectors, width), bags.sizes))

    def scales(self, looks: Floats, contrasts: Floats) -> Floats:
        """Per word, the mean and spread of its similarity to an image, and to its best region. (4, words)."""
        parts = []
        for block in blocks(len(looks), 1000):
            whole = self.images @ looks[block].T
            best = np.maximum.reduceat(self.regions.vectors @ contrasts[block].T, self.regions.starts)
            parts.append([whole.mean(axis=0), _spread(whole), best.mean(axis=0), _spread(best)])
        return np.hstack(parts)


@dataclass(frozen=True)
class Lexicon:
    words: Words
    contrasts: Floats
    """Each look less the usual one, since any noun scores highly on a region that holds any object."""
    backdrop: Backdrop
    scales: Floats
    similar: csr_array
    """Shape (words, words): each word's likeness to the few known words that are most like it."""
    known: int
    """The first this many words are the collection's own. Later ones never compete with others."""

    @classmethod
    def of(cls, words: Words, images: Images) -> Self:
        backdrop, count = Backdrop.of(images), len(words.looks)
        contrasts = _centred(words.looks, count)
        scales = backdrop.scales(words.looks, contrasts)
        return cls(words, contrasts, backdrop, scales, _similar(words, 0, count), count)

    def extended(self, words: Words) -> Self:
        """`words` starts with the known ones."""
        contrasts, new = _centred(words.looks, self.known), slice(self.known, None)
        scales = np.hstack([self.scales, self.backdrop.scales(words.looks[new], contrasts[new])])
        old = resized(self.similar, self.known, len(words.looks))
        similar = csr_array(vstack([old, _similar(words, self.known, self.known)]))
        return type(self)(words, contrasts, self.backdrop, scales, similar, self.known)

    @cached_property
    def kin(self) -> csr_array:
        """`similar`, with the likest words stressed, and with rows of about unit length."""
        stressed = self.similar.power(3)
        return csr_array(stressed / np.sqrt(stressed.power(2).sum(axis=1) + np.float32(1e-3))[:, None])

    @property
    def readable(self) -> Floats:
        """One for each word whose text can be compared with images, else zero."""
        return (self.scales[0] != 0).astype(np.float32)

    @property
    def needs_relatives(self) -> Bools:
        """Per word: whether it is a code with a parent, or its text cannot be compared with images."""
        return (self.words.families >= 0) | (self.readable == 0)

    def agreement(self, images: Images, tags: TagMatrix, weights: Floats) -> Floats:
        """Per word, the weighted sum of its standardised similarity to the images that carry it."""
        totals = np.zeros_like(self.words.looks)
        for block in blocks(tags.shape[0] if images.text_width else 0, 8192):
            vectors = in_words(images.vectors[block], images.text_width)
            totals += tags[block].T @ (vectors * weights[block, None])
        similarity = np.einsum("ij,ij->i", totals, self.words.looks)
        return (similarity - self.scales[0] * (tags.T @ weights)) / self.scales[1]


def in_words(vectors: Floats, width: int) -> Floats:
    """The columns that lie in the space of words."""
    return np.ascontiguousarray(vectors[:, vectors.shape[1] - width :])


def _spread(similarities: Floats) -> Floats:
    count = len(similarities)
    return np.sqrt((count * similarities.var(axis=0) + 5 * USUAL_SPREAD**2) / (count + 5))


def _similar(words: Words, first: int, known: int) -> csr_array:
    """The rows from `first` on. Likeness is the mean cosine of the centred text vectors."""
    spaces = [vectors for vectors in (words.looks, words.meanings) if vectors.size] or [words.looks]
    centred = np.hstack([_centred(vectors, known) for vectors in spaces]) / np.float32(len(spaces) ** 0.5)
    parts = []
    for block in blocks(len(centred) - first, 1000):
        rows = np.arange(block.start, block.stop) + first
        likeness = centred[rows] @ centred[:known].T
        family = (words.families[rows, None] == words.families[:known]) & (words.families[:known] >= 0)
        likeness = np.where(family, np.maximum(likeness, FAMILY_LIKENESS), likeness)
        likeness[rows[:, None] == np.arange(known)] = 0
        best = highest(likeness, SIMILAR_WORDS)
        places = np.arange(len(rows)).repeat(best.shape[1]), best.ravel()
        parts.append(csr_array((likeness[places].clip(0), places), shape=(len(rows), len(centred))))
    return csr_array(vstack(parts))


def _centred(vectors: Floats, known: int) -> Floats:
    readable = np.asarray(vectors.any(axis=1))
    mean = vectors[:known].sum(axis=0) / np.float32(readable[:known].sum() + 1)
    return unit(vectors - mean) * readable[:, None]
