import numpy as np
from numpy.testing import assert_allclose
from scipy.special import logit

from bagwise.checking.boxes.classes import ClassModel, ClassScores, Crops, CropSample
from bagwise.checking.boxes.inputs import selected
from bagwise.core.arrays import unit

CLASSES = 4
NAMES = np.eye(CLASSES, dtype=np.float32)
TRUE = np.arange(400) % (CLASSES + 1)
GROUPS = np.arange(400) // 4
APART = np.array([[left, 0, left + 0.2, 0.2] for left in (0, 0.25, 0.5, 0.75)])


def sample_of(given):
    """Crops that show the `TRUE` classes, of which the last is the background."""
    rng = np.random.default_rng(0)
    points = unit(np.eye(16)[TRUE] + rng.normal(0, 0.12, (400, 16))).astype(np.float32)
    words = (0.05 * np.eye(CLASSES + 1)[TRUE, :-1] + rng.normal(0, 0.01, (400, CLASSES))).astype(np.float32)
    return CropSample(points, words, np.zeros_like(words), given.copy(), GROUPS)


def doubts(given, boxes=APART):
    """Each box's probability of being wrong, and its rival."""
    sample, found = sample_of(given), []
    model = ClassModel.fit(sample, NAMES)
    for group in np.unique(GROUPS):
        own = selected(sample, group == GROUPS)
        found.append(model.doubts(model.scores(Crops(*own[:3]), group), boxes, given[group == GROUPS])[:2])
    return np.hstack(found)


def flagged(given):
    """The class that is suggested for each flagged box, by its row."""
    wrong, rival = doubts(given)
    return {row: rival[row] for row in np.flatnonzero((wrong > 0.5) & (given < CLASSES))}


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


def test_a_box_within_another_may_look_like_it():
    given, nested = TRUE.copy(), APART.copy()
    given[0], nested[1] = 2, [0, 0, 0.5, 0.5]
    given[1] = 0  # The class that box 0 looks like.
    apart, within = (logit(doubts(given, boxes)[0][0]) for boxes in (APART, nested))
    assert within < apart - 1
