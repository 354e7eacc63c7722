"""How finely the images can tell the codes of a hierarchy apart."""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.inputs import TagMatrix
from bagwise.checking.ridge import Ridge
from bagwise.checking.separation import separation
from bagwise.core.arrays import Floats, Ints, spread

ENOUGH = 4
"""Fewer images than this cannot show that a code looks different from its siblings."""
TOLD_APART = 0.75
STANDARD_ERRORS = 2
SAMPLE = 600

Lineage = Sequence[str]
"""A word, then its parent, and so on up."""


class Looks(Enum):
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
        unproven = not is_root and Looks.APART not in verdicts
        for words, looks in zip(members, verdicts, strict=True):
            alike = looks is Looks.ALIKE or (looks is Looks.PERHAPS_ALIKE and not is_root)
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


def _compared(carriers: list[Ints], points: Floats, groups: Ints) -> list[Looks]:
    """`carriers` holds the images of each branch. Of a group of copies, one image is heard."""
    images = np.unique(np.concatenate(carriers))
    _, one_per_group = np.unique(groups[images], return_index=True)
    images = images[one_per_group[spread(len(one_per_group), SAMPLE)]]
    carried = np.stack([np.isin(images, own) for own in carriers], axis=1)
    counts = carried.sum(axis=0)
    if np.minimum(counts, len(images) - counts).max() < ENOUGH:
        return [Looks.TOO_FEW] * len(carriers)
    targets = carried.astype(np.float32)
    ridge = Ridge.fit(points[images], csr_array(targets))
    support = ridge.predict(points[images], without=targets, fitted=np.ones(len(images), np.float32))
    return [_looks(scores[has], scores[~has]) for scores, has in zip(support.T, carried.T, strict=True)]


def _looks(own: Floats, others: Floats) -> Looks:
    if min(len(own), len(others)) < ENOUGH:
        return Looks.TOO_FEW
    measured = separation(own, others)
    if measured >= TOLD_APART:
        return Looks.APART
    error = np.sqrt((len(own) + len(others) + 1) / (12 * len(own) * len(others)))  # Mann and Whitney's.
    return Looks.ALIKE if max(measured, 0.5) + STANDARD_ERRORS * error < TOLD_APART else Looks.PERHAPS_ALIKE
