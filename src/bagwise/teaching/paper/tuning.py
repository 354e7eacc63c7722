"""The SVM on a ready kernel matrix, and the choice of γ and C by cross-validation."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from bagwise.core.arrays import Bools, Floats
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.teaching.paper.kernel import default_gamma, set_kernel

Gamma = float | Literal["scale", "cv"]
Cost = float | Literal["cv"]

# Each grid is in order of preference, which settles the last ties.
GAMMA_FACTORS = (1, 2, 1 / 2, 4, 1 / 4, 8, 1 / 8, 16)
COSTS = (10, 1, 100, 0.1)
FOLDS = 10


def fit_svc(kernel: Floats, y: NDArray[Any], *, C: float, xi: float) -> SVC:
    """Train on K + ξI (Liu et al. 2009, section 3.1). `kernel` has shape (samples, samples)."""
    if not (C > 0 and xi >= 0):
        raise InputError(f"C is {C} and xi is {xi}. C must be positive, and xi zero or more.")
    corrected = np.array(kernel, np.float64)
    corrected[np.diag_indices(len(y))] += xi
    with config_context(skip_parameter_validation=True):
        return SVC(kernel="precomputed", C=C).fit(corrected, y)


def choose_parameters(
    bags: Bags, y: NDArray[Any], *, gamma: Gamma, C: Cost, xi: float, random_state: int | None = 0
) -> tuple[float, float]:
    """Turn γ and C into numbers. What is "cv" gets the most accurate value over 10 stratified folds.

    Few bags make for many ties, which AUROC settles. A class with under ten bags gives fewer folds, and
    with a single one the grids' first values are used.
    """
    if (isinstance(gamma, str) and gamma not in ("scale", "cv")) or (isinstance(C, str) and C != "cv"):
        raise InputError(f'gamma is {gamma!r} and C is {C!r}. Give numbers or "cv"; gamma may be "scale".')
    factors = GAMMA_FACTORS if gamma == "cv" else (1,)
    gammas = [default_gamma(bags) * factor for factor in factors] if isinstance(gamma, str) else [gamma]
    costs = COSTS if C == "cv" else (C,)
    folds = min(FOLDS, np.unique(y, return_counts=True)[1].min())
    if folds < 2 or len(gammas) == len(costs) == 1:
        return gammas[0], costs[0]
    splitter = StratifiedKFold(folds, shuffle=True, random_state=random_state)
    splits = list(splitter.split(y, y))
    scores = {
        (value, cost): score
        for value in gammas
        for cost, score in cross_validate(set_kernel(bags, gamma=value), y, splits, costs, xi=xi).items()
    }
    return max(scores, key=scores.__getitem__)


def cross_validate(
    kernel: Floats, y: NDArray[Any], splits: Sequence[Any], costs: Sequence[float], *, xi: float
) -> dict[float, tuple[float, float]]:
    """For each C, the accuracy and the AUROC (a mean over classes) of the samples while they are left out."""
    truth = y[:, None] == np.unique(y)
    scores = {C: np.empty(truth.shape) for C in costs}
    for train, test in splits:
        bounded = True
        for C in sorted(costs):
            if bounded:  # Once no coefficient reaches C, a larger C gives the same machine.
                svc = fit_svc(kernel[np.ix_(train, train)], y[train], C=C, xi=xi)
                f = svc.decision_function(kernel[np.ix_(test, train)])
                bounded = np.abs(svc.dual_coef_).max() >= C
            scores[C][test] = np.column_stack([-f, f]) if f.ndim == 1 else f
    return {
        C: (
            float(np.mean(values.argmax(axis=1) == truth.argmax(axis=1))),
            float(np.mean(list(map(auroc, truth.T, values.T)))),
        )
        for C, values in scores.items()
    }


def auroc(truth: Bools, scores: Floats) -> float:
    """The chance that a positive outscores a negative, ties counting half; NaN if either kind is missing.

    An experiment needs tens of thousands of these, and `roc_auc_score` takes a millisecond for each.
    """
    positives, negatives = scores[truth], np.sort(scores[~truth])
    if not (len(positives) and len(negatives)):
        return np.nan
    beaten = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return float(beaten.mean() / 2 / len(negatives))
