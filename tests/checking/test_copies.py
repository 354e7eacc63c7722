import numpy as np
import pytest
from PIL import Image, ImageOps

from bagwise.checking.alignment import align
from bagwise.checking.duplicates import ALIGNED, CANDIDATES, NeighbourGraph, connected
from bagwise.checking.embedding import WIDTH, Projection
from bagwise.core.arrays import unit
from bagwise.indexing.recipe import sketch
from tests.synthetic import images_of, tag_matrix, things_of, vectors_of
from tests.tiny import noise

CHANGES = {
    "mirrored": ImageOps.mirror,
    "shrunk": lambda image: image.resize((80, 60)),
    "cropped": lambda image: image.crop((20, 10, 190, 140)),
    "darker": lambda image: image.point(lambda level: level * 0.7),
}


def picture(seed):
    return noise(seed, (12, 9)).resize((200, 150), Image.Resampling.BICUBIC)


def sketches(pictures):
    return np.frombuffer(b"".join(map(sketch, pictures)), np.uint8).astype(np.float32).reshape(-1, 32, 32)


@pytest.mark.parametrize("change", CHANGES)
def test_a_changed_copy_aligns_and_another_picture_does_not(change):
    originals = [picture(seed) for seed in range(10)]
    first, second = sketches(originals), sketches(map(CHANGES[change], originals))
    assert align(first, second).correlation.min() > ALIGNED
    assert align(first, np.roll(second, 1, axis=0)).correlation.max() < ALIGNED


def groups_of_two_copies(tags_of_copy, **options):
    shown = things_of(40)
    vectors = vectors_of(shown, noise=2)[[*range(40), 0]]
    graph = NeighbourGraph.of(images_of(vectors), tag_matrix([[0, 1], *shown[1:], tags_of_copy]), **options)
    assert {*graph.copies.first, *graph.copies.second} == {0, 40}
    return graph.groups


@pytest.mark.parametrize(("tags", "one_group"), [([0, 1], True), ([1, 2], True), ([], True), ([2], False)])
def test_copies_are_one_group_unless_they_contradict_each_other(tags, one_group):
    groups = groups_of_two_copies(tags)
    assert (groups[0] == groups[40]) == one_group
    assert len(set(groups)) == 41 - one_group


@pytest.mark.parametrize(("others", "twins"), [(20, 7), (200, CANDIDATES)])
def test_where_copies_are_common_more_neighbours_are_looked_at(others, twins):
    rows, shown = [0] * 7 + list(range(others)), things_of(others)
    images = images_of(vectors_of(shown, noise=2)[rows])
    copies = NeighbourGraph.of(images, tag_matrix([shown[row] for row in rows])).copies
    assert np.bincount(copies.first).tolist() == [twins] * 8


def test_the_views_of_a_consignment_are_one_group():
    groups = groups_of_two_copies([2], groups=np.array([0, 1, 1, *range(3, 41)]))
    assert groups[1] == groups[2] != groups[3]


def test_chains_of_pairs_are_one_group():
    assert connected(5, np.array([0, 4]), np.array([2, 2])).tolist() == [0, 1, 0, 2, 0]


def test_the_projection_keeps_the_cosines_of_wide_vectors():
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(500, 100)) @ rng.normal(size=(100, 2 * WIDTH))).astype(np.float32)
    space = Projection.of(images_of(vectors))
    points, directions = space.points(vectors), space.directions(vectors)
    assert points.shape[1] <= WIDTH
    np.testing.assert_allclose(points @ points.T, directions @ directions.T, atol=1e-3)
