"""The default learner's parts, on arrays."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binomtest

from bagwise.core.bags import Bags
from bagwise.teaching.choice import Candidates, choose
from bagwise.teaching.lessons import Lesson, region_shares
from bagwise.teaching.model import Priors, learn
from bagwise.teaching.prior import BASE_VARIANCE, TRUST_VARIANCE, Prior
from bagwise.teaching.quality import wilson_interval
from bagwise.teaching.sketch import Sketch


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("count", [0, 5, 60])
def test_refined_is_the_gaussian_process_mean(count):
    sample, answered = normal(80, 12) + 3, normal(count, 12, seed=1) + 3
    prior = Prior.of(sample, normal(4))
    targets, noise = np.sign(normal(count, seed=2)), np.linspace(0.3, 2, count)

    def described(x):
        return (x - prior.centre) @ prior.direction

    def kernel(a, b):
        plain = (a - prior.centre) @ (b - prior.centre).T / prior.spread**2
        return plain + TRUST_VARIANCE * np.outer(described(a), described(b)) + BASE_VARIANCE

    residuals = targets - (0.3 * described(answered) - 0.8)
    added = kernel(sample, answered) @ np.linalg.solve(kernel(answered, answered) + np.diag(noise), residuals)
    model = prior.refined(answered, targets, noise, trust=0.3, base=-0.8)
    assert_allclose(model(sample), 0.3 * described(sample) - 0.8 + added, atol=1e-4)
    assert described(sample).std() == pytest.approx(1, abs=1e-4)


def test_a_region_answer_tells_a_thing_from_what_always_comes_with_it():
    cow, grass, sky = 5 * np.eye(3, 10, dtype=np.float32)
    bags = [normal(2, 10, seed=n) / 3 + ((cow, grass) if n % 2 else (sky, sky)) for n in range(10)]
    priors = Priors.of(np.mean(bags, axis=1), Bags.of(bags), None)

    def margin(parts, parts_yes):
        lessons = [
            Lesson(
                picture=str(n),
                vector=bag.mean(axis=0),
                bag=bag,
                yes=n % 2 == 1,
                parts=parts[: n % 2],
                parts_yes=parts_yes[: n % 2],
            )
            for n, bag in enumerate(bags)
        ]
        model = learn(priors, lessons).regions
        return model(cow) - model(grass)

    assert margin(np.eye(2)[[1]], np.array([False])) > 1
    assert margin(np.eye(2)[[0]], np.array([False])) < -1


def test_a_mask_is_a_mix_of_regions_whatever_its_resolution():
    labels = np.array([[0, 0, 1, 1], [0, 0, 0, 2]])
    exact, corner = np.kron(labels == 1, np.ones((3, 3), bool)), np.array([[False, True]])
    assert_allclose(
        region_shares([exact, corner], labels), [[0, 1, 0], np.array([0.2, 2, 1]) / 3.2], atol=1e-6
    )


def candidates(vectors, scores, answered=()):
    prior = Prior(centre=np.zeros(3), spread=1.0, direction=np.zeros(3))
    rows = np.eye(3)
    return Candidates(
        vectors=rows[vectors], scores=np.array(scores, float), answered=rows[list(answered)], prior=prior
    )


def test_a_batch_avoids_copies_of_itself_and_of_earlier_questions():
    images, none = candidates([0, 0, 1, 2], [0.0, 0.01, 0.02, 0.3], answered=[1]), candidates([], [])
    assert choose(images, none, 9, seeking=False).tolist() == [0, 3, 1, 2]
    assert choose(images, none, 1, seeking=True).tolist() == [3]


def test_regions_win_places_once_images_are_settled():
    regions = candidates([0], [0.0])
    assert choose(candidates([0], [0.8], answered=[1]), regions, 1, seeking=False).tolist() == [0]
    assert choose(candidates([0], [0.8], answered=[1] * 30), regions, 1, seeking=False).tolist() == [1]


@pytest.mark.parametrize("width", [8, 400])
def test_the_sketch_keeps_linear_scores(width):
    vectors, weights = normal(5000, 6) @ normal(6, width, seed=1) + 2, normal(width, seed=2)
    exact = (vectors - vectors[:300].mean(axis=0)) @ weights
    assert_allclose(Sketch(vectors, vectors[:300]).scores(weights), exact, atol=0.1 * exact.std())


@pytest.mark.parametrize(("right", "count"), [(0, 1), (3, 3), (4, 6), (27, 30)])
def test_the_interval_is_wilsons(right, count):
    expected = binomtest(right, count).proportion_ci(0.9, "wilson")
    assert wilson_interval(right, count) == pytest.approx(expected, abs=1e-3)
