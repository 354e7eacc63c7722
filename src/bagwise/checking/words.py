"""What the text of words says: which images they fit, and which other words they resemble."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array, vstack

from bagwise.checking.hierarchy import Hierarchy
from bagwise.checking.inputs import Images, resized
from bagwise.core.arrays import Bools, Floats, Ints, blocks, highest, spread, unit
from bagwise.core.bags import Bags

SAMPLE_IMAGES, SAMPLE_BAGS = 1000, 150
"""Enough to know a similarity's mean to a tenth of its spread."""
SIMILAR_WORDS = 24
"""Likeness to further words is noise, and a sparse matrix lets a vocabulary be large."""
FAMILY_LIKENESS = 0.6
"""Words with one parent are at least as alike as near-synonyms are."""
USUAL_SPREAD = 2
"""About how much the similarity to one word varies over a collection, in logits."""


@dataclass(frozen=True, kw_only=True)
class Words:
    """A row per word. A zero row is a word whose text says nothing; no columns turn that evidence off."""

    looks: Floats
    """Unit vectors in the space of the images."""
    meanings: Floats
    """Unit vectors that lie near each other where words mean alike."""
    hierarchy: Hierarchy
    concrete: Bools | None = None
    """Which words name things that can be seen, unlike names and ratings. By default all do."""


@dataclass(frozen=True)
class WordModel:
    """Words beside a sample of the collection, against which a similarity is high or low."""

    images: Floats
    regions: Bags
    logit_scale: float
    known: int
    """The first this many words are the collection's own. Later ones never compete with others."""
    vectors: Words
    scales: Floats
    """Shape (4, words): the mean and spread of the similarity to an image, and to its best region."""
    similar: csr_array
    """Shape (words, words): each word's likeness to the few known words that are most like it."""

    @classmethod
    def of(cls, words: Words, images: Images) -> Self:
        count, encoder = images.vectors.shape[0], images.encoder
        bags, sample = images.bags(spread(count, SAMPLE_BAGS)), images.vectors[spread(count, SAMPLE_IMAGES)]
        regions = Bags(encoder.text_part(bags.vectors).copy(), bags.sizes)
        nothing = np.empty((4, 0), np.float32), csr_array((0, 0), dtype=np.float32)
        whole = encoder.text_part(sample).copy()
        return cls(whole, regions, encoder.logit_scale, len(words.looks), words, *nothing).extended(words)

    def extended(self, words: Words) -> Self:
        """`words` starts with those that it has."""
        first, contrasts = self.scales.shape[1], _centred(words.looks, self.known)
        scales = [self.scales]
        for block in blocks(len(contrasts) - first, 1000):
            whole = self.images @ words.looks[first:][block].T
            best = np.maximum.reduceat(self.regions.vectors @ contrasts[first:][block].T, self.regions.starts)
            scales.append(np.array([whole.mean(0), self._spread(whole), best.mean(0), self._spread(best)]))
        similar = vstack([resized(self.similar, first, len(contrasts)), _similar(words, first, self.known)])
        return replace(self, vectors=words, scales=np.hstack(scales), similar=csr_array(similar))

    @cached_property
    def contrasts(self) -> Floats:
        """Each look less the usual one, since any noun scores highly on a region that holds any object."""
        return _centred(self.vectors.looks, self.known)

    @cached_property
    def kin(self) -> csr_array:
        """`similar`, with the likest words stressed, and with rows of about unit length."""
        stressed = self.similar.power(3)
        return csr_array(stressed / np.sqrt(stressed.power(2).sum(axis=1) + np.float32(1e-3))[:, None])

    @cached_property
    def readable(self) -> Floats:
        """One for each word whose text can be compared with images, else zero."""
        return (self.scales[0] != 0).astype(np.float32)

    def region_similarities(self, bag: Floats, words: Ints) -> Floats:
        """Shape (words, regions)."""
        return self.contrasts[words] @ bag[:, bag.shape[1] - self.contrasts.shape[1] :].T

    def _spread(self, similarities: Floats) -> Floats:
        """Drawn towards the usual one, as if that had been seen on five images."""
        count, usual = len(similarities), USUAL_SPREAD / self.logit_scale
        return np.sqrt((count * similarities.var(axis=0) + 5 * usual**2) / (count + 5))


def _similar(words: Words, first: int, known: int) -> csr_array:
    """The rows from `first` on. Likeness is the mean cosine of the centred text vectors."""
    spaces = [vectors for vectors in (words.looks, words.meanings) if vectors.size] or [words.looks]
    centred = np.hstack([_centred(vectors, known) for vectors in spaces]) / np.float32(len(spaces) ** 0.5)
    families, parts = words.hierarchy.families, []
    for block in blocks(len(centred) - first, 1000):
        rows = np.arange(block.start, block.stop) + first
        likeness = centred[rows] @ centred[:known].T
        family = (families[rows, None] == families[:known]) & (families[:known] >= 0)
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
