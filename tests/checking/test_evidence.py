"""The weights are taught with decoys, so evidence that saw an image's own tags would teach only that leak."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.decoys import decoy_sets
from bagwise.checking.evidence import Pairs
from bagwise.checking.inputs import Words
from bagwise.checking.judge import study
from bagwise.checking.survey import Survey
from bagwise.checking.word_cases import WordCases
from tests.synthetic import ArrayImages, tag_matrix, things_of, vectors_of

SHOWN = things_of(150, each=(3,))
LOOKS = vectors_of([[thing] for thing in range(12)], noise=0)
WORDS = Words(looks=LOOKS, meanings=LOOKS, families=np.arange(12) // 3)
REGIONS = vectors_of([[thing] for things in SHOWN for thing in things], noise=1.5).reshape(150, 3, -1)
IMAGES = ArrayImages(
    np.hstack([vectors_of(SHOWN, noise=1.5), vectors_of(SHOWN, seed=1, noise=1.5)]),
    regions=REGIONS,
    text_width=LOOKS.shape[1],
)
OTHER_WORDS = [word for word in range(12) if word not in SHOWN[0]][:3]


def cases_of(shown, rows, images=IMAGES):
    tags = tag_matrix(shown)
    known, docket = study(images, tags, np.ones(len(shown), bool), WORDS, Survey.of(images, tags))
    return docket.cases(known, rows)


def evidence_on_the_first(shown, images=IMAGES):
    """For every word, all the evidence that does not take the image's other tags as given."""
    view, pairs = cases_of(shown, np.array([0]), images).view, Pairs(np.zeros(12, int), np.arange(12))
    return WordCases.of(view, pairs).alone


def assert_same_evidence(ours, theirs):
    for name, values in ours.items():
        assert values.any(), name
        # Collection-wide rates count the image itself, as one among 150.
        assert_allclose(values, theirs[name], atol=0.05 * np.abs(values).max(), err_msg=name)


def test_no_evidence_sees_the_images_own_tags():
    assert_same_evidence(evidence_on_the_first(SHOWN), evidence_on_the_first([OTHER_WORDS, *SHOWN[1:]]))


def test_no_evidence_sees_the_tags_of_its_copies():
    rows = [0, 0, *range(150)]
    tripled = ArrayImages(IMAGES.vectors[rows], regions=REGIONS[rows], text_width=IMAGES.text_width)
    right, wrong = ([tags] * 3 + SHOWN[1:] for tags in (SHOWN[0], OTHER_WORDS))
    assert_same_evidence(evidence_on_the_first(right, tripled), evidence_on_the_first(wrong, tripled))


def test_a_wrong_tag_has_the_company_that_it_would_have_as_a_decoy():
    spoiled = [[*SHOWN[0][:2], OTHER_WORDS[0]], *SHOWN[1:]]
    as_tag, sound = cases_of(spoiled, np.array([0])).claims, cases_of(SHOWN, np.array([0]))
    decoy = WordCases.of(sound.view, Pairs(np.array([0]), np.array(OTHER_WORDS[:1])))
    as_decoy = sound.company.figures(decoy.pairs, np.array([2]), decoy.belief)
    for name, [value] in as_decoy.items():
        assert as_tag.in_company[name][as_tag.word == OTHER_WORDS[0]] == pytest.approx(value, abs=0.02), name


def test_the_detector_finds_the_region_of_a_word():
    known = cases_of(SHOWN, np.array([0])).view.known
    found = [
        known.region_scores(REGIONS[at], np.array(SHOWN[at]), own=at)[1].argmax(axis=1) for at in range(150)
    ]
    assert (np.array(found) == np.arange(3)).mean() > 0.9


def test_decoys_are_never_the_images_own_words():
    rng, tags = np.random.default_rng(0), tag_matrix(SHOWN)
    decoys = cases_of(SHOWN, np.arange(150)).decoy_words(each=2, rng=rng)
    assert len(decoys.word) > 1.9 * tags.nnz
    assert not tags[decoys.image, decoys.word].any()
    swapped = decoy_sets(tags, tags, rng=rng).toarray()
    assert (swapped > tags.toarray()).any(axis=1).sum() == swapped.any(axis=1).sum() > 140
