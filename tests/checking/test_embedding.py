import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagwise.checking import embedding
from bagwise.checking.embedding import NeighbourIndex
from bagwise.core.sparse import membership
from tests.synthetic import things_of, vectors_of

POINTS = vectors_of(things_of(600, each=(1,), kinds=20))
EVERYONE = np.arange(len(POINTS))


def brute_force(count):
    similarities = POINTS @ POINTS.T
    np.fill_diagonal(similarities, -np.inf)
    return -np.sort(-similarities)[:, :count]


@pytest.fixture
def cells(monkeypatch):
    monkeypatch.setattr(embedding, "EXACT_UP_TO", 100)
    monkeypatch.setattr(embedding, "CELL_SIZE", 50)
    index = NeighbourIndex.of(POINTS)
    assert len(index.centres) == 12
    return index


@pytest.mark.parametrize("pairs_per_block", [1, 5000, 1 << 20])
def test_a_small_collection_is_searched_exactly(monkeypatch, pairs_per_block):
    monkeypatch.setattr(embedding, "PAIRS_PER_BLOCK", pairs_per_block)
    near = NeighbourIndex.of(POINTS).search(POINTS, 7, skip=EVERYONE)
    assert_allclose(near.similarities, brute_force(7), atol=1e-5)
    assert_allclose(np.einsum("id,ikd->ik", POINTS, POINTS[near.positions]), near.similarities, atol=1e-5)


def test_probing_every_cell_is_exact(cells, monkeypatch):
    monkeypatch.setattr(embedding, "PROBES", 12)
    assert_allclose(cells.search(POINTS, 7, skip=EVERYONE).similarities, brute_force(7), atol=1e-5)


def test_the_nearest_cells_hold_nearly_all_neighbours(cells):
    near = cells.search(POINTS, 7, skip=EVERYONE)
    assert np.isclose(near.similarities, brute_force(7), atol=1e-5).mean() > 0.97
    assert (near.positions != EVERYONE[:, None]).all()


def test_too_few_neighbours_are_padded():
    near = NeighbourIndex.of(POINTS[:3]).search(POINTS[:3], 5, skip=np.array([0, 1, -1]))
    assert (near.similarities > -1).sum(axis=1).tolist() == [2, 2, 3]


def test_membership_leaves_out_group_minus_one():
    assert_array_equal(membership(np.array([1, -1, 1, 0]), 2).toarray(), [[0, 0, 0, 1], [1, 0, 1, 0]])
