"""Rows for unusual images and for copies."""

import numpy as np

from bagwise.checking.copies import WORTH_A_LOOK, connected, similarity_as_copies, tagged_alike
from bagwise.checking.survey import familiarity
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.rows import KINDS, NO, YES, Ground, Rows, rows_of

ODDEST = 0.98
"""Images from this rank on are listed."""
STRANGE = 0.45
"""An image is flagged if it is less like its nearest images than this share of what is usual."""
ENOUGH_TO_BE_ODD = 10
EXACT_COPY = 0.99


def unusual_rows(outcome: Outcome) -> Rows:
    ours, usual = familiarity(outcome.near), np.sort(familiarity(outcome.basis_survey.near))
    rank = 1 - np.searchsorted(usual, ours) / len(usual)
    listed = rank > min(ODDEST, 1 - 3 / len(usual))
    strange = (ours < STRANGE * np.median(usual)) & (len(usual) >= ENOUGH_TO_BE_ODD)
    return rows_of("unusual", np.flatnonzero(listed), rank[listed], flag=np.where(strange[listed], YES, NO))


def duplicate_rows(outcome: Outcome) -> Rows:
    """One row for each image of a group of copies but its first; and for each copy of a reference image."""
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
    _, heads, group = np.unique(
        connected(len(names), first, second)[image], return_index=True, return_inverse=True
    )
    twin, leaks = image[heads[group]], splits != splits[heads[group]]
    differ = ~tagged_alike(claims.matrix, image, twin)
    rows = rows_of(
        "duplicate",
        image,
        similarity[image],
        other=twin,
        ground=np.select([leaks, differ], [Ground.LEAK, Ground.OTHER_TAGS], Ground.SAME_TAGS),
        flag=np.where(leaks | differ | (similarity[image] > EXACT_COPY), YES, NO),
    )[image != twin]
    if not outcome.has_reference:
        return rows
    reused = _reference_copies(outcome)
    return np.concatenate([reused, rows[~np.isin(rows["image"], reused["image"])]])


def settle(outcome: Outcome, rows: Rows) -> None:
    """Unflag the findings about whole images that a person has answered."""
    collection = outcome.checked.collection
    settled = [
        collection.position(image) * len(KINDS) + KINDS.index(kind)  # type: ignore[arg-type]
        for image, kind in outcome.checked.corrections.settled
        if image in collection
    ]
    answered = np.isin(rows["image"].astype(np.int64) * len(KINDS) + rows["kind"], settled)
    rows["flag"][answered], rows["ground"][answered] = NO, Ground.ANSWERED


def _reference_copies(outcome: Outcome) -> Rows:
    image = np.flatnonzero(outcome.near.similarities[:, 0] > 0.8 * WORTH_A_LOOK)
    twin, space = outcome.near.positions[image, 0], outcome.survey.space
    similarity = similarity_as_copies(
        outcome.checked.collection, image, outcome.basis.collection, twin, space
    )
    return rows_of("duplicate", image, similarity, other=twin, ground=Ground.IN_REFERENCE, flag=YES)[
        similarity > 0
    ]
