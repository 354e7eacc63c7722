"""How finely the images can tell the codes of a hierarchy apart."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.inputs import TagMatrix
from bagwise.checking.ridge import Ridge
from bagwise.checking.separation import separation
from bagwise.core.arrays import Floats, Ints, spread

ENOUGH = 4
"""Fewer images than this cannot show that a code looks different from its siblings."""
TOLD_APART = 0.75
SAMPLE = 600

Lineage = Sequence[str]
"""A word, then its parent, and so on up."""


def judged_levels(lineages: Sequence[Lineage], tags: TagMatrix, points: Floats, groups: Ints) -> list[str]:
    """For each word, the entry of its lineage at which it is judged.

    A word gives way to an ancestor if its branch looks like the other branches there. It also gives way to
    its parent if no branch is shown to look different, but never to a root: a chapter is too mixed for that.
    """
    levels = [lineage[0] for lineage in lineages]
    branches: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    depths = {}
    for word, lineage in enumerate(lineages):
        for step in range(1, len(lineage)):
            branches[lineage[step]][lineage[step - 1]].append(word)
            depths[lineage[step]] = len(lineage) - step - 1
    by_word = tags.tocsc()
    for ancestor in sorted(branches, key=lambda name: -depths[name]):
        members = list(branches[ancestor].values())
        carriers = [np.unique(by_word[:, words].indices) for words in members]
        apart = _told_apart(carriers, points, groups)
        for words, verdict in zip(members, apart, strict=True):
            unproven = depths[ancestor] > 0 and not any(apart)
            for word in words:
                if verdict is False or (unproven and lineages[word][1] == ancestor):
                    levels[word] = ancestor
    return levels


def level_of(lineage: Lineage, judged: set[str]) -> str:
    """The level of a word that the reference lacks: its parent's, if that is judged whole and is no root."""
    return (
        lineage[1] if lineage[0] not in judged and len(lineage) > 2 and lineage[1] in judged else lineage[0]
    )


def _told_apart(carriers: list[Ints], points: Floats, groups: Ints) -> list[bool | None]:
    """For each branch, whether its images differ from the other branches'; `None` if too few can say."""
    images = np.unique(np.concatenate(carriers))
    images = images[np.unique(groups[images], return_index=True)[1]]
    images = images[spread(len(images), SAMPLE)]
    carried = np.stack([np.isin(images, own) for own in carriers], axis=1).astype(np.float32)
    testable = np.minimum(carried.sum(axis=0), len(images) - carried.sum(axis=0)) >= ENOUGH
    if not testable.any():
        return [None] * len(carriers)
    ridge = Ridge.fit(points[images], csr_array(carried))
    support = ridge.predict(points[images], without=carried, fitted=np.ones(len(images), np.float32))
    return [
        separation(scores[has > 0], scores[has == 0]) >= TOLD_APART if enough else None
        for scores, has, enough in zip(support.T, carried.T, testable, strict=True)
    ]
