"""The default learner's parts, on arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from bagwise.core.arrays import unit
from bagwise.core.bags import Bags
from bagwise.teaching.linear import BASE_VARIANCE, TRUST_VARIANCE, GaussianPrior, Linear
from bagwise.teaching.model import LabelledBag, Priors, fit_model
from bagwise.teaching.selection import CompressedVectors, QuestionPool, choose, piece_costs
from bagwise.teaching.stopping import RandomTest, assess, wilson_interval
from bagwise.teaching.tokens import REGRESSION_NOISE, LabelledTokens, TokenSpace, image_score


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("count", [0, 5, 60])
def test_the_posterior_is_the_gaussian_process_mean(count):
    sample, answered = normal(80, 12) + 3, normal(count, 12, seed=1) + 3
    prior = GaussianPrior.of(sample, normal(4))
    targets, noise = np.sign(normal(count, seed=2)), np.linspace(0.3, 2, count)

    def described(x):
        return (x - prior.centre) @ prior.direction

    def kernel(a, b):
        plain = (a - prior.centre) @ (b - prior.centre).T / prior.spread**2
        return plain + TRUST_VARIANCE * np.outer(described(a), described(b)) + BASE_VARIANCE

    residuals = targets - (0.3 * described(answered) - 0.8)
    added = kernel(sample, answered) @ np.linalg.solve(kernel(answered, answered) + np.diag(noise), residuals)
    model = prior.posterior(answered, targets, noise, trust=0.3, base=-0.8)
    assert_allclose(model(sample), 0.3 * described(sample) - 0.8 + added, atol=1e-4)
    assert described(sample).std() == pytest.approx(1, abs=1e-4)


def test_a_region_answer_tells_a_thing_from_what_always_comes_with_it():
    cow, grass, sky = 5 * np.eye(3, 10, dtype=np.float32)
    bags = [normal(2, 10, seed=n) / 3 + ((cow, grass) if n % 2 else (sky, sky)) for n in range(10)]
    priors = Priors.of(np.mean(bags, axis=1), Bags.of(bags), None)

    def margin(parts, parts_yes):
        examples = [
            LabelledBag(
                content_hash=str(n),
                vector=bag.mean(axis=0),
                bag=bag,
                yes=n % 2 == 1,
                parts=parts[: n % 2] @ bag,
                refused=parts[: n % 2][~parts_yes[: n % 2]].any(axis=0),
                parts_yes=parts_yes[: n % 2],
            )
            for n, bag in enumerate(bags)
        ]
        model = fit_model(priors, examples).regions
        return model(cow) - model(grass)

    assert margin(np.eye(2)[[1]], np.array([False])) > 1
    assert margin(np.eye(2)[[0]], np.array([False])) < -1


@pytest.mark.parametrize(("fit", "kept"), [(0, 0), (5, 1)])
def test_a_description_counts_only_if_it_fits_a_positive_example(fit, kept):
    prior = GaussianPrior(centre=np.zeros(2), spread=1.0, direction=np.array([1.0, 0]))
    bag, none = np.array([[fit, 3.0]]), np.empty(0, bool)
    example = LabelledBag(
        content_hash="a", vector=bag[0], bag=bag, yes=True, parts=bag[:0], parts_yes=none, refused=none
    )
    assert Priors(prior, prior).checked_against([example]).regions.direction.tolist() == [kept, 0]
    assert Priors(prior, prior).checked_against([]).images.direction.tolist() == [1, 0]


def test_the_regression_on_tokens_is_ridge_on_all_regions():
    sample, more, weights = normal(200, 10) + 1, normal(30, 10, seed=1), normal(10, seed=2)
    model = TokenSpace(sample, 6).regressed(lambda regions: regions @ weights, more)
    both = np.vstack([sample, more]) - sample.mean(axis=0)
    expected = Ridge(REGRESSION_NOISE, fit_intercept=False).fit(both[:, :6], both @ weights)
    assert_allclose(model.weights, expected.coef_, atol=1e-4)


@pytest.mark.parametrize("pointed", [False, True])
def test_tokens_find_a_thing_that_is_lost_in_its_region(pointed):
    tokens, thing = normal(60, 100, 16), np.arange(100) < 2
    tokens[::2, thing, 0] += 6
    tokens = unit(tokens)
    space = TokenSpace(unit(tokens.reshape(-1, 20, 16).mean(axis=1)), 16)
    hint = 0 if pointed else 0.3
    parts = [(thing, True)] if pointed else []
    examples = [LabelledTokens(tokens[n], n % 2 == 0, [] if n % 2 else parts) for n in range(20)]
    model = space.fit(Linear(hint * unit(np.eye(16)[0] + np.eye(16)[1]), -0.8), examples)
    scores = [image_score(model(each)) for each in tokens[20:]]
    assert roc_auc_score(np.arange(40) % 2 == 0, scores) > 0.9


def candidates(vectors, scores, answered=()):
    prior = GaussianPrior(centre=np.zeros(3), spread=1.0, direction=np.zeros(3))
    rows = np.eye(3)
    return QuestionPool(
        vectors=rows[vectors],
        scores=np.array(scores, float),
        answered=rows[list(answered)],
        answers=np.zeros(len(answered), bool),
        prior=prior,
    )


def test_a_batch_avoids_copies_of_itself_and_of_earlier_questions():
    images, none = candidates([0, 0, 1, 2], [0.0, 0.01, -0.02, 0.3], answered=[1]), candidates([], [])
    assert choose(images, none, np.empty(0), 9, seeking=False).tolist() == [0, 3, 1, 2]
    assert choose(images, none, np.empty(0), 1, seeking=True).tolist() == [3]


def test_regions_win_places_once_images_are_settled():
    regions = candidates([0], [0.0])
    assert choose(candidates([0], [0.8], answered=[1]), regions, np.zeros(1), 1, seeking=False).tolist() == [
        0
    ]
    assert choose(
        candidates([0], [0.8], answered=[1] * 30), regions, np.zeros(1), 1, seeking=False
    ).tolist() == [1]


@pytest.mark.parametrize(("score", "answers", "winner"), [(0.2, 15, 0), (0.2, 40, 1), (0.02, 40, 0)])
def test_later_on_only_a_really_doubtful_image_beats_a_region(score, answers, winner):
    images, regions = candidates([0], [score], answered=[1] * answers), candidates([0], [0.2])
    assert choose(images, regions, np.zeros(1), 1, seeking=False).tolist() == [winner]


def test_likeness_to_an_answer_counts_only_where_the_learner_agrees_with_it():
    images = candidates([0, 0], [-0.1, 0.3], answered=[0])
    assert choose(images, candidates([], []), np.empty(0), 1, seeking=False).tolist() == [1]


def test_a_batch_has_one_region_of_a_photo():
    regions = candidates([0, 1, 2], [0.0, 0.1, 0.5])
    assert choose(candidates([], []), regions, np.array([7, 7, 8]), 3, seeking=False).tolist() == [0, 2]


def test_a_mixed_or_repeated_piece_costs_more():
    masks = np.array([[[1, 1, 0, 0]], [[0, 1, 1, 0]], [[0, 0, 1, 1]]], bool)
    heat, same = np.array([[1.0, 1, 0, 0]]), np.ones(3)
    pure, mixed, repeated = piece_costs(
        masks, same, heat=heat, likeness=same, asked=[np.array([[0, 0, 0, 1]])]
    )
    assert pure < mixed < repeated


@pytest.mark.parametrize(
    ("answers", "changed", "slope", "advice"),
    [
        ([], 0, 8, "Keep going"),
        ([False] * 20, 0, 8, "Nothing has been a yes"),
        ([True] * 20, 0, 8, "not had a no"),
        ([True, False] * 5, 0, 8, "Keep going"),
        ([True, False] * 10, 20, 8, "Keep going. The last 10 answers changed its mind on 20 images."),
        ([True, False] * 10, 1, 8, "You can stop."),
        ([True, False] * 10, 1, 1, "hardly tell"),
    ],
)
def test_the_advice_says_what_to_do(answers, changed, slope, advice):
    progress = assess(answers, [], matches=50, changed=changed, slope=slope)
    assert advice in progress.summary
    assert progress.settled == progress.summary.startswith("You can stop")


@pytest.mark.parametrize(("count", "has_interval"), [(3, False), (12, True)])
def test_an_interval_is_spelt_out_only_once_it_says_something(count, has_interval):
    progress = assess([True, False] * 20, [RandomTest(True, True)] * count, matches=9, changed=0, slope=8)
    assert f"{count} of {count} right" in progress.summary
    assert ("between" in progress.summary) == has_interval and progress.interval[1] == pytest.approx(1)


@pytest.mark.parametrize("width", [8, 400])
def test_compressed_vectors_keep_linear_scores(width):
    vectors, weights = normal(5000, 6) @ normal(6, width, seed=1) + 2, normal(width, seed=2)
    exact = (vectors - vectors[:300].mean(axis=0)) @ weights
    assert_allclose(CompressedVectors(vectors, vectors[:300]).scores(weights), exact, atol=0.1 * exact.std())


@pytest.mark.parametrize(("right", "count"), [(0, 1), (3, 3), (4, 6), (27, 30)])
def test_the_interval_is_wilsons(right, count):
    expected = binomtest(right, count).proportion_ci(0.9, "wilson")
    assert wilson_interval(right, count) == pytest.approx(expected, abs=1e-3)
