import numpy as np
import pytest

from bagwise.checking.paper.findings import Verifier
from bagwise.checking.paper.mirroring import Mirroring
from tests.synthetic import tag_matrix, things_of

SHOWN = things_of(80, kinds=8)
TAGS = tag_matrix(SHOWN, 8)
COUNTS = TAGS.toarray() + np.random.default_rng(0).random((80, 8)) / 2
HISTOGRAMS = {"colour": (COUNTS / COUNTS.sum(axis=1, keepdims=True)).astype(np.float32)}
DISTANCES = 1 - np.eye(8, dtype=np.float32)


def test_the_correlations_alone_set_the_order():
    scores = Verifier(HISTOGRAMS, TAGS, np.arange(80), DISTANCES).score_own()
    model = Mirroring(range(8), DISTANCES).fit(HISTOGRAMS, SHOWN)
    for doubts, correlations in [
        (scores.tags.probability, model.score_words()[TAGS.nonzero()]),
        (scores.mismatch, model.score_sets()),
    ]:
        assert (np.diff(doubts[np.argsort(correlations)]) <= 0).all()
        assert len(set(doubts)) > 0.95 * len(doubts)


def test_a_new_images_wrong_tag_is_doubted_and_bettered():
    verifier = Verifier(HISTOGRAMS, TAGS, np.arange(80), DISTANCES)
    image = {"colour": np.float32([[6, 6, 1, 1, 1, 1, 1, 1]]) / 18}
    scores = verifier.score_new(image, tag_matrix([[0, 5]], 8), least_share=0.05)
    assert scores.wrong[0, 0] < 0.5 < scores.wrong[0, 5]
    assert scores.tags.suggestion[1] == scores.candidates.word[0] == 1


@pytest.mark.filterwarnings("error")
def test_one_word_on_every_image():
    tags = tag_matrix([[0]] * 80, 1)
    scores = Verifier(HISTOGRAMS, tags, np.arange(80), DISTANCES[:1, :1] * 0).score_own()
    assert (scores.tags.probability < 0.5).all() and not scores.missing.nnz
