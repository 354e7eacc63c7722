"""Mistakes as people make them: by habit, throughout, and where the image is unclear."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime
from scipy.special import softmax
from sklearn.metrics import brier_score_loss, f1_score

from bagwise.checking.checker import TagChecker
from bagwise.checking.feedback import Verdicts, recalibrated
from bagwise.checking.one_label import USUAL, Likelihood, Options
from bagwise.checking.scores import PairScores
from bagwise.checking.words import Hierarchy, Words
from tests.synthetic import tag_matrix, things_of, vectors_of

SHOWN = things_of(400, each=(1, 2))
X = vectors_of(SHOWN, noise=0.8)
LOOKS = vectors_of([[thing] for thing in range(13)], noise=0)
"""The last word is of a thing that no image shows."""


def renamed(names, share=1.0):
    rng = np.random.default_rng(7)
    return [{names.get(thing, thing) if rng.random() < share else thing for thing in own} for own in SHOWN]


def scored(tags, **words):
    text = Words(looks=LOOKS, meanings=LOOKS, hierarchy=Hierarchy.flat(13), **words)
    scores = TagChecker().fit(X, tag_matrix(tags, 13), word_vectors=text).scores_
    return scores, tag_matrix(SHOWN, 13).toarray()[scores.tags.image, scores.tags.word] == 0


def test_sound_tags_show_no_pattern():
    assert not scored(SHOWN)[0].confusions


def test_a_habit_is_told_once_and_its_tags_are_flagged():
    scores, is_wrong = scored(renamed({0: 1}, share=0.4))
    [habit] = scores.confusions
    assert (habit.given, habit.meant, habit.swapped) == (1, 0, False)
    assert habit.share == pytest.approx(0.4, abs=0.15)
    assert f1_score(is_wrong, scores.tags.probability > 0.5) > 0.85
    assert (scores.tags.suggestion[is_wrong & (scores.tags.confusion == 0)] == 0).all()


def test_two_words_that_are_swapped_throughout_are_one_pattern():
    scores, is_wrong = scored(renamed({0: 1, 1: 0}))
    [swap] = scores.confusions
    assert swap.swapped and {swap.given, swap.meant} == {0, 1}
    assert f1_score(is_wrong, scores.tags.probability > 0.5) > 0.9


def test_a_thing_that_fits_none_of_its_images_is_told_but_a_name_is_not():
    scores, is_wrong = scored(renamed({0: 12}))
    assert [(each.given, each.meant, len(each.images)) for each in scores.confusions] == [
        (12, -1, pytest.approx(is_wrong.sum(), abs=2))
    ]
    assert not scored(renamed({0: 12}), concrete=np.arange(13) < 12)[0].confusions


def crowd(count, *, drawn):
    """One label per image. A fifth or so are wrong, and `drawn` to a class that the image resembles."""
    rng, looks = np.random.default_rng(1), LOOKS[:8]
    true = rng.integers(8, size=count)
    vectors = vectors_of(true[:, None], noise=2.5, seed=1)
    resemblance = vectors @ looks.T
    chances = softmax(drawn * resemblance + np.eye(8)[true] * (3.3 - 0.3 * drawn), axis=1)
    return vectors, true, (chances.cumsum(axis=1) < rng.random((count, 1))).sum(axis=1)


@pytest.mark.parametrize("drawn", [0, 8])
def test_with_one_label_the_mistakes_are_counted_right(drawn):
    vectors, true, given = crowd(1200, drawn=drawn)
    ours, plain = (TagChecker(one_label=one).fit(vectors, np.eye(8)[given]) for one in (None, False))
    doubts, is_wrong = ours.scores_.tags.probability, true != given
    assert doubts.sum() == pytest.approx(is_wrong.sum(), rel=0.25)
    assert brier_score_loss(is_wrong, doubts) < brier_score_loss(is_wrong, plain.scores_.tags.probability)
    assert (ours.one_label_.parameters[2] > 0.1) == bool(drawn)
    assert (ours.scores_.tags.suggestion == true)[is_wrong & (doubts > 0.9)].mean() > 0.8


def test_sound_single_labels_are_left_alone():
    vectors, true, _ = crowd(600, drawn=0)
    assert (TagChecker().fit(vectors, np.eye(8)[true]).scores_.wrong > 0.5).sum() <= 6


def test_the_gradient_of_the_likelihood_matches_its_differences():
    rng = np.random.default_rng(0)
    classes = np.array([[0, 1, 2], [2, 4, -1], [3, 0, 1]])
    cases = Options(classes, 0.2 * (classes >= 0), np.array([2, 3, 2]), *[None] * 3, np.array([np.nan, 0, 1]))
    terms = rng.normal(size=(3, 3, 2)) * [3, 0.3]

    def likelihood(values):
        return Likelihood(cases, terms, values[:4], values[4:].reshape(3, 3, 3))

    at = np.append(USUAL, rng.normal(size=27))
    expected = approx_fprime(at, lambda values: likelihood(values).logarithm)
    assert_allclose(np.append(*likelihood(at).gradient()), expected, atol=1e-4)


def test_three_tagged_images_do_not_flag_the_rest_of_a_folder():
    carriers = [row for row, own in enumerate(SHOWN) if own == [0]][:3]
    tags = np.isin(np.arange(400), carriers)[:, None]
    assert (TagChecker().fit(X, tags).scores_.missing > 0.5).sum() == 0


def test_hundreds_of_tags_on_each_image_do_not_make_every_tag_set_a_mismatch():
    tags = np.hstack([tag_matrix(SHOWN[:100]).toarray(), np.random.default_rng(0).random((100, 400)) < 0.5])
    assert (TagChecker().fit(X[:100], tags).scores_.mismatch > 0.5).sum() <= 2


def test_a_trusted_collections_outliers_limit_how_sure_a_flag_is():
    tags, other = tag_matrix(renamed({0: 1, 2: 3}, share=0.04), 13), tag_matrix([[12]] * 20 + [[5]] * 20, 13)
    usual, trusted = (
        TagChecker(min_noise_rate=0.03, trusted=trusted).fit(X, tags).score_tags(X[:40], other).wrong.max()
        for trusted in (False, True)
    )
    assert 0.75 < trusted < 0.95 < usual


@pytest.mark.parametrize("is_wrong", [0, 1])
def test_verdicts_move_the_tags_that_were_doubted_alike(is_wrong):
    points = vectors_of([[0], [0], [1], [1], [0]])
    answered = PairScores.of(np.zeros(12, int), np.zeros(12, int), np.full(12, 0.6))
    tags = PairScores.of(np.array([1, 2, 3, 4]), np.array([0, 0, 1, 0]), np.array([0.6, 0.6, 0.6, 1e-4]))
    after = recalibrated(tags, answered, np.full(12, float(is_wrong)), points)
    lookalike, same_word, other_word, _ = (after - 0.6) * (1 if is_wrong else -1)
    assert lookalike >= same_word > other_word > 0
    assert after[3] == pytest.approx(1e-4, rel=0.1)


def test_an_unanswered_tag_is_no_verdict():
    assert Verdicts.of({(3, 0): None}, words=2) is None
    verdicts = Verdicts.of({(7, 1): None, (3, 0): True, (7, 0): False}, words=2)
    assert_allclose(verdicts.is_wrong, [0, 1, np.nan])
    assert (verdicts.images.tolist(), verdicts.tags.toarray().tolist()) == ([3, 7], [[1, 0], [1, 1]])
