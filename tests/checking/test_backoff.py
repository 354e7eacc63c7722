import numpy as np
import pytest

from bagwise.checking.backoff import judged_levels, level_of
from bagwise.words.codes import ancestry
from tests.synthetic import tag_matrix, vectors_of


def levels(looks, *, each=30, groups=None):
    """`looks` gives each code the number of the thing that its images show."""
    code = np.arange(len(looks)).repeat(each)
    points = vectors_of(np.array(list(looks.values()))[code, None], noise=1)
    groups = np.arange(len(code)) if groups is None else groups
    return judged_levels(list(map(ancestry, looks)), tag_matrix(code[:, None], len(looks)), points, groups)


def test_codes_that_look_different_keep_their_six_digits():
    assert levels({"847130": 0, "847141": 1}) == ["847130", "847141"]


def test_codes_that_look_alike_give_way_to_their_heading():
    assert levels({"847130": 0, "847141": 0, "848340": 1}) == ["8471", "8471", "8483"]


def test_headings_that_look_alike_give_way_to_their_chapter():
    assert levels({"610910": 0, "611020": 0}, each=100) == ["61", "61"]


def test_a_small_sample_does_not_dissolve_headings_into_their_chapter():
    assert levels({"940169": 0, "940529": 0}, each=6) == ["9401", "9405"]


def test_copies_do_not_prove_a_difference():
    assert levels({"847130": 0, "847141": 1}, groups=np.arange(60) // 30) == ["8471", "8471"]


def test_plain_words_stay():
    shown = [[0], [1]] * 10
    assert judged_levels([["a"], ["b"]], tag_matrix(shown, 2), vectors_of(shown), np.arange(20)) == ["a", "b"]


@pytest.mark.parametrize(
    ("judged", "level"), [({"8471"}, "8471"), ({"847130"}, "847141"), ({"84"}, "847141"), (set(), "847141")]
)
def test_the_level_of_a_code_never_seen(judged, level):
    assert level_of(ancestry("847141"), judged) == level
