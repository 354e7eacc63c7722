import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import issparse
from scipy.special import logit
from sklearn.base import clone
from sklearn.metrics import average_precision_score

from bagwise.checking.checker import TagChecker
from bagwise.checking.classifier import JUDGEABLE
from bagwise.checking.duplicates import NeighbourGraph
from bagwise.checking.evidence import base
from bagwise.checking.scores import best_per_image
from bagwise.checking.words import Hierarchy, Words
from bagwise.core import parallel
from bagwise.core.errors import InputError
from bagwise.core.tags import Vocabulary
from bagwise.store.snapshot import load_snapshot, save_snapshot
from tests.synthetic import WORDS, images_of, tag_matrix, things_of, vectors_of

SHOWN = things_of(400)
X, Y = vectors_of(SHOWN, noise=1), tag_matrix(SHOWN).toarray()
LOOKS = vectors_of([[thing] for thing in range(12)], noise=0)
WRONG = {row: min(set(range(row % 9, 12)) - set(SHOWN[row])) for row in range(40)}
SPOILED = tag_matrix([[*own[1:], WRONG[row]] if row in WRONG else own for row, own in enumerate(SHOWN)])
PLANTED = Y[SPOILED.nonzero()] == 0


@pytest.fixture(scope="module")
def sound():
    return TagChecker().fit(X, Y)


def assert_same(ours, theirs, **tolerance):
    for name in ("wrong", "missing", "mismatch", "lookalikes"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), err_msg=name, **tolerance)


def with_all_inputs(count, seed):
    shown = things_of(count, seed=seed, each=(3,))
    regions = vectors_of([[thing] for own in shown for thing in own], noise=1.5, seed=seed)
    vectors = np.hstack([vectors_of(shown, noise=1.5, seed=seed + part) for part in (0, 1)])
    tags = tag_matrix([own if row % 10 else [*own[1:], (own[0] + 5) % 12] for row, own in enumerate(shown)])
    words = Words(looks=LOOKS, meanings=LOOKS, hierarchy=Hierarchy.flat(12))
    return {"X": vectors, "Y": tags, "regions": regions.reshape(count, 3, -1), "word_vectors": words}


def test_the_scores_are_the_pinned_ones():
    """After a deliberate change to the method, pin them again and raise `FIT_VERSION`."""
    own = TagChecker().fit(**with_all_inputs(150, 0)).scores_
    new = TagChecker(min_noise_rate=0.05).fit(**with_all_inputs(150, 0)).score_tags(**with_all_inputs(20, 5))
    pinned = [
        (own.tags.probability, [-6.05, -8.34, 5.38, -10.46, -9.71, -13.35, -8.87, -13.74]),
        (own.candidates.probability, [-7.72, -11.52, -11.93, -10.94, -11.43, -11.46, -11.26, -11.29]),
        (own.mismatch, [-1.59, -8.28, -8.99, -9.03, -11.42, -9.07, -10.76, -8.76]),
        (new.tags.probability, [1.22, -11.26, -8.18, -7.91, -12.42, -9.07, -9.95, -11.54]),
    ]
    for probabilities, log_odds in pinned:
        assert_allclose(logit(probabilities[:8]), log_odds, atol=0.05)


def test_a_fit_runs_the_files_that_a_newcomer_is_told_to_read():
    guide = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text("utf-8")
    table = re.search(r"\| File \| Does \|.*?\n\n", guide, re.DOTALL)[0]
    arrays, ran = with_all_inputs(150, 0), set()  # One block, and so one thread.
    graph = NeighbourGraph.of(images_of(arrays["X"]), arrays["Y"])
    sys.setprofile(lambda frame, *_: ran.add(Path(frame.f_code.co_filename).as_posix()))
    try:
        TagChecker().fit(**arrays, graph=graph)
    finally:
        sys.setprofile(None)
    own = {path.rpartition("/bagwise/")[2] for path in ran if "/bagwise/checking/" in path}
    assert own == set(re.findall(r"`(checking/.+?)`", table))


def test_wrong_tags_are_found_and_counted():
    scores = TagChecker().fit(X, SPOILED).scores_
    wrong = scores.wrong.data
    assert (wrong[PLANTED] > 0.5).mean() > 0.85
    assert (wrong[~PLANTED] > 0.5).sum() <= 4
    assert wrong.sum() == pytest.approx(40, rel=0.25)
    assert (scores.tags.suggestion[PLANTED] == [things[0] for things in SHOWN[:40]]).mean() > 0.85


def test_sound_tags_are_left_alone(sound):
    scores = sound.scores_
    assert (sound.reliability_.of_words > JUDGEABLE).all()
    assert sum((doubts > 0.5).sum() for doubts in (scores.wrong, scores.missing, scores.mismatch)) <= 4


def test_scores_are_like_y(sound):
    assert_array_equal(sound.scores_.wrong > 0, Y)
    assert not (sound.scores_.missing * Y).any()
    assert issparse(sound.score_tags(X[:5], tag_matrix(SHOWN[:5])).wrong)


def test_the_lookalikes_are_the_images_that_are_counted(sound):
    tags, lookalikes = sound.scores_.tags, sound.scores_.lookalikes
    assert_array_equal(tags.carriers, Y[lookalikes[tags.image], tags.word[:, None]].sum(axis=1))


def test_on_noise_no_word_can_be_judged():
    reliability = TagChecker().fit(vectors_of(SHOWN, noise=1e6), Y).reliability_
    assert (reliability.of_words < JUDGEABLE).all()
    assert reliability.of_sets < JUDGEABLE


def test_images_of_one_group_do_not_vouch_for_each_other():
    groups = np.array([f"shoot {row // 4}" for row in range(400)])
    lookalikes = TagChecker().fit(X, Y, groups=groups).scores_.lookalikes
    assert (groups[lookalikes] != groups[:, None]).all()


def test_a_good_model_of_ones_own_is_learnt_and_a_useless_one_does_no_harm():
    vectors, rng = vectors_of(SHOWN, noise=5), np.random.default_rng(0)
    good = 1 / (1 + np.exp(2 - 4 * Y + rng.normal(size=Y.shape)))
    good[::7] = np.nan
    none, useless, useful = (
        TagChecker().fit(vectors, SPOILED, probabilities=own).scores_
        for own in (None, rng.random(Y.shape), good)
    )
    usual, same, better = (average_precision_score(PLANTED, s.wrong.data) for s in (none, useless, useful))
    assert better > usual + 0.4
    assert same == pytest.approx(usual, abs=0.05)
    assert useful.evidence[np.bincount(useful.tags.reason[PLANTED] + 1).argmax() - 1] == "own model"


def test_a_parent_is_implied_and_uses_up_no_suggestion():
    parents = dict.fromkeys(WORDS[:6], "nature") | {"nature": "things"}
    hierarchy, nothing = (
        Hierarchy.of([*WORDS, "nature", "things"], Vocabulary(parents=parents)),
        np.empty((14, 0)),
    )
    natural = Y[:, :6].any(axis=1)
    tags = np.column_stack([Y, *[natural & (np.arange(400) % 2 == 0)] * 2])
    words = Words(looks=nothing, meanings=nothing, hierarchy=hierarchy)
    scores = TagChecker().fit(X, tags, word_vectors=words).scores_
    assert not scores.missing[natural, 12:].any()
    assert ((scores.missing > 0).sum(axis=1) == 3).all()


def test_it_is_cloned_pickled_saved_and_fitted_again(sound, tmp_path):
    assert_same(clone(sound).fit(X[:50], Y[:50]).fit(X, Y).scores_, sound.scores_)
    assert clone(sound).set_params(random_state=3).get_params()["random_state"] == 3
    save_snapshot(tmp_path / "fit.npz", sound, key="")
    for twin in (pickle.loads(pickle.dumps(sound)), load_snapshot(tmp_path / "fit.npz", TagChecker, key="")):
        assert_same(twin.score_tags(X[:9], Y[9:18]), sound.score_tags(X[:9], Y[9:18]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X[:, 0]}, "must be 2-D"),
        ({"X": X * np.nan}, "no NaN"),
        ({"X": [["cow"]]}, "not a table of numbers"),
        ({"Y": Y.argmax(axis=1)}, "one label per image"),
        ({"Y": Y[1:]}, "400 images"),
        ({"Y": 2 * Y}, "holds 2"),
        ({"Y": 0 * Y}, "no tags"),
        ({"regions": [X[:2]]}, "one bag for each image"),
        ({"word_vectors": LOOKS[1:]}, "a row per word"),
        ({"word_vectors": np.ones((12, 99))}, "wider than X"),
        ({"probabilities": Y - 1}, "from 0 to 1"),
        ({"groups": [1, 2]}, "one value for each image"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        TagChecker().fit(**{"X": X, "Y": Y} | change)


def test_new_images_need_a_fit_and_the_same_arrays(sound):
    with pytest.raises(InputError, match="not fitted"):
        TagChecker().score_tags(X, Y)
    for arguments in ({"X": X[:, 1:]}, {"Y": Y[:, 1:]}, {"probabilities": Y}):
        with pytest.raises(InputError, match="other arrays"):
            sound.score_tags(**{"X": X, "Y": Y} | arguments)


@pytest.mark.parametrize("cells", [12 * 6, 12 * 100])
def test_the_block_size_does_not_change_the_scores(sound, monkeypatch, cells):
    usual = sound.score_tags(X, Y)
    monkeypatch.setattr(base, "CELLS_PER_BLOCK", cells)
    assert_same(sound.score_tags(X, Y), usual, rtol=1e-3)


@pytest.mark.parametrize("cores", [1, 5])
def test_the_number_of_cores_does_not_change_the_scores(sound, monkeypatch, cores):
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    assert_same(TagChecker().fit(X, Y).scores_, sound.scores_, rtol=0)


def test_best_per_image_matches_sorting_each():
    rng = np.random.default_rng(0)
    image, scores = rng.integers(20, size=50), rng.random(50)
    for number, best in enumerate(best_per_image(image, scores, 21, 3).tolist()):
        own = sorted(np.flatnonzero(image == number), key=lambda at: -scores[at])
        assert best == [*own, -1, -1, -1][:3]
