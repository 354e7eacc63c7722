from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pytest
from scipy.sparse import csr_array

from bagwise.store.database import StoreError
from bagwise.store.snapshot import load_snapshot, save_snapshot


class Leaf(NamedTuple):
    values: np.ndarray
    share: float


@dataclass
class Tree:
    leaf: Leaf
    matrix: csr_array
    words: list[str]


TREE = Tree(Leaf(np.arange(3, dtype=np.float32), 0.1), csr_array(np.eye(2, 3)), ["cat", "猫"])


@pytest.fixture
def saved(tmp_path):
    save_snapshot(tmp_path / "tree.npz", TREE, key="one")
    return tmp_path / "tree.npz"


def test_round_trip(saved):
    tree = load_snapshot(saved, Tree, key="one")
    np.testing.assert_array_equal(tree.leaf.values, TREE.leaf.values, strict=True)
    np.testing.assert_array_equal(tree.matrix.toarray(), TREE.matrix.toarray())
    assert (tree.leaf.share, tree.words) == (0.1, TREE.words)
    assert list(saved.parent.iterdir()) == [saved]


def test_another_key_another_shape_or_no_file_is_no_snapshot(saved):
    assert load_snapshot(saved, Tree, key="two") is None
    assert load_snapshot(saved, Leaf, key="one") is None
    assert load_snapshot(saved.with_name("absent.npz"), Tree, key="one") is None


def test_a_cut_file_is_no_snapshot(saved):
    whole = saved.read_bytes()
    for length in range(0, len(whole) - 30, 97):
        saved.write_bytes(whole[:length])
        assert load_snapshot(saved, Tree, key="one") is None


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(StoreError, match="absent"):
        save_snapshot(tmp_path / "absent" / "tree.npz", TREE, key="one")
