"""Bayesian linear models on stored vectors: what is believed before any answer, and how answers change it."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bagwise.core.arrays import Floats, unit

BASE_VARIANCE = 0.3
"""How far the answers may move every score alike: enough for a concept that is on half of the images."""
TRUST_VARIANCE = 0.02
"""How far they may change the description's weight: about its own size, so that they can cancel it."""
FEEDBACK = 0.6
"""The share of a description's direction that comes from its best matches. Text alone overlooks many."""
TINY = 1e-4
"""Below float16's rounding: vectors that spread less than this are all the same."""


class Linear(NamedTuple):
    """A score for vectors: near 1 for the concept, and near −1 for anything else."""

    weights: Floats
    offset: float

    def __call__(self, vectors: Floats) -> Floats:
        return vectors @ self.weights + self.offset


@dataclass(frozen=True, kw_only=True, eq=False)
class GaussianPrior:
    """Where a collection's images, or its regions, lie, and in which direction the description points."""

    centre: Floats
    spread: float
    """The root mean square distance from the centre."""
    direction: Floats
    """Gives the collection scores of variance one. It is zero if there is no description."""

    @classmethod
    def of(cls, sample: Floats, text: Floats | None) -> Self:
        """`sample` is (n, features), and `text` lies in the space of its last columns.

        Text sees only those columns. So the share FEEDBACK of the direction points instead to how
        the text's best matches look in the other columns (pseudo-relevance feedback).
        """
        centre = sample.mean(axis=0)
        centred = sample - centre
        direction = np.zeros_like(centre)
        if text is not None:
            direction[-len(text) :] = text
            direction = _standardised(direction, centred)
            scores = centred @ direction
            look = np.exp(scores - scores.max()) @ centred
            look[-len(text) :] = 0
            mixed = (1 - FEEDBACK) * direction + FEEDBACK * _standardised(unit(look), centred)
            direction = _standardised(mixed, centred)
        spread = float(np.linalg.norm(centred)) / len(sample) ** 0.5
        return cls(centre=centre, spread=spread if spread > TINY else 1.0, direction=direction)

    def described(self, vectors: Floats) -> Floats:
        """How well each vector fits the description, in standard deviations of the collection."""
        return (vectors - self.centre) @ self.direction

    def similarity(self, few: Floats, many: Floats) -> Floats:
        """The cosine about the centre, from 0 to 1. Shape (len(few), len(many))."""
        return (unit(few - self.centre) @ unit(many - self.centre).T).clip(0, 1)

    def posterior(
        self, vectors: Floats, targets: Floats, noise: Floats, *, trust: float, base: float
    ) -> Linear:
        """The posterior mean, given `targets` with variances `noise`.

        With x the centred and scaled vector and p the description's score, the model is w·x + a p + b, and
        w ~ N(0, I), a ~ N(`trust`, TRUST_VARIANCE), b ~ N(`base`, BASE_VARIANCE).
        """
        centred = vectors - self.centre
        described = centred @ self.direction
        trust_step, base_step = TRUST_VARIANCE**0.5, BASE_VARIANCE**0.5
        features = [centred / self.spread, trust_step * described, np.full_like(described, base_step)]
        solved = ridge(np.column_stack(features), targets - trust * described - base, noise)
        weights = solved[:-2] / self.spread + (trust + trust_step * solved[-2]) * self.direction
        return Linear(weights, float(base + base_step * solved[-1] - self.centre @ weights))


def ridge(features: Floats, targets: Floats, noise: Floats) -> Floats:
    """The w that minimises |w|² + Σ (w·x − target)² / noise, solved over the rows or the columns."""
    scales = noise.astype(np.float32) ** -0.5
    x, y = features * scales[:, None], targets.astype(np.float32) * scales
    identity = np.eye(min(x.shape), dtype=np.float32)
    if len(x) < x.shape[1]:
        return np.linalg.solve(x @ x.T + identity, y) @ x
    return np.linalg.solve(x.T @ x + identity, y @ x)


def probability(scores: Floats, slope: float) -> Floats:
    """The logistic function, in float64 and never quite 0 or 1, so that the order of the scores is kept."""
    return 1 / (1 + np.exp(-(slope * scores.astype(np.float64)).clip(-35, 35)))


def soft_best(vectors: Floats, scores: Floats, *, sharpness: float) -> Floats:
    """The mean of `vectors` under the softmax of their scores: a positive bag's likeliest instance."""
    weights = np.exp(sharpness * (scores - scores.max()))
    return weights @ vectors / weights.sum()


def _standardised(direction: Floats, centred: Floats) -> Floats:
    deviation = float((centred @ direction).std())
    return direction / deviation if deviation > TINY else direction
