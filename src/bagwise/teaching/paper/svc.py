"""One classifier for bags and single regions (Liu et al. 2009, section 2.1)."""

from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from bagwise.core.arrays import Floats, blocks
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.teaching.paper.kernel import Lifted, set_kernel
from bagwise.teaching.paper.tuning import Cost, Gamma, choose_parameters, fit_svc

BAGS_AT_ONCE = 2048


class SetKernelSVC(ClassifierMixin, BaseEstimator):
    """A support vector machine on the normalised set kernel (Eq. 1 to 5).

    `bags` is a list of arrays of shape (regions, features). A 1-D array, or a row of a matrix, is a single
    region, so bags and regions can be mixed both in training and in scoring. Features are used as they
    are: standardise them first if their units differ.

    Args:
        gamma: The γ of the RBF kernel between regions. "scale" is one over their total variance, and
            "cv" picks a multiple of that by 10-fold cross-validation.
        C: The bound on each coefficient, or "cv".
        xi: The ξ that is added to the diagonal of the training kernel. The paper uses 4.
        random_state: Shuffles the folds.

    Attributes:
        gamma_, C_: The values in use.
        svc_: scikit-learn's fitted `SVC`.
    """

    def __init__(
        self, *, gamma: Gamma = "scale", C: Cost = 10.0, xi: float = 0.0, random_state: int | None = 0
    ) -> None:
        self.gamma = gamma
        self.C = C
        self.xi = xi
        self.random_state = random_state

    def fit(self, bags: Iterable[ArrayLike], y: ArrayLike) -> Self:
        training = Bags.of(bags)
        labels = checked_labels(training, y)
        self.gamma_, self.C_ = choose_parameters(training, labels, **self.get_params())
        self.svc_ = fit_svc(set_kernel(training, gamma=self.gamma_), labels, C=self.C_, xi=self.xi)
        self.classes_ = self.svc_.classes_
        self.support_bags_ = training.take(self.svc_.support_)
        self.n_features_in_ = training.vectors.shape[1]
        return self

    def decision_function(self, bags: Iterable[ArrayLike]) -> Floats:
        """f of Eq. 5, positive for `classes_[1]`. Shape (bags,), or (bags, classes) for three or more."""
        check_is_fitted(self)
        return self._apply(self.svc_.decision_function, Bags.of(bags))

    def predict(self, bags: Iterable[ArrayLike]) -> NDArray[Any]:
        check_is_fitted(self)
        return self._apply(self.svc_.predict, Bags.of(bags))

    def _apply(self, method: Callable[[Floats], NDArray[Any]], bags: Bags) -> NDArray[Any]:
        centre = self.support_bags_.vectors.mean(axis=0)
        support = Lifted.of(self.support_bags_, gamma=self.gamma_, centre=centre)
        results = []
        for block in blocks(len(bags), BAGS_AT_ONCE):
            some = Lifted.of(bags.take(np.arange(block.start, block.stop)), gamma=self.gamma_, centre=centre)
            # SVC wants a column for every training bag, but reads only those of its support.
            kernel = np.zeros((len(some.bags), self.svc_.shape_fit_[0]))
            kernel[:, self.svc_.support_] = some.similarity(support)
            results.append(method(kernel))
        return np.concatenate(results)


def checked_labels(bags: Bags, y: ArrayLike) -> NDArray[Any]:
    """`y` as an array with one label per bag and at least two classes."""
    labels = np.asarray(y)
    if labels.shape != (len(bags),):
        raise InputError(
            f"There are {len(bags)} bags, but y has shape {labels.shape}. Give one label per bag."
        )
    if len(np.unique(labels)) < 2:
        raise InputError("Every bag has the same label. Give both positive and negative bags.")
    return labels
