"""The weights are taught with decoys, so evidence that saw an image's own tags would teach only that leak."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bagwise.checking.checker import Inputs, TagChecker
from bagwise.checking.classifier import pretrained
from bagwise.checking.features import BlockFeatures, decoy_sets, decoy_words
from bagwise.checking.words import Hierarchy, Words
from bagwise.core.sparse import Pairs
from bagwise.core.tags import Vocabulary
from tests.synthetic import WIDTH, WORDS, images_of, tag_matrix, things_of, vectors_of

SHOWN = things_of(150, each=(3,))
LOOKS = vectors_of([[thing] for thing in range(12)], noise=0)
FAMILIES = Vocabulary(parents={word: f"family {number // 3}" for number, word in enumerate(WORDS)})
TEXTS = Words(looks=LOOKS, meanings=LOOKS, hierarchy=Hierarchy.of(WORDS, FAMILIES))
REGIONS = vectors_of([[thing] for things in SHOWN for thing in things], noise=1.5).reshape(150, 3, -1)
VECTORS = np.hstack([vectors_of(SHOWN, noise=1.5), vectors_of(SHOWN, seed=1, noise=1.5)])
OTHER_WORDS = [word for word in range(12) if word not in SHOWN[0]][:3]


def features_of_the_first(shown, rows=slice(None)):
    images, tags = images_of(VECTORS[rows], regions=REGIONS[rows], text_width=WIDTH), tag_matrix(shown)
    checker = TagChecker().fit(images, tags, word_vectors=TEXTS)
    queries = Inputs(images, tags, np.ones(len(shown), bool), None).queries(
        checker.data_, checker.graph_.points
    )
    [block] = replace(queries, group=checker.data_.group).take(np.array([0])).map_blocks(lambda block: block)
    return BlockFeatures(block, checker.evidence_, pretrained()["applies"])


def evidence_on_the_first(shown, rows=slice(None)):
    """For every word, all the evidence that does not take the image's other tags as given."""
    return features_of_the_first(shown, rows).alone(Pairs(np.zeros(12, int), np.arange(12)))[0].alone


@pytest.fixture(scope="module")
def checker():
    return TagChecker().fit(VECTORS, tag_matrix(SHOWN), regions=REGIONS, word_vectors=LOOKS)


def assert_same_evidence(ours, theirs):
    for name, values in ours.items():
        assert values.any(), name
        # Collection-wide rates count the image itself, as one among 150.
        assert_allclose(values, theirs[name], atol=0.05 * np.abs(values).max(), err_msg=name)


def test_no_evidence_sees_the_images_own_tags():
    assert_same_evidence(evidence_on_the_first(SHOWN), evidence_on_the_first([OTHER_WORDS, *SHOWN[1:]]))


def test_no_evidence_sees_the_tags_of_its_copies():
    rows = [0, 0, *range(150)]
    right, wrong = ([tags] * 3 + SHOWN[1:] for tags in (SHOWN[0], OTHER_WORDS))
    assert_same_evidence(evidence_on_the_first(right, rows), evidence_on_the_first(wrong, rows))


def test_a_wrong_tag_has_the_context_that_it_would_have_as_a_decoy():
    as_tag = features_of_the_first([[*SHOWN[0][:2], OTHER_WORDS[0]], *SHOWN[1:]]).tables.tags
    decoy = Pairs(np.array([0]), np.array(OTHER_WORDS[:1]))
    found = features_of_the_first(SHOWN)
    for name, [value] in found.in_context(*found.alone(decoy), np.array([2])).in_context.items():
        assert as_tag.in_context[name][as_tag.pairs.word == OTHER_WORDS[0]] == pytest.approx(value, abs=0.02)


def test_agreement_is_the_sum_over_a_words_carriers(checker):
    moments, [text] = checker.data_.words.moments, (each for each in checker.evidence_ if each.name == "text")
    standard = (VECTORS[:, WIDTH:] @ LOOKS.T - moments.mean) / moments.spread
    assert_allclose(text.agreement_[:12], (standard * tag_matrix(SHOWN).toarray()).sum(axis=0), rtol=1e-4)


def test_the_detector_finds_the_region_of_a_word(checker):
    found = [checker.regions_.scores(REGIONS[at], np.array(SHOWN[at]), at).argmax(1) for at in range(150)]
    assert (np.array(found) == np.arange(3)).mean() > 0.9
    assert checker.region_scores(REGIONS[0], SHOWN[0][2], image=0).argmax() == 2


def test_decoys_are_never_the_images_own_words(checker):
    rng, tags = np.random.default_rng(0), tag_matrix(SHOWN)
    decoys, _ = decoy_words(tags, checker.data_, each=2, rng=rng)
    assert len(decoys.word) > 1.9 * tags.nnz
    assert not tags[decoys.image, decoys.word].any()
    swapped = decoy_sets(tags, tags, rng=rng).toarray()
    assert (swapped > tags.toarray()).any(axis=1).sum() == swapped.any(axis=1).sum() > 140
