"""The rows of findings as one array, so that millions of them take little memory."""

from enum import IntEnum
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.findings import Flag, Kind

KINDS: tuple[Kind, ...] = get_args(Kind)
FLAGS: tuple[Flag, ...] = ("yes", "unsure", "no")
YES, UNSURE, NO = range(3)
FLAG_FROM = 0.5


class Ground(IntEnum):
    """What a row's reason is about."""

    EVIDENCE = 0
    ANSWERED = 1
    CONFLICT = 2
    TAUGHT = 3
    UNTAGGED = 4
    SAME_TAGS = 5
    OTHER_TAGS = 6
    LEAK = 7
    IN_REFERENCE = 8


Rows = NDArray[Any]
ROW = np.dtype(
    [
        ("kind", np.int8),
        ("flag", np.int8),
        ("ground", np.int8),
        ("lookalikes", np.int8),  # How many of them carry the word, or −1.
        ("image", np.int32),
        ("word", np.int32),
        ("spelling", np.int32),  # Of a tag; otherwise −1, and the word is shown by its commonest.
        ("other", np.int32),  # A better word, or a twin image.
        ("probability", np.float64),
    ]
)
BLANK = {"flag": NO, "ground": Ground.EVIDENCE, "lookalikes": -1, "word": -1, "spelling": -1, "other": -1}


def rows_of(kind: Kind, image: Ints, probability: ArrayLike, **columns: ArrayLike) -> Rows:
    rows = np.empty(len(image), ROW)
    rows["kind"], rows["image"], rows["probability"] = KINDS.index(kind), image, probability
    for name, values in (BLANK | columns).items():
        rows[name] = values
    return rows


def is_kind(rows: Rows, *kinds: Kind) -> Bools:
    return np.isin(rows["kind"], [KINDS.index(kind) for kind in kinds])


def is_minor(rows: Rows) -> Bools:
    """Copies and odd images, which must not crowd out the findings about tags. A leak is no such."""
    return is_kind(rows, "unusual", "duplicate") & (rows["ground"] != Ground.LEAK)


def overrule(rows: Rows, chosen: Bools, **values: float) -> None:
    """Set these columns of the chosen rows."""
    for name, value in values.items():
        rows[name][chosen] = value


def flags(probability: Floats, judged: ArrayLike) -> Ints:
    return np.where(judged, np.where(probability > FLAG_FROM, YES, NO), UNSURE)


def ranked(rows: Rows) -> Rows:
    """Flagged rows first, and among them the leaks; then by probability."""
    flagged = rows["flag"] == YES
    leaks = flagged & (rows["ground"] == Ground.LEAK)
    return rows[np.lexsort((-rows["probability"], ~leaks, ~flagged))]
