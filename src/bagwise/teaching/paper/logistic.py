"""Multiple-instance logistic regression, and its two query criteria (Settles, Craven and Ray 2007)."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from bagwise.core.arrays import Floats
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.teaching.paper.svc import checked_labels


class MILogisticRegression(ClassifierMixin, BaseEstimator):
    """Logistic regression on regions, trained through a softmax over each bag.

    A region's output is o_ij = σ(w·x_ij + b), and its bag's is o_i = Σ o_ij·e^(α·o_ij) / Σ e^(α·o_ij).
    L-BFGS minimises ½ Σ (y_i − o_i)² + ½·penalty·‖w‖², from zero. Standardise the features first.

    Args:
        alpha: The α of the softmax: 0 takes the mean of a bag's regions, and a large one their maximum.
        penalty: The weight of the ridge term, which Settles et al. do not have.
        max_iter: The most steps of L-BFGS.
    """

    def __init__(self, *, alpha: float = 2.5, penalty: float = 0.0, max_iter: int = 100) -> None:
        self.alpha = alpha
        self.penalty = penalty
        self.max_iter = max_iter

    def fit(self, bags: Iterable[ArrayLike], y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        training = Bags.of(bags)
        self.classes_, targets = np.unique(checked_labels(training, y), return_inverse=True)
        if len(self.classes_) > 2:
            raise InputError(f"y has {len(self.classes_)} classes. Fit one model for each against the rest.")
        self.n_features_in_ = training.vectors.shape[1]
        weights = 1.0 if sample_weight is None else np.asarray(sample_weight)
        precise = Bags(training.vectors.astype(np.float64), training.sizes)
        best = minimize(
            self.loss,
            np.zeros(self.n_features_in_ + 1),
            args=(precise, targets, weights),
            method="L-BFGS-B",
            jac=True,
            options={"maxiter": self.max_iter},
        )
        self.coef_, self.intercept_ = best.x[:-1], best.x[-1]
        return self

    def loss(self, theta: Floats, bags: Bags, y: Floats, weights: Floats | float) -> tuple[float, Floats]:
        """The training loss at `theta` = (w, b), and its gradient."""
        w, b = theta[:-1], theta[-1]
        regions = expit(bags.vectors @ w + b)
        outputs, slopes = self._softmax(regions, bags)
        pull = weights * (outputs - y)
        by_region = pull[bags.owners] * slopes * regions * (1 - regions)
        gradient = np.append(by_region @ bags.vectors + self.penalty * w, by_region.sum())
        return float(pull @ (outputs - y) + self.penalty * w @ w) / 2, gradient

    def predict_proba(self, bags: Iterable[ArrayLike]) -> Floats:
        """1 − o_i and o_i. Shape (bags, 2)."""
        packed = Bags.of(bags)
        outputs, _ = self._softmax(self._region_outputs(packed), packed)
        return np.column_stack([1 - outputs, outputs])

    def predict(self, bags: Iterable[ArrayLike]) -> NDArray[Any]:
        likelier = self.predict_proba(bags).argmax(axis=1)
        return self.classes_[likelier]

    def mi_uncertainty(self, bags: Iterable[ArrayLike]) -> Floats:
        """MIU: a region's uncertainty 2·o_ij·(1 − o_ij), times ∂o_i/∂o_ij. Shape (regions,)."""
        packed = Bags.of(bags)
        regions = self._region_outputs(packed)
        return self._softmax(regions, packed)[1] * 2 * regions * (1 - regions)

    def expected_gradient_length(self, bags: Iterable[ArrayLike]) -> Floats:
        """EGL: the length of the loss's gradient once a region is labelled, in expectation. Shape (regions,).

        The gradient of the bags already fitted is zero, which leaves 2·o_ij²·(1 − o_ij)²·‖(x_ij, 1)‖.
        """
        packed = Bags.of(bags)
        regions = self._region_outputs(packed)
        return 2 * (regions * (1 - regions)) ** 2 * np.hypot(np.linalg.norm(packed.vectors, axis=1), 1)

    def _region_outputs(self, bags: Bags) -> Floats:
        check_is_fitted(self)
        if bags.vectors.shape[1] != self.n_features_in_:
            raise InputError(
                f"The model was fitted on {self.n_features_in_} features, not {bags.vectors.shape[1]}. "
                "Describe all regions in the same way."
            )
        return expit(bags.vectors @ self.coef_ + self.intercept_)

    def _softmax(self, regions: Floats, bags: Bags) -> tuple[Floats, Floats]:
        """Each bag's output o_i, and each region's ∂o_i/∂o_ij."""
        shares = np.exp(self.alpha * (regions - np.maximum.reduceat(regions, bags.starts)[bags.owners]))
        shares /= np.add.reduceat(shares, bags.starts)[bags.owners]
        outputs = np.add.reduceat(shares * regions, bags.starts)
        return outputs, shares * (1 + self.alpha * (regions - outputs[bags.owners]))
