import numpy as np
from numpy.testing import assert_allclose

from bagwise.checking.inputs import Words
from bagwise.checking.lexicon import FAMILY_LIKENESS, Lexicon
from tests.synthetic import WIDTH, ArrayImages, tag_matrix, things_of, vectors_of

SHOWN = things_of(60)
IMAGES = ArrayImages(vectors_of(SHOWN), text_width=WIDTH)
LOOKS = vectors_of([[thing] for thing in [*range(12), 3]], noise=0.2)


def words(count, families=None):
    return Words(looks=LOOKS[:count], meanings=LOOKS[:count], families=np.array(families or [-1] * count))


def test_agreement_is_the_sum_over_a_words_carriers():
    lexicon, tags = Lexicon.of(words(12), IMAGES), tag_matrix(SHOWN)
    weights = np.random.default_rng(0).random(60, np.float32)
    standard = (IMAGES.vectors @ LOOKS[:12].T - lexicon.scales[0]) / lexicon.scales[1]
    assert_allclose(
        lexicon.agreement(IMAGES, tags, weights), weights @ (standard * tags.toarray()), rtol=1e-4
    )


def test_a_new_word_borrows_from_its_like_and_changes_no_other():
    known = Lexicon.of(words(12), IMAGES)
    similar = known.extended(words(13)).similar.toarray()
    assert similar[12].argmax() == 3
    assert_allclose(similar[:12], np.pad(known.similar.toarray(), [(0, 0), (0, 1)]))


def test_siblings_are_alike_whatever_their_text():
    similar = Lexicon.of(words(12, [7, 7, *[-1] * 10]), IMAGES).similar
    assert similar[0, 1] >= np.float32(FAMILY_LIKENESS) > similar[2, 3]
