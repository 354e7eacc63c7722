"""The rows of findings as one array, so that millions of them take little memory."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.findings import Flag, Kind
from bagwise.findings.kinds import KINDS

KIND_NAMES = tuple(KINDS)
FLAGS: tuple[Flag, ...] = ("yes", "unsure", "no")
YES, UNSURE, NO = range(3)
THRESHOLD = 0.5
"""By default a finding is flagged if it is more likely right than not."""


class Cause(IntEnum):
    """What decided a row, where the evidence alone did not."""

    EVIDENCE = 0
    ANSWER = 1
    CONFLICT = 2
    CONCEPT = 3
    UNTAGGED = 4
    BOXES = 5


Rows = NDArray[Any]
ROW = np.dtype(
    [
        ("kind", np.int8),
        ("flag", np.int8),
        ("cause", np.int8),
        ("urgent", np.bool_),  # It comes first, whatever its kind and probability.
        ("other_view", np.bool_),  # It says of one more scan what another row says of the consignment.
        ("repeat", np.bool_),  # Another flagged row tells the same fault.
        ("evidence", np.int8),  # Which evidence moved the score most.
        ("carriers", np.int8),  # How many of the image's look-alikes carry the word.
        ("pattern", np.int16),  # The confusion that it is part of.
        ("image", np.int32),
        ("word", np.int32),
        ("spelling", np.int32),  # Of a tag; any other word is shown by its commonest.
        ("suggestion", np.int32),
        ("listed", np.int32),  # Its place among the findings that sections have written out.
        ("probability", np.float64),
    ]
)
BLANK = dict.fromkeys(("evidence", "carriers", "pattern", "word", "spelling", "suggestion", "listed"), -1)


def rows_of(kind: Kind, image: Ints, probability: ArrayLike, **columns: ArrayLike) -> Rows:
    """Columns that are not given are −1 if they number something, and otherwise false."""
    rows = np.zeros(len(image), ROW)
    rows["kind"], rows["image"], rows["probability"] = KIND_NAMES.index(kind), image, probability
    for name, values in (BLANK | {"flag": NO} | columns).items():
        rows[name] = values
    return rows


def is_kind(rows: Rows, *kinds: Kind) -> Bools:
    return np.array([name in kinds for name in KIND_NAMES])[rows["kind"]]


def is_minor(rows: Rows) -> Bools:
    return is_kind(rows, *(name for name, kind in KINDS.items() if kind.minor)) & ~rows["urgent"]


def is_same_fault(rows: Rows) -> Bools:
    """Rows that an inspector would not count: those on other views, and what follows from a false item."""
    return rows["other_view"] | (rows["repeat"] & ~is_kind(rows, "wrong"))


def overrule(rows: Rows, chosen: Bools, **values: float) -> None:
    """Set these columns of the chosen rows."""
    for name, value in values.items():
        rows[name][chosen] = value


def flags(probability: Floats, judged: ArrayLike) -> Ints:
    return np.where(judged, np.where(probability > THRESHOLD, YES, NO), UNSURE)


def move_threshold(rows: Rows, threshold: float) -> None:
    """Change the flags of the rows that lie between `threshold` and the usual one."""
    low, high = sorted((threshold, THRESHOLD))
    between = (rows["probability"] > low) & (rows["probability"] <= high) & (rows["flag"] != UNSURE)
    between &= ~np.isin(rows["cause"], (Cause.ANSWER, Cause.CONFLICT, Cause.BOXES))
    between &= is_kind(rows, *(name for name, kind in KINDS.items() if not kind.minor))
    overrule(rows, between, flag=YES if threshold < THRESHOLD else NO)


def ranked(rows: Rows) -> Rows:
    """Flagged rows first, and among them patterns and then the urgent ones; then by probability."""
    lead = np.where(rows["flag"] == YES, 1 + rows["urgent"] + 2 * is_kind(rows, "confusion"), 0)
    return rows[np.lexsort((-rows["probability"], -lead))]


def pair_keys(image: Ints, word: Ints) -> Ints:
    """One number for each pair. A word may be −1, for none."""
    return (image.astype(np.int64) << 32) + word


def is_among(image: Ints, word: Ints, pairs: tuple[Ints, Ints]) -> Bools:
    return np.isin(pair_keys(image, word), pair_keys(*pairs))
