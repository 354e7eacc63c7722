import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.boxes.geometry import box_weights, coverage, decoy_boxes, iou, match, on_image, suppress
from bagwise.core.tags import Box


def random_boxes(count, seed=0):
    rng = np.random.default_rng(seed)
    starts = rng.uniform(0, 0.6, (count, 2))
    return np.hstack([starts, starts + rng.uniform(0.15, 0.4, (count, 2))]).astype(np.float32)


def test_iou_is_that_of_single_boxes():
    a, b = random_boxes(7), random_boxes(5, seed=1)
    assert_allclose(iou(a[:, None], b), [[Box(*p).overlap(Box(*q)) for q in b] for p in a], atol=1e-6)


def test_weights_and_coverage_are_those_of_a_fine_mask():
    boxes, centres = random_boxes(6), (np.arange(1200) + 0.5) / 1200
    for box, weights, covered in zip(
        boxes, box_weights(boxes, (8, 12)), coverage(boxes, (8, 12)), strict=True
    ):
        across, down = ((box[axis] < centres) & (centres < box[axis + 2]) for axis in (0, 1))
        shares = np.outer(down, across).reshape(8, 150, 12, 100).mean(axis=(1, 3)).ravel()
        assert_allclose(covered, shares, atol=0.01)
        assert_allclose(weights, shares / shares.sum(), atol=0.003)


def test_a_box_off_the_image_keeps_an_area_on_it():
    boxes = on_image(np.array([[-1, -1, 2, 2], [1.5, 0.2, 2, 0.2]]))
    assert boxes[0].tolist() == [0, 0, 1, 1]
    assert Box(*boxes[1].tolist()).clipped()


def test_suppression_keeps_the_best_of_each_heap():
    boxes = np.array([[0, 0, 0.4, 0.4], [0.02, 0, 0.4, 0.4], [0.5, 0.5, 1, 1]])
    assert suppress(boxes, np.array([0.5, 0.9, 0.1]), above=0.5, most=9).tolist() == [1, 2]
    assert suppress(boxes, np.array([0.5, 0.9, 0.1]), above=0.5, most=1).tolist() == [1]


def test_a_match_takes_each_column_once():
    assert match(np.array([[0.5, 0.4], [0.9, 0], [0.3, 0.1], [0, 0]])).tolist() == [1, 0, -1, -1]


@pytest.mark.parametrize("overlap", [(0.2, 0.5), (0.6, 0.75)])
def test_decoys_overlap_as_asked(overlap):
    boxes = random_boxes(200)
    shared = iou(boxes, decoy_boxes(boxes, overlap=overlap, rng=np.random.default_rng(0)))
    assert ((overlap[0] < shared) & (shared < overlap[1])).mean() > 0.98
