import numpy as np
from numpy.testing import assert_allclose

from bagwise.checking.boxes.classes import ClassModel, ClassScores, Crops, CropSample
from bagwise.checking.boxes.inputs import selected
from bagwise.core.arrays import unit

CLASSES = 4
NAMES = np.eye(CLASSES, dtype=np.float32)
TRUE = np.arange(400) % (CLASSES + 1)
GROUPS = np.arange(400) // 4


def sample_of(given):
    """Crops that show the `TRUE` classes, of which the last is the background."""
    rng = np.random.default_rng(0)
    points = unit(np.eye(16)[TRUE] + rng.normal(0, 0.12, (400, 16))).astype(np.float32)
    words = (0.05 * np.eye(CLASSES + 1)[TRUE, :-1] + rng.normal(0, 0.01, (400, CLASSES))).astype(np.float32)
    return CropSample(points, words, np.zeros_like(words), given.copy(), GROUPS)


def flagged(given):
    """The class that is suggested for each flagged box, by its row."""
    sample, boxes = sample_of(given), np.flatnonzero(given < CLASSES)
    model = ClassModel.fit(sample, NAMES)
    scores = [model.scores(Crops(*selected(sample, group == GROUPS)[:3]), group) for group in range(100)]
    wrong, rival, _ = model.doubts(np.concatenate(scores)[boxes], given[boxes])
    return dict(zip(boxes[wrong > 0.5].tolist(), rival[wrong > 0.5].tolist(), strict=True))


def test_support_is_that_of_a_fit_without_the_group():
    sample = sample_of(TRUE)
    points, without = sample.points[GROUPS == 7], ClassScores.fit(selected(sample, GROUPS != 7), NAMES)
    assert_allclose(ClassScores.fit(sample, NAMES).support(points, 7), without.support(points, 7), atol=0.005)


def test_right_classes_are_left_alone():
    assert flagged(TRUE) == {}


def test_the_boxes_of_one_image_do_not_vouch_for_each_other_and_a_box_may_hold_nothing():
    given = TRUE.copy()
    given[[0, 1, 2, 9]] = 3
    assert flagged(given) == {0: 0, 1: 1, 2: 2, 9: -1}


def test_a_habit_does_not_vouch_for_itself():
    given, habit = TRUE.copy(), np.flatnonzero(TRUE == 0)[::2]
    given[habit] = 1
    found = flagged(given)
    assert set(found) <= set(habit) and len(found) > 0.9 * len(habit) and set(found.values()) == {0}


def test_the_names_show_a_swap_throughout():
    swapped = np.flatnonzero(TRUE < 2)
    assert flagged(np.where(TRUE < 2, 1 - TRUE, TRUE)) == dict(zip(swapped, TRUE[swapped], strict=True))
