"""The views of one consignment share a manifest, so they are judged together."""

import numpy as np

from bagwise.core.arrays import Bools, Ints
from bagwise.project.check.outcome import Outcome
from bagwise.project.check.pairs import pair_keys
from bagwise.project.check.rows import KINDS, Rows, is_kind

VERDICT = ("probability", "ground", "lookalikes", "other")


def join_views(outcome: Outcome, rows: Rows, *, most_doubtful: bool) -> None:
    """Give the rows of all views the verdict of one. Goods are in a consignment if any view shows them, so
    the least doubtful view decides on a declared item, and the most doubtful on an undeclared one.
    """
    if not outcome.is_cargo:
        return
    order = np.argsort(-rows["probability"] if most_doubtful else rows["probability"], kind="stable")
    _, first, case = np.unique(_cases(outcome, rows[order]), return_index=True, return_inverse=True)
    deciding = rows[order[first[case]]]
    for column in VERDICT:
        rows[column][order] = deciding[column]
    if most_doubtful:  # The view that shows the goods is to come first, for a person to look at.
        followers = order[rows["image"][order] != deciding["image"]]
        rows["probability"][followers] = np.nextafter(rows["probability"][followers], 0)


def other_views(outcome: Outcome, rows: Rows) -> Bools:
    """Which rows say of one more view what an earlier row says of the consignment."""
    if not outcome.is_cargo:
        return np.zeros(len(rows), bool)
    _, first, case = np.unique(_cases(outcome, rows), return_index=True, return_inverse=True)
    return is_kind(rows, "wrong", "missing", "mismatch") & (rows["image"] != rows["image"][first[case]])


def _cases(outcome: Outcome, rows: Rows) -> Ints:
    """The same number for rows of one kind about one word in one consignment."""
    consignment = outcome.checked.claims.views[rows["image"]]
    return pair_keys(consignment * len(KINDS) + rows["kind"], rows["word"])
