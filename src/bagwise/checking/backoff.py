"""Backing off along codes and keyword trees: a word that the images cannot judge is judged as a relative."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from enum import Enum, auto

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from bagwise.checking.classifier import JUDGEABLE, roc_auc
from bagwise.checking.embedding import Ridge
from bagwise.checking.evidence.base import Queries
from bagwise.checking.scores import Scores
from bagwise.checking.words import WordModel
from bagwise.core.arrays import Floats, Ints, spread
from bagwise.core.sparse import TagMatrix

ENOUGH = 4
"""Fewer images than this cannot show that a code looks different from its siblings."""
STANDARD_ERRORS = 2
"""About 95% confidence."""
SAMPLE = 600
"""With this many images an AUC is known to within 0.03."""

Lineage = Sequence[str]
"""A word, then its parent, and so on up."""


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


def known_relatives(words: WordModel) -> csr_array:
    """Shape (words, known words). Only the rows of new words are filled."""
    is_new = np.arange(len(words.looks)) >= words.known
    return csr_array(words.hierarchy.covers[:, : words.known] * is_new[:, None])


def backed_off(scores: Scores, queries: Queries, score: Callable[[Queries], Scores]) -> Scores:
    """A word that the training set lacks is scored again as the relative that fits its image best.

    A new code need not look like its relatives, so the log odds of the two verdicts are averaged.
    """
    data, relatives = queries.data, known_relatives(queries.data.words)
    tags = np.flatnonzero(relatives.sum(axis=1)[scores.tags.word])
    if not len(tags):
        return scores
    image, word, nothing = scores.tags.image[tags], scores.tags.word[tags], np.zeros((len(tags), 1), "f4")
    support = data.ridge.predict(queries[image], without=nothing, fitted=nothing[:, 0])
    stand_in = np.where(relatives[word].toarray() > 0, support[:, : data.words.known], -np.inf).argmax(1)
    swapped, rows = queries.tags[image].tolil(), np.arange(len(tags))
    swapped[rows, word], swapped[rows, stand_in] = 0, 1
    again = score(queries.retagged(image, TagMatrix(swapped))).tags
    verdicts = scores.tags.probability[tags], again.probability[again.word == stand_in[again.image]]
    scores.tags.probability[tags] = expit(logit(verdicts).mean(axis=0))
    return scores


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
    is_firm = max(measured, 0.5) + STANDARD_ERRORS * error < JUDGEABLE
    return Contrast.ALIKE if is_firm else Contrast.PERHAPS_ALIKE
