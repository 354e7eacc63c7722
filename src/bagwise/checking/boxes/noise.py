"""Which class is given for which: the true class is hidden, and a matrix says how labels go astray."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from bagwise.checking.classifier import USUAL_NOISE_RATE
from bagwise.core.arrays import Floats, Ints
from bagwise.core.sparse import membership

ROUNDS = 12
"""Of expectation and maximisation. The rate of faults has settled by then."""
EVEN_LABELS = 300
"""A class's mistakes are drawn towards the usual ones, as if those had been seen on so many labels."""


@dataclass(frozen=True)
class NoiseModel:
    weights: Floats
    transition: Floats
    """The probability of each label (columns) for each true class (rows)."""

    @classmethod
    def fit(cls, scores: Floats, labels: Ints, *, suspected: Ints) -> Self:
        """`scores` (cases, classes, kinds) must not have seen the cases' own labels. It starts from the
        belief that the `suspected` classes are the true ones.
        """
        _, count, kinds = scores.shape
        given, flat = membership(labels, count), scores.reshape(-1, kinds)
        frequency = (given.sum(axis=1) + 0.5) / (len(labels) + count / 2)

        def even(rate: float) -> Floats:
            return (1 - rate) * np.eye(count) + rate * frequency

        start = (membership(suspected, count) @ given.T).toarray() + even(0)
        habits = start / start.sum(axis=1, keepdims=True)
        model = cls(np.zeros(kinds, np.float32), habits @ even(USUAL_NOISE_RATE))
        for done in range(ROUNDS):
            prior, beliefs = (
                each.astype(np.float32) for each in (model.prior(scores), model.beliefs(scores, labels))
            )
            means = (prior[:, None] @ scores)[:, 0]
            curvature = (flat * prior.reshape(-1, 1)).T @ flat - means.T @ means + np.eye(kinds)
            step = np.linalg.solve(curvature, (beliefs - prior).ravel() @ flat - model.weights)
            step /= max(np.abs(step).max(), 1) * (2 if done < 2 else 1)
            counts = (given @ beliefs).T
            slips = len(labels) - counts[habits > 0].sum()
            rate = (slips + 1) / (len(labels) + 1 / USUAL_NOISE_RATE)
            counts = counts + EVEN_LABELS * habits @ even(rate / max(1 - frequency @ frequency, 0.5))
            transition = counts / counts.sum(axis=1, keepdims=True) if done > 2 else model.transition
            model = cls(model.weights + step.astype(np.float32), transition)
        return model

    def prior(self, scores: Floats) -> Floats:
        """The probability of each class, before the label is known."""
        return softmax((scores @ self.weights).astype(float), axis=1)

    def beliefs(self, scores: Floats, labels: Ints) -> Floats:
        joint = self.prior(scores) * self.transition[:, labels].T
        return joint / joint.sum(axis=1, keepdims=True)
