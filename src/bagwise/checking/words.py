"""What is known of words before any tag is read: which images their text fits, and how they are related."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from bagwise.core.arrays import Bools, Floats, Ints, blocks, highest, spread, unit
from bagwise.core.bags import Bags
from bagwise.core.encoded import Images
from bagwise.core.sparse import TagMatrix, look_up, membership, resized
from bagwise.core.tags import Vocabulary

HEADING_DIGITS = 4
"""Of a Harmonised System code. A scan cannot settle the digits after these."""
SAMPLE_IMAGES, SAMPLE_BAGS = 1000, 150
"""Enough to know a similarity's mean to a tenth of its spread."""
SIMILAR_WORDS = 24
"""Likeness to further words is noise, and a sparse matrix lets a vocabulary be large."""
FAMILY_LIKENESS = 0.6
"""Words with one parent are at least as alike as near-synonyms are."""
USUAL_SPREAD = 2
"""About how much the similarity to one word varies over a collection, in logits."""


@dataclass(frozen=True)
class Hierarchy:
    """Matrices are (words, words), and not zero where the relation holds. It holds of a word and itself."""

    families: Ints
    """Words with the same number here, unless it is −1, have the same parent."""
    implies: csr_array
    """The second word is the first one's parent, or its parent's parent, and so on."""
    covers: csr_array
    """One of the two implies the other, or they are codes of one heading."""

    @classmethod
    def of(cls, words: Sequence[str], vocabulary: Vocabulary) -> Self:
        columns, parents = {word: column for column, word in enumerate(words)}, vocabulary.parents
        pairs = [(columns[w], columns[up]) for w in words for up in vocabulary.lineage(w) if up in columns]
        places = np.array(pairs, int).reshape(-1, 2).T
        implies = csr_array((np.ones(len(pairs), np.float32), places), shape=(len(words), len(words)))
        headings = [word[:HEADING_DIGITS] if vocabulary.codes and word in parents else "" for word in words]
        in_heading = membership(_numbered(headings), len(words))
        covers = csr_array(implies + implies.T + in_heading.T @ in_heading)
        return cls(_numbered([parents.get(word, "") for word in words]), implies, covers)

    @classmethod
    def flat(cls, words: int) -> Self:
        itself = membership(np.arange(words), words)
        return cls(np.full(words, -1), itself, itself)

    def is_covered(self, tags: TagMatrix, image: Ints, word: Ints) -> Bools:
        """Whether each image claims the word, a broader or a narrower one, or a code of the same heading."""
        return look_up(csr_array(tags @ self.covers), image, word) > 0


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


class Moments(NamedTuple):
    """Per word, of its similarity over the collection: to an image, and to an image's best region."""

    mean: Floats
    spread: Floats
    region_mean: Floats
    region_spread: Floats


@dataclass(frozen=True, kw_only=True)
class WordModel(Words):
    """Words beside a sample of the collection, against which a similarity is high or low."""

    images: Floats
    regions: Bags
    logit_scale: float
    known: int
    """The first this many words are the collection's own. Later ones never compete with others."""
    moments: Moments
    similar: csr_array
    """Shape (words, words): each word's likeness to the few known words that are most like it."""

    @classmethod
    def of(cls, words: Words, images: Images) -> Self:
        count, encoder = images.vectors.shape[0], images.encoder
        bags, sample = images.bags(spread(count, SAMPLE_BAGS)), images.vectors[spread(count, SAMPLE_IMAGES)]
        return cls(
            **vars(words),
            images=encoder.text_part(sample).copy(),
            regions=Bags(encoder.text_part(bags.vectors).copy(), bags.sizes),
            logit_scale=encoder.logit_scale,
            known=len(words.looks),
            moments=Moments(*np.empty((4, 0), np.float32)),
            similar=csr_array((0, 0), dtype=np.float32),
        ).extended(words)

    def extended(self, words: Words) -> Self:
        """`words` starts with those that it has."""
        first, contrasts = len(self.moments.mean), _centred(words.looks, self.known)
        parts = [np.array(self.moments)]
        for block in blocks(len(contrasts) - first, 1000):
            whole = self.images @ words.looks[first:][block].T
            best = np.maximum.reduceat(self.regions.vectors @ contrasts[first:][block].T, self.regions.starts)
            parts.append(np.array([whole.mean(0), self._spread(whole), best.mean(0), self._spread(best)]))
        similar = vstack([resized(self.similar, first, len(contrasts)), _similar(words, first, self.known)])
        return replace(self, **vars(words), moments=Moments(*np.hstack(parts)), similar=csr_array(similar))

    @cached_property
    def contrasts(self) -> Floats:
        """Each look less the usual one, since any noun scores highly on a region that holds any object."""
        return _centred(self.looks, self.known)

    @cached_property
    def kin(self) -> csr_array:
        """`similar`, with the likest words stressed, and with rows of about unit length."""
        stressed = self.similar.power(3)
        return csr_array(stressed / np.sqrt(stressed.power(2).sum(axis=1) + np.float32(1e-3))[:, None])

    @cached_property
    def readable(self) -> Floats:
        """One for each word whose text can be compared with images, else zero."""
        return (self.moments.mean != 0).astype(np.float32)

    def standardised(self, cosines: Floats, words: Ints | slice = slice(None)) -> Floats:
        """Cosines of images to these words, in standard deviations over the collection."""
        return (cosines - self.moments.mean[words]) / self.moments.spread[words]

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


def _numbered(names: Sequence[str]) -> Ints:
    """The same number for the same name, and −1 for an empty one."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) if name else -1 for name in names], int)
