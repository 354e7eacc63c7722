"""The usual multi-label methods, which learn each word by itself (Boyd and Griffin, section 2).

Both take `X` of shape (images, features) and a dense 0/1 `y` of shape (images, words).
"""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import RidgeCV
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_is_fitted, validate_data

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.errors import InputError


class _PerWord(BaseEstimator):
    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each word. Shape (images, words)."""
        check_is_fitted(self)
        return self._probabilities(validate_data(self, X, reset=False))

    def predict(self, X: ArrayLike) -> Bools:
        return self.predict_proba(X) > 0.5

    def _probabilities(self, X: Floats) -> Floats:
        raise NotImplementedError

    def _validated(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Bools]:
        vectors, labels = validate_data(self, X, np.asarray(y), multi_output=True, ensure_min_samples=2)
        if labels.ndim != 2 or not np.isin(labels, (0, 1)).all():
            raise InputError("y must have a row per image and a column per word, and hold only 0 and 1.")
        return vectors, labels.astype(bool)


class BinaryRelevance(_PerWord):
    """One classifier per word, against all the images without that word.

    `classifier` is any scikit-learn classifier with `predict_proba`. The default, ridge regression clipped
    to [0, 1] with its penalty chosen by leave-one-out, fits hundreds of words in one solve.
    """

    def __init__(self, classifier: Any = None) -> None:
        self.classifier = classifier

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        vectors, labels = self._validated(X, y)
        self.shares_ = labels.mean(axis=0)
        if self.classifier is None:
            penalties = (vectors.var(axis=0).sum() or 1) * np.logspace(-1, 3, 9)
            self.ridge_ = RidgeCV(penalties).fit(vectors, labels.astype(float))
        else:
            learnable = np.flatnonzero((self.shares_ > 0) & (self.shares_ < 1))
            self.models_ = {word: clone(self.classifier).fit(vectors, labels[:, word]) for word in learnable}
        return self

    def _probabilities(self, X: Floats) -> Floats:
        if self.classifier is None:
            return self.ridge_.predict(X).reshape(len(X), -1).clip(0, 1)
        probabilities = np.tile(self.shares_, (len(X), 1))
        for word, model in self.models_.items():
            probabilities[:, word] = model.predict_proba(X)[:, 1]
        return probabilities


class MLkNN(_PerWord):
    """ML-kNN (Zhang and Zhou 2007): Bayes' rule on how many of an image's k nearest neighbours have the word.

    `smoothing` is the paper's s. With k or fewer training images, all the others are the neighbours.
    """

    def __init__(self, *, k: int = 10, smoothing: float = 1.0) -> None:
        self.k = k
        self.smoothing = smoothing

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        vectors, self.labels_ = self._validated(X, y)
        k, s = min(self.k, len(vectors) - 1), self.smoothing
        self.neighbours_ = NearestNeighbors(n_neighbors=k).fit(vectors)
        votes = self._votes(None)

        def joint(members: Bools) -> Floats:
            """P(b) P(votes | b), of shape (k + 1, words), where b is having the word or lacking it."""
            tally = np.array([(members & (votes == count)).sum(axis=0) for count in range(k + 1)])
            total = members.sum(axis=0)
            return (s + total) / (2 * s + len(members)) * (s + tally) / (s * (k + 1) + total)

        with_word, without = joint(self.labels_), joint(~self.labels_)
        self.posteriors_ = with_word / (with_word + without)
        return self

    def _probabilities(self, X: Floats) -> Floats:
        return np.take_along_axis(self.posteriors_, self._votes(X), axis=0)

    def _votes(self, X: Floats | None) -> Ints:
        """How many neighbours have each word. None asks for the training images, each without itself."""
        return (self.neighbours_.kneighbors_graph(X) @ self.labels_).astype(int)
