import pytest

from bagwise import InputError
from bagwise.evaluation.faults import FAULTS
from tests.synthetic import World


def test_planted_faults_are_found_and_nothing_is_changed(tmp_path):
    world = World(tmp_path)
    before = list(world.check()), (tmp_path / "tags.csv").read_bytes()
    results = world.project.evaluate()
    assert [result.fault for result in results] == list(FAULTS)
    results = [result for result in results if result.fault not in ("habit", "swap")]  # Those need text.
    assert all(result.planted == 20 and result.average_precision > 0.8 for result in results)
    assert (list(world.project.check()), (tmp_path / "tags.csv").read_bytes()) == before


def test_on_noise_it_says_that_nothing_is_found(tmp_path):
    results = World(tmp_path, noise=1e6).project.evaluate()
    assert all(result.recall == 0 and result.average_precision < 0.3 for result in results)


def test_a_few_new_images_are_evaluated_against_the_remembered_reference(tmp_path):
    trusted, new = World(tmp_path / "trusted"), World(tmp_path / "new", 10, seed=1)
    new.tags = {name: [word.upper() for word in words] for name, words in new.tags.items()}
    new.check(reference=trusted.folder)
    assert all(result.recall >= 0.6 for result in new.project.evaluate(share=0.5))


def test_what_cannot_be_planted_is_left_out_or_refused(tmp_path):
    world = World(tmp_path, 30)
    world.tags = {name: words[:1] for name, words in world.tags.items()}
    world.save()
    assert "missing" not in [result.fault for result in world.project.evaluate()]
    with pytest.raises(InputError, match="share"):
        world.project.evaluate(share=10)
    world.tags = {name: ["cat"] for name in world.names}
    world.save()
    with pytest.raises(InputError, match="No fault can be planted"):
        world.project.evaluate()
