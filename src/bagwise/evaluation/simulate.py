"""Active learning with known labels in place of a person (Liu et al. 2009, section 3.1)."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from bagwise.core.arrays import Bools, Ints
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError
from bagwise.core.progress import progress
from bagwise.evaluation.curves import Curves
from bagwise.teaching.paper.learners import Learner, SetKernelLearner
from bagwise.teaching.paper.samples import standardised
from bagwise.teaching.paper.strategies import Strategy, paper_strategies
from bagwise.teaching.paper.tuning import auroc


def simulate(
    bags: Iterable[ArrayLike],
    region_labels: Iterable[ArrayLike],
    strategies: Mapping[str, Strategy] | None = None,
    *,
    start: int = 20,
    rounds: int = 18,
    batch_size: int = 10,
    runs: int = 5,
    held_out: float = 0.0,
    learner: Callable[[Bags], Learner] = SetKernelLearner,
    standardise: bool = True,
    random_state: int | Sequence[int] | None = 0,
) -> Curves:
    """Let each strategy question the known labels, and measure its learner after every round.

    In each run, all strategies begin with the same labelled bags, so their curves are paired.

    Args:
        bags: Arrays of shape (regions, features).
        region_labels: 0 or 1 for each region, as one array per bag or a single flat one. A bag is
            positive if any of its regions is.
        strategies: By name; the paper's four if none are given.
        start: How many positive bags, and how many negative ones, are labelled at the start.
        held_out: The share of each class's other bags that is set aside as a fixed test set. With 0, the
            test set is the paper's: the bags that a strategy has not asked about yet.
        learner: Makes the learner for each strategy that does not name its own.
        standardise: Whether to give each feature variance 1 first.
    """
    packed = standardised(Bags.of(bags)) if standardise else Bags.of(bags)
    regions = _checked_labels(packed, region_labels)
    positive = np.logical_or.reduceat(regions, packed.starts)
    chosen = paper_strategies() if strategies is None else strategies
    if not chosen or min(start, rounds, batch_size, runs) < 1 or not 0 <= held_out < 1:
        raise InputError(
            "There is nothing to simulate. Give a strategy, at least 1 for start, rounds, batch_size and "
            "runs, and a held_out from 0 to under 1."
        )
    if min(positive.sum(), (~positive).sum()) <= start:
        raise InputError(
            f"There are {positive.sum()} positive and {(~positive).sum()} negative bags, which leaves none "
            f"to test on after {start} of each are labelled. Lower start, or add bags."
        )
    truth = np.concatenate([positive, regions])
    trails: dict[str, list[_Trail]] = {name: [] for name in chosen}
    for seed in progress(np.random.SeedSequence(random_state).spawn(runs), "Simulating", unit="runs"):
        split_seed, query_seed = seed.spawn(2)
        run = _Run(packed, truth, *_split(positive, start, held_out, np.random.default_rng(split_seed)))
        started = cache(run.started)  # Strategies that share a learner share its tuning and its kernel.
        for name, strategy in chosen.items():
            first = started(getattr(strategy, "learner", None) or learner)
            rng = np.random.default_rng(query_seed)
            trails[name].append(run.follow(name, strategy, first, rounds, batch_size, rng))
    return Curves(
        auroc={name: np.array([trail.auroc for trail in trails[name]]) for name in chosen},
        questions={name: np.array([trail.questions for trail in trails[name]]) for name in chosen},
        region_questions={name: np.array([trail.regions for trail in trails[name]]) for name in chosen},
    )


class _Trail(NamedTuple):
    """One strategy in one run: a row of each array of `Curves`."""

    auroc: list[float]
    questions: list[int]
    regions: list[int]


@dataclass(frozen=True, eq=False)
class _Run:
    bags: Bags
    truth: Bools
    """The label of every sample: the bags, then the regions."""
    first: Ints
    held_out: Ints

    def started(self, make: Callable[[Bags], Learner]) -> Learner:
        askable = np.setdiff1d(np.arange(len(self.bags)), self.held_out)
        return make(self.bags).among(askable).told(self.first, self.truth[self.first])

    def follow(
        self,
        name: str,
        strategy: Strategy,
        learner: Learner,
        rounds: int,
        count: int,
        rng: np.random.Generator,
    ) -> _Trail:
        trail = _Trail([self.score(learner)], [], [])
        for _ in range(rounds):
            asked = np.asarray(strategy.query(learner, count, rng))
            if asked.ndim != 1 or not count >= len(asked) == len(np.intersect1d(asked, learner.pool())):
                raise InputError(
                    f"The strategy {name!r} asked for {asked.tolist()}. Return at most {count} "
                    "different samples from learner.pool(), not their positions in it."
                )
            if len(asked):
                learner = learner.told(asked, self.truth[asked.astype(np.intp)])
            trail.auroc.append(self.score(learner))
            trail.questions.append(len(asked))
            trail.regions.append(int(learner.samples.is_region(asked).sum()))
        return trail

    def score(self, learner: Learner) -> float:
        test = self.held_out if len(self.held_out) else learner.pool("bags")
        return auroc(self.truth[test], learner.decision(test)) if len(test) else np.nan


def _split(positive: Bools, start: int, held_out: float, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """The bags that are labelled at the start, and the fixed test set."""
    classes = [rng.permutation(np.flatnonzero(members)) for members in (positive, ~positive)]
    tests = [bags[start:][: int(np.ceil(held_out * (len(bags) - start)))] for bags in classes]
    return np.concatenate([bags[:start] for bags in classes]), np.concatenate(tests)


def _checked_labels(bags: Bags, region_labels: Iterable[ArrayLike]) -> Bools:
    parts = [np.ravel(part) for part in region_labels]
    sizes = [len(part) for part in parts]
    if sizes != bags.sizes.tolist() and sizes != [1] * len(bags.vectors):
        raise InputError(
            f"region_labels has {sum(sizes)} labels in {len(sizes)} parts, which do not match the "
            f"{len(bags.vectors)} regions in {len(bags)} bags. Give one label for each region of each bag."
        )
    labels = np.concatenate(parts)
    if not (np.isin(labels, (0, 1)).all() or np.isin(labels, (-1, 1)).all()):
        raise InputError("region_labels holds values other than 0 and 1. Pass `labels == concept`.")
    return labels == 1
