"""Classes that are given for one another so often that their boxes would vouch for each other."""

from collections.abc import Iterator

import numpy as np

from bagwise.checking.classifier import roc_auc
from bagwise.core.arrays import Floats, Ints
from bagwise.core.sparse import membership

LEAST_BOXES, LEAST_SHARE = 8, 0.15
"""Fewer boxes are no pattern, and a smaller share of a class does not mislead the ridge."""
TELLABLE = 0.66
"""The AUC from which boxes can be told from those of a class, as vans can from cars."""
SWAP_MARGIN = 0.6
"""In standard deviations, how much better the other name must fit each class of a swapped pair."""


def meant_classes(labels: Ints, support: Floats, words: Floats) -> Ints:
    """The labels, with those that belong to a pattern put right.

    `support` (boxes, classes) has not seen a box's own group, and `words` are cosines to the classes' names.
    """
    meant = labels.copy()
    for given, other in _swaps(labels, words):
        meant[labels == given] = other
    for rows, other in _habits(labels, support[:, : words.shape[1]]):
        meant[rows] = other
    return meant


def _habits(labels: Ints, support: Floats) -> Iterator[tuple[Ints, int]]:
    """Boxes of one class that cannot be told from another's, while the rest of their class can."""
    classes = support.shape[1]
    for meant in np.flatnonzero(np.bincount(labels, minlength=classes)[:classes] >= LEAST_BOXES).tolist():
        usual = np.median(support[labels == meant, meant])
        is_clear = support[:, meant] >= usual
        named, counts = (
            is_clear & (labels == meant),
            np.bincount(labels[is_clear], minlength=classes)[:classes],
        )
        for given in np.flatnonzero(counts >= np.maximum(LEAST_BOXES / 2, LEAST_SHARE * is_clear.sum())):
            if given == meant or usual < LEAST_SHARE:
                continue
            suspects, is_alike = is_clear & (labels == given), support[:, meant] > usual / 2
            leaning = support[:, given] - support[:, meant]
            has_rest = ((labels == given) & (support[:, meant] < usual / 4)).sum() >= LEAST_BOXES
            is_pure = ((labels == meant) & ~is_alike & (support[:, given] > usual)).sum() < LEAST_BOXES
            if has_rest and is_pure and roc_auc(leaning[suspects], leaning[named]) < TELLABLE:
                yield np.flatnonzero(is_alike & (labels == given)), meant


def _swaps(labels: Ints, words: Floats) -> Iterator[tuple[int, int]]:
    """Pairs of classes of which each fits the other's name best. Only the names can show this."""
    members = membership(np.where(labels < words.shape[1], labels, -1), words.shape[1])
    counts = members.sum(axis=1)
    fits = members @ ((words - words.mean(axis=0)) / (words.std(axis=0) + 1e-6)) / counts.clip(1)[:, None]
    best, own = fits.argmax(axis=1), fits.diagonal()
    is_misnamed = (np.minimum(fits.max(axis=1) - own, fits.max(axis=1) - own[best]) > SWAP_MARGIN) & (
        counts >= LEAST_BOXES
    )
    for given in np.flatnonzero(is_misnamed & is_misnamed[best] & (best[best] == np.arange(len(best)))):
        yield int(given), int(best[given])
