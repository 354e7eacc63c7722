import numpy as np
import pytest


@pytest.fixture
def task():
    """Synthetic bags of uneven size and their region labels. Positive regions lie off to one side."""
    rng = np.random.default_rng(0)
    labels = [rng.random(size) < 0.15 for size in rng.integers(1, 9, 80)]
    return [rng.normal(size=(len(bag), 4)) + 2.5 * bag[:, None] for bag in labels], labels


@pytest.fixture
def bags(task):
    return task[0]


@pytest.fixture
def y(task):
    return np.array([labels.any() for labels in task[1]])
