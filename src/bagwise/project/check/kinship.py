"""Which words a tag covers besides its own, where a vocabulary relates them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.witnesses import look_up
from bagwise.core.arrays import Bools, Ints
from bagwise.project.check.claims import Claims

HEADING_DIGITS = 4


def is_covered(claims: Claims, image: Ints, word: Ints) -> Bools:
    """Whether each image claims the word, a broader or a narrower one, or a code of the same heading.

    A scan cannot settle a code's last digits, so a sibling of a declared code is not undeclared goods.
    """
    claimed = claims.matrix @ kin(claims) if claims.vocabulary.parents else claims.matrix
    return look_up(csr_array(claimed), image, word) > 0


def kin(claims: Claims) -> csr_array:
    """Shape (words, words): not zero where the one covers the other."""
    vocabulary = claims.vocabulary
    columns = {word: column for column, word in enumerate(claims.words)}
    pairs = [
        (column, columns[broader])
        for column, word in enumerate(claims.words)
        for broader in vocabulary.lineage(word)
        if broader in columns
    ]
    under = _ones(pairs, len(columns))
    if not vocabulary.codes:
        return under + under.T
    first_of_heading: dict[str, int] = {}
    pairs = [
        (column, first_of_heading.setdefault(word[:HEADING_DIGITS], column))
        for column, word in enumerate(claims.words)
        if word in vocabulary.parents
    ]
    in_heading = _ones(pairs, len(columns))
    return under + under.T + in_heading @ in_heading.T


def _ones(pairs: Sequence[tuple[int, int]], size: int) -> csr_array:
    rows, columns = np.array(pairs, int).reshape(-1, 2).T
    return csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=(size, size))
