import pickle
import statistics
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.base import clone

from bagwise import InputError
from bagwise.checking.paper import mirroring
from bagwise.checking.paper.appearance import appearance_distances
from bagwise.checking.paper.mirroring import Mirroring
from bagwise.checking.paper.tag_sets import set_distances, single_words, tag_matrix

PLAIN = {"min": min, "mean": statistics.fmean, "median": statistics.median, "max": max}
rng = np.random.default_rng(0)
WORDS = range(9)
DISTANCES = rng.random((9, 9))
HISTOGRAMS = rng.dirichlet(np.ones(6), 20)
TAG_SETS = [rng.choice(8, rng.integers(1, 6), replace=False).tolist() for _ in range(20)]


def arccos(a, b):
    return np.arccos(min(1, np.sqrt(a * b).sum()))


def plain_distance(a, b, inner="min", outer="mean"):
    return PLAIN[outer]([PLAIN[inner]([DISTANCES[v, w] for w in b]) for v in a])


def plain_score(histogram, tag_set, references, **how):
    return statistics.correlation(
        [arccos(histogram, HISTOGRAMS[j]) for j in references],
        [plain_distance(tag_set, TAG_SETS[j], **how) for j in references],
    )


@pytest.mark.parametrize(("inner", "outer"), list(product(PLAIN, PLAIN)))
def test_all_sixteen_distances_match_the_plain_formula(inner, outer):
    tags, how = tag_matrix(TAG_SETS, WORDS), {"inner": inner, "outer": outer}
    expected = [[plain_distance(a, b, **how) for b in TAG_SETS] for a in TAG_SETS]
    assert_allclose(set_distances(DISTANCES, tags, tags, **how), expected)
    scores = [plain_score(HISTOGRAMS[i], TAG_SETS[i], set(range(20)) - {i}, **how) for i in range(20)]
    assert_allclose(Mirroring(WORDS, DISTANCES, **how).fit(HISTOGRAMS, TAG_SETS).score_sets(), scores)


@pytest.mark.parametrize(("cells", "k", "group_size"), [(1, None, 1), (70, 12, 1), (1 << 20, 15, 3)])
def test_an_image_and_its_group_are_left_out(cells, k, group_size, monkeypatch):
    monkeypatch.setattr(mirroring, "BLOCK_CELLS", cells)
    groups = np.arange(20) // group_size
    model = Mirroring(WORDS, DISTANCES, k=k).fit(HISTOGRAMS, TAG_SETS, groups=groups)
    assert len(model.references_) == (k or 20)
    others = [[j for j in model.references_ if groups[j] != groups[i]] for i in range(20)]
    expected = [[plain_score(HISTOGRAMS[i], [word], others[i]) for word in WORDS] for i in range(20)]
    assert_allclose(model.score_words(), expected, atol=1e-6)
    assert_allclose(model.score_sets([[8]] * 20), np.array(expected)[:, 8])


def test_new_images_are_scored_against_every_reference():
    model = Mirroring(WORDS, DISTANCES).fit(HISTOGRAMS[:15], TAG_SETS[:15])
    model = pickle.loads(pickle.dumps(clone(model).fit(HISTOGRAMS[:15], TAG_SETS[:15])))
    expected = [plain_score(HISTOGRAMS[i], TAG_SETS[i], range(15)) for i in range(15, 20)]
    assert_allclose(model.score_sets(TAG_SETS[15:], HISTOGRAMS[15:] * 300), expected)
    words = [plain_score(HISTOGRAMS[19], [word], range(15)) for word in WORDS]
    assert_allclose(model.score_words(HISTOGRAMS[19:]), [words], atol=1e-6)


def test_a_word_that_is_related_to_nothing_scores_zero():
    model = Mirroring(WORDS, 0.47 * (1 - np.eye(9))).fit(HISTOGRAMS, [[8], *TAG_SETS[1:]])
    assert model.score_words()[0, 8] == model.score_sets()[0] == 0


def test_weights_make_the_outer_mean_a_weighted_one():
    tags, weights = tag_matrix(TAG_SETS, WORDS), np.arange(1.0, 10)
    expected = [
        [np.average([plain_distance([v], b) for v in a], weights=weights[a]) for b in TAG_SETS]
        for a in TAG_SETS
    ]
    assert_allclose(set_distances(DISTANCES, tags, tags, weights=weights), expected)
    model = Mirroring(WORDS, DISTANCES, weights=weights).fit(HISTOGRAMS, TAG_SETS)
    looks = [arccos(HISTOGRAMS[0], other) for other in HISTOGRAMS[1:]]
    assert model.score_sets()[0] == pytest.approx(statistics.correlation(looks, expected[0][1:]))


def test_single_words():
    tags, rng = tag_matrix(TAG_SETS, WORDS), np.random.default_rng(0)
    assert single_words(tags, rng, by=np.arange(9.0)).indices.tolist() == list(map(max, TAG_SETS))
    drawn = single_words(tag_matrix([[2, 5]] * 400, WORDS), rng).sum(axis=0)
    assert drawn[2] + drawn[5] == 400
    assert 160 < drawn[2] < 240


def test_appearance_distances_and_their_hybrid():
    other = np.random.default_rng(1).dirichlet(np.ones(4), 20)
    plain = [cdist(part, part, arccos) for part in (HISTOGRAMS, other)]
    assert_allclose(appearance_distances(HISTOGRAMS), plain[0], atol=1e-6)
    hybrid = sum(part / part[np.triu_indices(20, 1)].std() for part in plain)
    assert_allclose(appearance_distances({"a": HISTOGRAMS, "b": other}), hybrid, atol=1e-5)
    with_grey = appearance_distances({"a": HISTOGRAMS, "b": np.ones((20, 3))})
    assert np.corrcoef(with_grey.ravel(), plain[0].ravel())[0, 1] == pytest.approx(1)
    for metric in ("cosine", "euclidean"):
        expected = cdist(other - 0.2, other - 0.2, metric)
        assert_allclose(appearance_distances(other - 0.2, metric=metric), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "vectors", "tag_sets", "message"),
    [
        ({}, -HISTOGRAMS, TAG_SETS, "metric='cosine'"),
        ({}, HISTOGRAMS * np.nan, TAG_SETS, "NaN"),
        ({}, HISTOGRAMS[0], TAG_SETS, "2-D"),
        ({}, HISTOGRAMS, TAG_SETS[1:], "one tag set"),
        ({}, HISTOGRAMS, [[], *TAG_SETS[1:]], "Tag set 0 is empty"),
        ({}, HISTOGRAMS, [["cat"], *TAG_SETS[1:]], "unknown word 'cat'"),
        ({}, HISTOGRAMS, ["cat"] * 20, "list of words"),
        ({"k": 1}, HISTOGRAMS, TAG_SETS, "two reference images"),
        ({"inner": "sum"}, HISTOGRAMS, TAG_SETS, "no pooling 'sum'"),
        ({"outer": "max", "weights": np.ones(9)}, HISTOGRAMS, TAG_SETS, "outer='mean'"),
    ],
)
def test_bad_input_is_explained(options, vectors, tag_sets, message):
    with pytest.raises(InputError, match=message):
        Mirroring(WORDS, DISTANCES, **options).fit(vectors, tag_sets).score_sets()
