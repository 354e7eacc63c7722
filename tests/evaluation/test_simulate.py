from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

from bagwise import InputError
from bagwise.evaluation.curves import Curves
from bagwise.evaluation.simulate import simulate
from bagwise.teaching.paper.learners import SetKernelLearner
from bagwise.teaching.paper.strategies import MIUncertainty, Random

rng = np.random.default_rng(0)
LABELS = rng.random((120, 4)) < 0.12
BAGS = rng.normal(size=(120, 4, 3)) + 2 * LABELS[..., None]
quick = partial(
    simulate, start=3, rounds=5, batch_size=4, runs=3, learner=partial(SetKernelLearner, gamma=0.3)
)


class Recorder:
    def __init__(self):
        self.learners = []

    def query(self, learner, count, rng):
        self.learners.append(learner)
        return Random().query(learner, count, rng)


def test_the_papers_strategies_start_alike_and_keep_to_their_pools():
    curves = quick(BAGS, LABELS)
    for scores in curves.auroc.values():
        assert scores.shape == (3, 6)
        assert_array_equal(scores[:, 0], curves.auroc["random"][:, 0])
    assert len(set(curves.auroc["random"][:, 0])) == 3
    assert not curves.region_questions["bags"].any()
    assert curves.region_questions["regions"].tolist() == [[4, 4, 4, 0, 0]] * 3
    assert curves.gain("bags").mean[-1] > 0


def test_a_seed_fixes_a_curve_whatever_else_is_run():
    alone = quick(BAGS, LABELS, {"random": Random()})
    beside = quick(BAGS, LABELS.ravel(), {"miu": MIUncertainty(), "random": Random()})
    assert_array_equal(alone.auroc["random"], beside.auroc["random"])
    assert (
        quick(BAGS, LABELS, {"random": Random()}, random_state=1).auroc["random"][0, 0]
        not in alone.auroc["random"]
    )


@pytest.mark.parametrize("held_out", [0, 0.5])
def test_the_test_bags_are_never_trained_on(held_out):
    recorder, y = Recorder(), LABELS.any(axis=1)
    curves = quick(BAGS, LABELS, {"own": recorder}, runs=1, held_out=held_out)
    assert y[recorder.learners[0].labelled].tolist() == [True] * 3 + [False] * 3
    for learner, score in zip(recorder.learners, curves.auroc["own"][0], strict=False):
        test = np.flatnonzero(~learner.askable) if held_out else np.setdiff1d(range(120), learner.labelled)
        assert not set(test) & set(learner.labelled)
        assert score == pytest.approx(roc_auc_score(y[test], learner.decision(test)))


def test_a_run_that_uses_up_its_test_bags_has_no_score():
    curves = quick(BAGS, LABELS, {"random": Random()}, batch_size=60, rounds=3)
    assert np.isnan(curves.auroc["random"][:, 2:]).all()
    assert_array_equal(curves.carried("random")[:, 3], curves.auroc["random"][:, 1])


def test_intervals_are_paired():
    a = np.array([[0.5, 0.6], [0.7, 0.9], [0.6, 0.9]])
    curves = Curves(auroc={"a": a, "b": a - 0.01}, questions={}, region_questions={})
    assert_allclose(np.array(curves.gain("a"))[:, 1], [0.2, 0.2 - 0.2484, 0.2 + 0.2484], atol=1e-4)
    assert_allclose(curves.difference("a", "b"), 0.01)
    assert str(curves).splitlines()[1] == "a  0.600  0.800  +0.200  -0.048 to +0.448"


@pytest.mark.parametrize("pick", [lambda s: s.labelled[:1], lambda s: s.pool()[[0, 0]], lambda s: s.pool()])
def test_a_strategy_that_breaks_the_contract_is_named(pick):
    class Broken:
        def query(self, learner, count, rng):
            return pick(learner)

    with pytest.raises(InputError, match="'mine' asked for"):
        quick(BAGS, LABELS, {"mine": Broken()})


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (LABELS.any(axis=1), {}, "one label for each region"),
        (LABELS * 2, {}, "other than 0 and 1"),
        (LABELS, {"start": 100}, "Lower start"),
        (LABELS, {"held_out": 1}, "held_out"),
    ],
)
def test_bad_input_is_named(labels, options, message):
    with pytest.raises(InputError, match=message):
        quick(BAGS, labels, **options)
