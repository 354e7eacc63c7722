"""Distances between tag sets, from distances between words (Boyd and Griffin, sections 5.2 to 5.4)."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal

import numpy as np
from scipy import sparse

from bagwise.core.arrays import Floats, blocks
from bagwise.core.errors import InputError
from bagwise.core.sparse import TagMatrix

Pooling = Literal["min", "mean", "median", "max"]
POOLINGS: dict[Pooling, Callable[..., Floats]] = {
    "min": np.min,
    "mean": np.mean,
    "median": np.median,
    "max": np.max,
}


def tag_matrix(tag_sets: Iterable[Iterable[Hashable]], words: Sequence[Hashable]) -> TagMatrix:
    """Pack tag sets, each of at least one of the `words`. A repeated word counts once."""
    column = {word: position for position, word in enumerate(words)}
    members, starts = [], [0]
    for number, tag_set in enumerate(tag_sets):
        if isinstance(tag_set, str):
            raise InputError(
                f"Tag set {number} is the text {tag_set!r}. Pass a list of words for each image."
            )
        try:
            members += sorted({column[word] for word in tag_set})
        except KeyError as error:
            raise InputError(f"Tag set {number} has the unknown word {error}. Add it to `words`.") from None
        if len(members) == starts[-1]:
            raise InputError(f"Tag set {number} is empty. Leave out the images that have no tags.")
        starts.append(len(members))
    return TagMatrix((np.ones(len(members)), members, starts), shape=(len(starts) - 1, len(words)))


def pool(rows: Floats, tags: TagMatrix, how: Pooling, *, weights: Floats | None = None) -> Floats:
    """Combine, for each tag set, the rows of its words: (words, n) becomes (tag sets, n)."""
    if how not in POOLINGS:
        raise InputError(f"There is no pooling {how!r}. Use one of {', '.join(POOLINGS)}.")
    if weights is not None and (how != "mean" or weights.shape != (len(rows),) or not (weights > 0).all()):
        raise InputError("Weights need outer='mean', and one positive number for each word.")
    if how == "mean":
        shares = tags if weights is None else tags * weights
        return sparse.csr_array(shares / shares.sum(axis=1)[:, None], dtype=rows.dtype) @ rows

    pooled = np.empty((tags.shape[0], rows.shape[1]), rows.dtype)
    sizes = np.diff(tags.indptr)
    for size in np.unique(sizes):  # Tag sets of one size make a regular array.
        alike = np.flatnonzero(sizes == size)
        for block in blocks(len(alike), max(1, 2**22 // (int(size) * rows.shape[1]))):
            members = tags.indices[tags.indptr[alike[block], None] + np.arange(size)]
            pooled[alike[block]] = POOLINGS[how](rows[members], axis=1)
    return pooled


def word_to_set_distances(word_distances: Floats, references: TagMatrix, *, inner: Pooling = "min") -> Floats:
    """The distance from each word to each reference tag set. Shape (words, references)."""
    return np.ascontiguousarray(pool(np.ascontiguousarray(word_distances.T), references, inner).T)


def set_distances(
    word_distances: Floats,
    candidates: TagMatrix,
    references: TagMatrix,
    *,
    inner: Pooling = "min",
    outer: Pooling = "mean",
    weights: Floats | None = None,
) -> Floats:
    """d(A, B) = outer over a in A of (inner over b in B of d(a, b)). Shape (candidates, references).

    The default is the paper's "mean of minimums". `weights`, one per word, weight the outer mean.
    """
    table = word_to_set_distances(word_distances, references, inner=inner)
    return pool(table, candidates, outer, weights=weights)


def single_words(tags: TagMatrix, rng: np.random.Generator, *, by: Floats | None = None) -> TagMatrix:
    """Cut each tag set down to its word with the greatest value of `by`. Ties, or no `by`, go by chance."""
    count = tags.shape[0]
    values = np.zeros(tags.nnz) if by is None else by[tags.indices]
    order = np.lexsort((rng.random(tags.nnz), -values, tags.tocoo().row))
    chosen = tags.indices[order[tags.indptr[:-1]]]
    return TagMatrix((np.ones(count), chosen, np.arange(count + 1)), shape=tags.shape)
