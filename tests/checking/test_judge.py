from dataclasses import asdict

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from bagwise.checking import docket as docket_module
from bagwise.checking.judge import Judge, study
from bagwise.checking.reliability import JUDGEABLE
from bagwise.checking.scores import best_per_image
from bagwise.checking.survey import Survey
from bagwise.core import parallel
from tests.synthetic import ArrayImages, no_text, tag_matrix, things_of, vectors_of

SHOWN = things_of(400)
IMAGES = ArrayImages(vectors_of(SHOWN, noise=1))


def taught(images, shown):
    tags = tag_matrix(shown)
    known, docket = study(images, tags, np.ones(len(shown), bool), no_text(), Survey.of(images, tags))
    return Judge.taught(known, docket), docket


@pytest.fixture(scope="module")
def sound():
    return taught(IMAGES, SHOWN)


def test_scores_from_the_lessons_evidence_equal_fresh_ones(sound):
    judge, docket = sound
    _, scores = Judge.taught_and_scores(judge.known, docket)
    for name, values in asdict(judge.score(docket)).items():
        assert_allclose(getattr(scores, name), values, rtol=1e-4)


def test_wrong_tags_are_found_and_counted():
    wrong = {row: min(set(range(row % 9, 12)) - set(SHOWN[row])) for row in range(40)}
    spoiled = [[*things[1:], wrong[row]] if row in wrong else things for row, things in enumerate(SHOWN)]
    judge, docket = taught(IMAGES, spoiled)
    scores = judge.score(docket)
    planted = np.array([wrong.get(row) == word for row, word in zip(*docket.tags.nonzero(), strict=True)])
    assert (scores.wrong[planted] > 0.5).mean() > 0.85
    assert (scores.wrong[~planted] > 0.5).sum() <= 4
    assert scores.wrong.sum() == pytest.approx(40, rel=0.25)
    assert (scores.better[planted] == [things[0] for things in SHOWN[:40]]).mean() > 0.85


def test_sound_tags_are_left_alone(sound):
    judge, docket = sound
    scores = judge.score(docket)
    assert (judge.scales.reliability.of_words > JUDGEABLE).all()
    assert sum((doubts > 0.5).sum() for doubts in (scores.wrong, scores.missing, scores.mismatch)) <= 4


def test_on_noise_no_word_can_be_judged():
    judge, _ = taught(ArrayImages(vectors_of(SHOWN, noise=1e6)), SHOWN)
    assert (judge.scales.reliability.of_words < JUDGEABLE).all()
    assert judge.scales.reliability.of_sets < JUDGEABLE


@pytest.mark.parametrize("cells", [12 * 6, 12 * 100])
def test_the_block_size_does_not_change_the_scores(sound, monkeypatch, cells):
    judge, docket = sound
    usual = asdict(judge.score(docket))
    monkeypatch.setattr(docket_module, "CELLS_PER_BLOCK", cells)
    for name, values in asdict(judge.score(docket)).items():
        assert_allclose(values, usual[name], rtol=1e-3, err_msg=name)


@pytest.mark.parametrize("cores", [1, 5])
def test_the_number_of_cores_does_not_change_the_scores(sound, monkeypatch, cores):
    usual = asdict(sound[0].score(sound[1]))
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    judge, docket = taught(IMAGES, SHOWN)
    for name, values in asdict(judge.score(docket)).items():
        assert_array_equal(values, usual[name], err_msg=name)


def test_best_per_image_matches_sorting_each():
    rng = np.random.default_rng(0)
    image, scores = rng.integers(20, size=50), rng.random(50)
    for number, best in enumerate(best_per_image(image, scores, 21, 3).tolist()):
        own = sorted(np.flatnonzero(image == number), key=lambda at: -scores[at])
        assert best == [*own, -1, -1, -1][:3]
