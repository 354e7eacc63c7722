import statistics

import numpy as np
import pytest

from bagwise import InputError
from bagwise.checking.paper.hunt import hunt
from bagwise.checking.paper.tag_sets import tag_matrix
from bagwise.checking.paper.trials import draw_references, draw_trials, run_trials, tag_set_ids

APPEARANCE, TAG_DISTANCES = np.random.default_rng(0).random((2, 60, 60))


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_a_decoy_is_any_image_with_another_tag_set(rng):
    ids = tag_set_ids(tag_matrix([["a", "b"], ["a"], ["b", "a"], ["b"], ["a"], ["b"]], "ab"))
    trials = draw_trials(ids, 500, rng, among=np.arange(5))
    alike = [{0, 2}, {1, 4}]
    expected = {(i, j) for i in range(5) for j in range(5) if i != j and {i, j} not in alike}
    assert set(zip(*trials, strict=True)) == expected
    with pytest.raises(InputError, match="differ in their tags"):
        draw_trials(ids, 5, rng, among=np.array([0, 2]))


@pytest.mark.parametrize("images", [5, 255, 256, 257])
def test_references_leave_out_both_images_of_a_trial(images, rng):
    trials = draw_trials(np.arange(images), 50, rng)
    for image, decoy, references in zip(
        *trials, draw_references(trials, images, images - 2, rng), strict=True
    ):
        assert sorted([image, decoy, *references]) == list(range(images))


def test_trials_match_plain_correlations(rng):
    trials = draw_trials(np.arange(60), 1500, rng)
    references = draw_references(trials, 60, 50, rng)

    def score(image, owner, chosen):
        return statistics.correlation(APPEARANCE[image, chosen], TAG_DISTANCES[owner, chosen])

    expected = [score(i, i, r) > score(i, j, r) for i, j, r in zip(*trials, references, strict=True)]
    assert run_trials(APPEARANCE, TAG_DISTANCES, trials, references).tolist() == expected


def test_a_tie_is_half_right(rng):
    trials = draw_trials(np.arange(50), 100, rng)
    assert set(run_trials(APPEARANCE, np.full((60, 60), 0.3), trials, np.arange(50, 60))) == {0.5}


def test_a_hunt_makes_the_same_swaps_as_rescoring_every_set(rng):
    trials = draw_trials(np.arange(30), 300, rng)
    start, spares = np.arange(30, 36), np.arange(36, 60)
    found = hunt(APPEARANCE, TAG_DISTANCES, trials, start, spares, np.random.default_rng(2), swaps=60)

    def performance(references):
        return run_trials(APPEARANCE, TAG_DISTANCES, trials, np.array(references)).mean()

    chosen, rest = list(start), list(spares)
    for old, new in np.random.default_rng(2).integers([6, 24], size=(60, 2)):
        if performance([*chosen[:old], rest[new], *chosen[old + 1 :]]) > performance(chosen):
            chosen[old], rest[new] = rest[new], chosen[old]
    assert found.tolist() == chosen
    assert performance(found) > performance(start)
    with pytest.raises(InputError, match="trials that use neither"):
        hunt(APPEARANCE, TAG_DISTANCES, trials, np.arange(6), spares, rng)
