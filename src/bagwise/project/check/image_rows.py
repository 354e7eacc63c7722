"""Rows for unusual images and for copies."""

import numpy as np

from bagwise.checking.copies import connected, tagged_alike
from bagwise.checking.survey import familiarity
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.pairs import is_among
from bagwise.project.check.rows import KINDS, NO, YES, Ground, Rows, overrule, rows_of

ODDEST = 0.98
"""Images from this rank on are listed, or the three oddest if that is more."""
STRANGE = 0.45
"""An image is flagged if it is less like its nearest images than this share of what is usual."""
ENOUGH_TO_BE_ODD = 10
CLEAR_COPY = 0.8
"""Below this, two scans of like goods in one kind of container may align by chance."""
EXACT_COPY = 0.99


def unusual_rows(outcome: Outcome) -> Rows:
    familiar, usual = familiarity(outcome.near), np.sort(familiarity(outcome.basis_survey.near))
    # Ties take the lower rank: among images that are all the same, none is odd.
    as_odd = np.searchsorted(usual, familiar, side="right") - (not outcome.has_reference)
    rank = 1 - as_odd / len(usual)
    strange = (familiar < STRANGE * np.median(usual)) & (len(usual) >= ENOUGH_TO_BE_ODD)
    listed = np.flatnonzero((rank > min(ODDEST, 1 - 3 / len(usual))) & (len(usual) > 1))
    return rows_of("unusual", listed, rank[listed], flag=np.where(strange[listed], YES, NO))


def duplicate_rows(outcome: Outcome) -> Rows:
    """One row for each copy. Its twin is in the reference if it has one there."""
    own, reused = _own_copies(outcome), outcome.reused
    if reused is None:
        return own
    image, twin = reused.first, reused.second
    rows = rows_of("duplicate", image, reused.similarity, other=twin, ground=Ground.IN_REFERENCE, flag=YES)
    return np.concatenate([rows, own[~np.isin(own["image"], image)]])


def settle(outcome: Outcome, rows: Rows) -> None:
    """Unflag the findings about whole images that a person has answered."""
    collection, numbers = outcome.checked.collection, {str(kind): at for at, kind in enumerate(KINDS)}
    settled = [
        (collection.position(image), numbers[kind])
        for image, kind in outcome.checked.corrections.settled
        if image in collection
    ]
    image, kind = np.array(settled, int).reshape(-1, 2).T
    answered = is_among(rows["image"], rows["kind"], (image, kind))
    overrule(rows, answered, flag=NO, ground=Ground.ANSWERED)


def _own_copies(outcome: Outcome) -> Rows:
    """Each image of a group of copies but its first, which is the twin of all."""
    checked, copies = outcome.checked, outcome.survey.copies
    claims, names = checked.claims, checked.collection.names
    apart = claims.views[copies.first] != claims.views[copies.second]
    first, second = copies.first[apart], copies.second[apart]
    similarity = np.zeros(len(names))
    for side in (first, second):
        np.maximum.at(similarity, side, copies.similarity[apart])

    # A group starts with its training image, if it has one, so that the copy in a test split is the leak.
    image = np.flatnonzero(similarity)
    splits = np.array([checked.tagging.splits.get(names[at], "") for at in image], str)
    order = np.argsort(splits != "train", kind="stable")
    image, splits = image[order], splits[order]
    groups = connected(len(names), first, second)[image]
    _, heads, group = np.unique(groups, return_index=True, return_inverse=True)
    twin, leaks = image[heads[group]], splits != splits[heads[group]]

    differ = ~tagged_alike(claims.matrix, image, twin)
    ground = np.select([leaks, differ], [Ground.LEAK, Ground.OTHER_TAGS], Ground.SAME_TAGS)
    flag = np.where(similarity[image] > np.where(leaks | differ, CLEAR_COPY, EXACT_COPY), YES, NO)
    rows = rows_of("duplicate", image, similarity[image], other=twin, ground=ground, flag=flag)
    return rows[image != twin]
