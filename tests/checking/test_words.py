import numpy as np
from numpy.testing import assert_allclose

from bagwise.checking.words import FAMILY_LIKENESS, Hierarchy, WordModel, Words
from bagwise.core.tags import Vocabulary
from tests.synthetic import WIDTH, images_of, things_of, vectors_of

IMAGES = images_of(vectors_of(things_of(60)), text_width=WIDTH)
LOOKS = vectors_of([[thing] for thing in [*range(12), 3]], noise=0.2)


def words(count, **parents):
    hierarchy = Hierarchy.of("abcdefghijklm"[:count], Vocabulary(parents=parents))
    return Words(looks=LOOKS[:count], meanings=LOOKS[:count], hierarchy=hierarchy)


def test_a_new_word_borrows_from_its_like_and_changes_no_other():
    known = WordModel.of(words(12), IMAGES)
    similar = known.extended(words(13)).similar.toarray()
    assert similar[12].argmax() == 3
    assert_allclose(similar[:12], np.pad(known.similar.toarray(), [(0, 0), (0, 1)]))


def test_siblings_are_alike_whatever_their_text():
    similar = WordModel.of(words(12, a="z", b="z"), IMAGES).similar
    assert similar[0, 1] >= np.float32(FAMILY_LIKENESS) > similar[2, 3]
