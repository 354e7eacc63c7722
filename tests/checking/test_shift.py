import numpy as np
import pytest

from bagwise.checking.shift import find_shift
from tests.synthetic import tag_matrix, things_of, vectors_of

SHOWN = things_of(300)
VECTORS = vectors_of(SHOWN)
NEAR = np.argsort(-VECTORS @ VECTORS.T, axis=1)[:, 1:11]


def shift_of(order, *, width=0):
    words = vectors_of([[thing] for thing in range(12)], noise=0)[:, :width]
    return find_shift(tag_matrix(SHOWN)[order], NEAR, images=lambda rows: VECTORS[rows, :width], words=words)


@pytest.mark.parametrize("width", [0, 64])
@pytest.mark.parametrize(
    ("offset", "first", "stop"), [(1, 0, 300), (-2, 0, 300), (-1, 120, 300), (3, 50, 130)]
)
def test_a_shift_is_found_with_its_stretch(offset, first, stop, width):
    order = np.arange(300)
    order[first:stop] = np.roll(order[first:stop], offset)
    shift = shift_of(order, width=width)
    assert shift.offset == offset and abs(shift.first - first) <= 3 and abs(shift.last - stop) <= 5


@pytest.mark.parametrize("seed", range(5))
def test_right_rows_and_shuffled_rows_are_no_shift(seed):
    assert shift_of(np.arange(300)) is None
    assert shift_of(np.random.default_rng(seed).permutation(300), width=64) is None
