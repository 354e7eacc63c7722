"""MIRRORING (Boyd and Griffin, "Labelling Images without Classifiers", section 3)."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from bagwise.checking.paper.appearance import Appearance, Metric, Vectors, embed
from bagwise.checking.paper.correlation import pearson, sums
from bagwise.checking.paper.tag_sets import Pooling, pool, tag_matrix, word_to_set_distances
from bagwise.core.arrays import Bools, Floats, blocks
from bagwise.core.errors import InputError

BLOCK_CELLS = 1 << 20
"""About how many distances or scores are held at a time."""


class Mirroring(BaseEstimator):
    """Scores words for an image by how well their distances mirror the image's distances.

    The score of a tag set is the correlation, over the reference images, between the image's distance to each
    of them and the tag set's distance to each of their tag sets. It is from −1 to 1, and higher fits better.
    A word needs no reference image of its own.

    Methods that get no `vectors` score the fitted images, each left out of its own reference set.

    Args:
        words: Every word that will be used, as text or as any other label.
        word_distances: Shape (words, words).
        metric: "arccos" for histograms, as in the paper; "cosine" or "euclidean" for other vectors.
        inner: How a word's distances to the words of a reference tag set become one distance.
        outer: How those of a tag set's words become one. Both are "min", "mean", "median" or "max".
        weights: One per word, for the outer mean; the paper tries depth ** alpha.
        k: Use at most this many reference images, drawn by `random_state`. None uses them all.
    """

    def __init__(
        self,
        words: Sequence[Hashable],
        word_distances: ArrayLike,
        *,
        metric: Metric = "arccos",
        inner: Pooling = "min",
        outer: Pooling = "mean",
        weights: ArrayLike | None = None,
        k: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.words = words
        self.word_distances = word_distances
        self.metric = metric
        self.inner = inner
        self.outer = outer
        self.weights = weights
        self.k = k
        self.random_state = random_state

    def fit(
        self, vectors: Vectors, tag_sets: Iterable[Iterable[Hashable]], *, groups: ArrayLike | None = None
    ) -> Self:
        """Keep the reference images. Images with the same label in `groups` are left out together.

        `vectors` has a row per image. A dict of such arrays gives the hybrid of their distances.
        """
        distances = np.asarray(self.word_distances)
        distances = distances.astype(np.promote_types(distances.dtype, np.float32), copy=False)
        if distances.shape != (len(self.words),) * 2 or not np.isfinite(distances).all():
            raise InputError(
                f"word_distances must be a {len(self.words)} × {len(self.words)} array of numbers."
            )
        self.images_ = embed(vectors, self.metric)
        self.tags_ = tag_matrix(tag_sets, self.words)
        count = _count(self.images_)
        self.groups_ = np.arange(count) if groups is None else np.asarray(groups)
        if self.tags_.shape[0] != count or self.groups_.shape != (count,):
            raise InputError(f"There are vectors for {count} images. Pass one tag set, and group, for each.")
        size = count if self.k is None else min(self.k, count)
        if size < 2:
            raise InputError("A correlation needs at least two reference images.")

        self.references_ = np.sort(np.random.default_rng(self.random_state).permutation(count)[:size])
        chosen = {name: part[self.references_] for name, part in self.images_.items()}
        self.appearance_ = Appearance(chosen, self.metric)
        table = word_to_set_distances(distances, self.tags_[self.references_], inner=self.inner)
        self.table_ = table.astype(
            float
        )  # Variances come from differences of sums, which float32 would lose.
        return self

    def score_words(self, vectors: Vectors | None = None) -> Floats:
        """The score of every word for every image. Shape (images, words)."""
        return np.concatenate([scores for _, scores in self.score_words_in_blocks(vectors)])

    def score_words_in_blocks(self, vectors: Vectors | None = None) -> Iterator[tuple[slice, Floats]]:
        """Yield `score_words` some images at a time, as (rows, scores), for collections too large to hold."""
        check_is_fitted(self)
        table, squares = np.ascontiguousarray(self.table_.T), np.ascontiguousarray(self.table_.T**2)
        table_sums, square_sums = table.sum(axis=0), squares.sum(axis=0)
        for rows, distances, used in self._distances(self._embed(vectors), fitted=vectors is None):
            left_out = sparse.csr_array(~used)
            count, x, xx = (values.sum(axis=1, keepdims=True) for values in (used, distances, distances**2))
            y, yy = table_sums - left_out @ table, square_sums - left_out @ squares
            yield rows, pearson(count, x, y, xx, yy, distances @ table).astype(np.float32)

    def score_sets(
        self, tag_sets: Iterable[Iterable[Hashable]] | None = None, vectors: Vectors | None = None
    ) -> Floats:
        """The score of one tag set for each image; by default, each fitted image's own. Shape (images,)."""
        check_is_fitted(self)
        images = self._embed(vectors)
        tags = self.tags_ if tag_sets is None else tag_matrix(tag_sets, self.words)
        if tags.shape[0] != _count(images) or (tag_sets is None and vectors is not None):
            raise InputError(f"There are {_count(images)} images to score. Pass one tag set for each.")
        weights = None if self.weights is None else np.asarray(self.weights, float)
        scores = np.empty(tags.shape[0])
        for rows, distances, used in self._distances(images, fitted=vectors is None):
            mirrored = pool(self.table_, tags[rows], self.outer, weights=weights) * used
            scores[rows] = pearson(used.sum(axis=1), *sums(distances, mirrored)[1:])
        return scores

    def _embed(self, vectors: Vectors | None) -> dict[str, Floats]:
        return self.images_ if vectors is None else embed(vectors, self.metric)

    def _distances(self, images: dict[str, Floats], *, fitted: bool) -> Iterator[tuple[slice, Floats, Bools]]:
        """Yield rows, their distances to the references, and which of those count; the others are zero."""
        for rows in blocks(_count(images), max(1, BLOCK_CELLS // max(self.table_.shape))):
            distances = self.appearance_.distances(images, rows)
            used = np.ones(distances.shape, bool)
            if fitted:
                used = self.groups_[rows, None] != self.groups_[self.references_]
            yield rows, distances * used, used


def _count(images: dict[str, Floats]) -> int:
    return len(next(iter(images.values())))
