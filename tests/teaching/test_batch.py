import numpy as np

from bagwise.teaching.batch import greedy_batch

TWINS = np.array([[1, 1, 0], [1, 1, 0], [0, 0, 1.0]])
UNCERTAINTY = np.array([0.9, 0.89, 0.8])


def test_a_twin_of_a_picked_candidate_waits():
    assert greedy_batch(UNCERTAINTY, np.ones(3), TWINS.__getitem__, 5).tolist() == [0, 2, 1]


def test_the_trade_off_runs_from_novelty_to_uncertainty():
    novelty = np.array([0.1, 0.5, 0.3])
    assert greedy_batch(UNCERTAINTY, novelty, TWINS.__getitem__, 2, trade_off=1).tolist() == [0, 1]
    assert greedy_batch(UNCERTAINTY, novelty, TWINS.__getitem__, 2, trade_off=0).tolist() == [1, 2]
