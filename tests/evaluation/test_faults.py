import pytest

from bagwise import Finding
from bagwise.evaluation.faults import FAULTS, Planted, plant, recovery
from tests.synthetic import WORDS, things_of

TRUTH = {f"{at}.jpg": tuple(WORDS[thing] for thing in things) for at, things in enumerate(things_of(100))}


@pytest.mark.parametrize("fault", ["habit", "swap"])
def test_a_pattern_gives_one_word_for_one_other(fault):
    planted = plant(TRUTH, fault, share=0.02, seed=1)
    changes = {image: set(planted.tag_sets[image]) - set(TRUTH[image]) for image in TRUTH}
    assert planted.faults == {(image, word) for image, words in changes.items() for word in words}
    assert len({word for _, word in planted.faults}) == (2 if fault == "swap" else 1)
    assert len({word for image in TRUTH for word in TRUTH[image] if word not in planted.tag_sets[image]}) < 3


@pytest.mark.parametrize("fault", ["wrong", "confused", "missing", "mismatch"])
def test_the_record_of_faults_is_what_changed(fault):
    planted = plant(TRUTH, fault, share=0.2, seed=1)
    assert len(planted.faults) == 20
    assert {image for image, _ in planted.faults} == {i for i in TRUTH if planted.tag_sets[i] != TRUTH[i]}
    for image, word in planted.faults:
        before, after = set(TRUTH[image]), set(planted.tag_sets[image])
        if fault == "missing":
            assert (before - after, after - before) == ({word}, set())
        elif fault == "mismatch":
            assert planted.tag_sets[image] in TRUTH.values() and after - before
        else:
            assert after - before == {word} and len(before - after) == 1
    assert planted == plant(TRUTH, fault, share=0.2, seed=1) != plant(TRUTH, fault, share=0.2, seed=2)


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("truth", [{}, {"a": ()}, {"a": ("cat",), "b": ("Cat",)}])
def test_what_cannot_be_spoiled_is_left_alone(truth, fault):
    assert plant(truth, fault, share=0.5, seed=0) == Planted(fault, truth, set())


def test_recovery_by_hand():
    planted = Planted("missing", {}, {("a", "cat"), ("b", "dog"), ("c", "egg"), ("d", "jug")})
    found = recovery(
        planted,
        [
            Finding("missing", "a", "Cat", 0.9, "yes"),
            Finding("missing", "a", "dog", 0.7, "yes"),
            Finding("missing", "b", "dog", 0.4, "no"),
            Finding("wrong", "c", "egg", 0.99, "yes"),
        ],
    )
    assert (found.planted, found.recall, found.precision) == (4, 1 / 4, 1 / 2)
    assert (found.average_precision, found.promised) == pytest.approx(((1 + 2 / 3) / 4, 0.8))


def test_no_findings_recover_nothing():
    found = recovery(Planted("wrong", {}, {("a", "cat")}), [])
    assert (found.average_precision, found.recall, found.precision) == (0, 0, None)
