from functools import partial

import numpy as np
import pytest

from bagwise.teaching.paper.learners import SetKernelLearner
from bagwise.teaching.paper.strategies import ExpectedGradientLength, Informativeness, MIUncertainty, Random

POOLS = ("bags", "regions", "mixed")
STRATEGIES = [*map(Informativeness, POOLS), *map(Random, POOLS), MIUncertainty(), ExpectedGradientLength()]


def started(strategy, bags, y):
    make = getattr(strategy, "learner", None) or partial(SetKernelLearner, gamma=0.2, C=10)
    return make(bags).among(range(50)).told(range(20), y[:20])


@pytest.mark.parametrize("strategy", STRATEGIES, ids=repr)
def test_the_query_contract(strategy, task, y):
    truth = np.concatenate([y, *task[1]])
    learner = started(strategy, task[0], y)
    while len(pool := learner.pool(getattr(strategy, "pool", "regions"))):
        asked, again = (strategy.query(learner, 7, np.random.default_rng(0)).tolist() for _ in range(2))
        assert asked == again
        assert len(asked) == len(set(asked) & set(pool)) == min(7, len(pool))
        learner = learner.told(asked, truth[asked])
    assert len(strategy.query(learner, 7, np.random.default_rng(0))) == 0
    assert len(set(learner.labelled)) == len(learner.labelled)
    assert learner.samples.owners[learner.labelled].max() < 50


def test_informativeness_is_algorithm_1(bags, y):
    learner = started(Informativeness(), bags, y)

    def k(a, b):
        return learner.similarity(np.array([a]), np.array([b]))[0, 0]

    def equation_9(x):
        u = 1 - abs(learner.decision(np.array([x]))[0])
        d = 1 - max(k(labelled, x) for labelled in learner.labelled)
        r = 1 - sum(k(other, x) / len(batch) for other in batch)
        return 0.7 * u + 0.3 * d * r

    batch = []
    for _ in range(6):
        batch.append(max(set(learner.pool()) - set(batch), key=equation_9))
    assert Informativeness().query(learner, 6, None).tolist() == batch


@pytest.mark.parametrize(
    ("strategy", "criterion"),
    [(MIUncertainty(), "mi_uncertainty"), (ExpectedGradientLength(), "expected_gradient_length")],
)
def test_the_earlier_criteria_take_the_best_open_regions(strategy, criterion, bags, y):
    learner = started(strategy, bags, y)
    learner = learner.told(learner.pool("regions")[:3], [True, False, False])
    scores = getattr(learner.model, criterion)(bags)
    best = sorted(learner.pool("regions"), key=lambda sample: -scores[sample - len(bags)])
    assert strategy.query(learner, 3, None).tolist() == best[:3]
