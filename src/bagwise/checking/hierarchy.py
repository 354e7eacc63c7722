"""Codes and keyword trees: which words are related, and how finely the images can tell them apart."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.classifier import JUDGEABLE, roc_auc
from bagwise.checking.embedding import membership
from bagwise.checking.inputs import TagMatrix, look_up
from bagwise.checking.ridge import Ridge
from bagwise.core.arrays import Bools, Floats, Ints, spread
from bagwise.core.tags import Vocabulary

HEADING_DIGITS = 4
"""Of a Harmonised System code. A scan cannot settle the digits after these."""
ENOUGH = 4
"""Fewer images than this cannot show that a code looks different from its siblings."""
STANDARD_ERRORS = 2
"""About 95% confidence."""
SAMPLE = 600
"""With this many images an AUC is known to within 0.03."""

Lineage = Sequence[str]
"""A word, then its parent, and so on up."""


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


def is_covered(
    tags: TagMatrix, words: Sequence[str], vocabulary: Vocabulary, image: Ints, word: Ints
) -> Bools:
    """Whether each image claims the word, a broader or a narrower one, or a code of the same heading."""
    return look_up(csr_array(tags @ Hierarchy.of(words, vocabulary).covers), image, word) > 0


def _numbered(names: Sequence[str]) -> Ints:
    """The same number for the same name, and −1 for an empty one."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(name, len(numbers)) if name else -1 for name in names], int)


class Contrast(Enum):
    """How the images of one branch compare with those of the other branches."""

    APART = auto()
    PERHAPS_ALIKE = auto()
    ALIKE = auto()
    """By more than the chance of a small sample can explain."""
    TOO_FEW = auto()


def judged_levels(lineages: Sequence[Lineage], tags: TagMatrix, points: Floats, groups: Ints) -> list[str]:
    """For each word, the entry of its lineage at which it is judged.

    A word gives way to an ancestor if its branch looks like the other branches there, and to its parent if
    no branch is shown to look different. A root, such as a chapter, holds goods of all sorts, so a word
    gives way to it only on firm evidence.
    """
    levels = [lineage[0] for lineage in lineages]
    branches, depths = _tree(lineages)
    by_word = tags.tocsc()
    for ancestor in sorted(branches, key=lambda name: -depths[name]):
        members, is_root = list(branches[ancestor].values()), depths[ancestor] == 0
        verdicts = _compared([np.unique(by_word[:, words].indices) for words in members], points, groups)
        unproven = not is_root and Contrast.APART not in verdicts
        for words, contrast in zip(members, verdicts, strict=True):
            alike = contrast is Contrast.ALIKE or (contrast is Contrast.PERHAPS_ALIKE and not is_root)
            for word in words:
                if alike or (unproven and lineages[word][1] == ancestor):
                    levels[word] = ancestor
    return levels


def level_of(lineage: Lineage, judged: set[str]) -> str:
    """The level of a word that the reference lacks: its parent's, if that is judged whole and is no root."""
    word, *ancestors = lineage
    if word not in judged and len(ancestors) > 1 and ancestors[0] in judged:
        return ancestors[0]
    return word


def _tree(lineages: Sequence[Lineage]) -> tuple[dict[str, dict[str, list[int]]], dict[str, int]]:
    """For each ancestor: the words under each of its children, and its depth, which is 0 for a root."""
    branches: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    depths = {}
    for word, lineage in enumerate(lineages):
        for step, ancestor in enumerate(lineage[1:]):
            branches[ancestor][lineage[step]].append(word)
            depths[ancestor] = len(lineage) - step - 2
    return branches, depths


def _compared(carriers: list[Ints], points: Floats, groups: Ints) -> list[Contrast]:
    """`carriers` holds the images of each branch. Of a group of copies, one image counts."""
    images = np.unique(np.concatenate(carriers))
    _, one_per_group = np.unique(groups[images], return_index=True)
    images = images[one_per_group[spread(len(one_per_group), SAMPLE)]]
    carried = np.stack([np.isin(images, own) for own in carriers], axis=1)
    counts = carried.sum(axis=0)
    if np.minimum(counts, len(images) - counts).max() < ENOUGH:
        return [Contrast.TOO_FEW] * len(carriers)
    targets = carried.astype(np.float32)
    ridge = Ridge.fit(points[images], csr_array(targets))
    support = ridge.predict(points[images], without=targets, fitted=np.ones(len(images), np.float32))
    return [_contrast(scores[has], scores[~has]) for scores, has in zip(support.T, carried.T, strict=True)]


def _contrast(own: Floats, others: Floats) -> Contrast:
    if min(len(own), len(others)) < ENOUGH:
        return Contrast.TOO_FEW
    measured = roc_auc(own, others)
    if measured >= JUDGEABLE:
        return Contrast.APART
    error = np.sqrt((len(own) + len(others) + 1) / (12 * len(own) * len(others)))  # Mann and Whitney's.
    return (
        Contrast.ALIKE if max(measured, 0.5) + STANDARD_ERRORS * error < JUDGEABLE else Contrast.PERHAPS_ALIKE
    )
