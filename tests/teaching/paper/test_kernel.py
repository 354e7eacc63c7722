import math
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import rbf_kernel

from bagwise import InputError
from bagwise.teaching.paper import kernel
from bagwise.teaching.paper.kernel import set_kernel


def equation_1(p, q, gamma):
    return sum(math.exp(-gamma * math.dist(x, y) ** 2) for x in p for y in q)


def equation_2(p, q, gamma):
    return equation_1(p, q, gamma) / math.sqrt(equation_1(p, p, gamma) * equation_1(q, q, gamma))


@pytest.mark.parametrize("block", [(1, 1), (3, 5), (16, 7), (256, 1024)])
@pytest.mark.parametrize(("normalise", "equation"), [(False, equation_1), (True, equation_2)])
def test_every_block_size_gives_the_equation(bags, block, normalise, equation, monkeypatch):
    monkeypatch.setattr(kernel, "BLOCK", block)
    expected = np.array([[equation(p, q, 0.3) for q in bags[:9]] for p in bags[:9]])
    assert_allclose(set_kernel(bags[:9], gamma=0.3, normalise=normalise), expected)
    assert_allclose(set_kernel(bags[:4], bags[2:9], gamma=0.3, normalise=normalise), expected[:4, 2:])


def test_a_region_is_a_bag_of_one(bags):
    regions = bags[0]
    equation_3 = [equation_2(bags[1], [region], 0.3) for region in regions]
    assert_allclose(set_kernel([bags[1]], regions, gamma=0.3)[0], equation_3)
    assert_allclose(set_kernel(regions, gamma=0.3), rbf_kernel(regions, gamma=0.3))


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e4), (1e4, 0)])
def test_float32_stays_accurate_far_from_the_origin(bags, scale, offset):
    moved = [(bag * scale + offset).astype(np.float32) for bag in bags[:8]]
    expected = [[equation_2(p.tolist(), q.tolist(), 0.3) for q in moved] for p in moved]
    assert_allclose(set_kernel(moved, gamma=0.3), expected, atol=1e-5)


def test_memory_does_not_hold_all_pairs_of_regions():
    huge = np.random.default_rng(0).normal(size=(2, 3000, 3))
    tracemalloc.start()
    set_kernel(huge, gamma=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000**2 * 8 / 15


def test_bad_input_is_named(bags):
    with pytest.raises(InputError, match="gamma is 0"):
        set_kernel(bags, gamma=0)
    with pytest.raises(InputError, match="have 2 features"):
        set_kernel(bags, [np.ones((3, 2))], gamma=1)
