"""Ways to choose the next questions. All of them, and a researcher's own, have the same `query`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from bagwise.core.arrays import Floats, Ints, highest
from bagwise.core.bags import Bags
from bagwise.teaching.batch import greedy_batch
from bagwise.teaching.paper.learners import Learner, LogisticLearner, Pool, SetKernelLearner


class Strategy(Protocol):
    """The query contract.

    A strategy that needs its own kind of learner names it in an attribute `learner`: anything that
    makes a `Learner` from bags.
    """

    def query(self, learner: Any, count: int, rng: np.random.Generator) -> Ints:
        """`count` different samples from `learner.pool(...)`, or all that it holds. Draw from `rng`."""


@dataclass(frozen=True)
class Informativeness:
    """Uncertainty, novelty and diversity, with λ = `trade_off` (Liu et al. 2009, Eq. 9 and Algorithm 1)."""

    pool: Pool = "mixed"
    trade_off: float = field(default=0.7, kw_only=True)

    def query(self, learner: SetKernelLearner, count: int, rng: np.random.Generator) -> Ints:
        pool = learner.pool(self.pool)
        picked = greedy_batch(
            learner.uncertainty(pool),
            learner.novelty(pool),
            lambda position: learner.similarity(pool[[position]], pool)[0],
            count,
            trade_off=self.trade_off,
        )
        return pool[picked]


@dataclass(frozen=True)
class Random:
    """Every sample of the pool has the same chance."""

    pool: Pool = "bags"
    learner: Callable[[Bags], Learner] | None = field(default=None, kw_only=True)

    def query(self, learner: Learner, count: int, rng: np.random.Generator) -> Ints:
        return rng.permutation(learner.pool(self.pool))[:count]


@dataclass(frozen=True, kw_only=True)
class MIUncertainty:
    """The uncertain regions that count most in their positive bags (Settles et al. 2007)."""

    learner: Callable[[Bags], LogisticLearner] = LogisticLearner

    def query(self, learner: LogisticLearner, count: int, rng: np.random.Generator) -> Ints:
        return _best_regions(learner, learner.model.mi_uncertainty, count)


@dataclass(frozen=True, kw_only=True)
class ExpectedGradientLength:
    """The regions of positive bags whose answers should change the model most (Settles et al. 2007)."""

    learner: Callable[[Bags], LogisticLearner] = LogisticLearner

    def query(self, learner: LogisticLearner, count: int, rng: np.random.Generator) -> Ints:
        return _best_regions(learner, learner.model.expected_gradient_length, count)


def paper_strategies() -> dict[str, Strategy]:
    """The four curves of the paper's Figure 2."""
    return {
        "random": Random("bags"),
        "bags": Informativeness("bags"),
        "regions": Informativeness("regions"),
        "mixed": Informativeness("mixed"),
    }


def _best_regions(learner: Learner, criterion: Callable[[Bags], Floats], count: int) -> Ints:
    pool = learner.pool("regions")
    if not len(pool):
        return pool
    owners = np.unique(learner.samples.owners[pool])  # A region is scored within its whole bag.
    scores = criterion(learner.samples.take(owners))
    return pool[highest(scores[np.isin(learner.samples.regions_of(owners), pool)], count)]
