import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import bagwise


@pytest.fixture
def saved(generated, teach, tmp_path):
    data = generated()
    teach(concept := data.project.concept("thing", "a small thing"), data.shown, 8)
    concept.save(tmp_path / "thing.concept")
    return tmp_path / "thing.concept"


def rewritten(path, change):
    with np.load(path) as file:
        arrays = dict(file)
    header = json.loads(arrays["header"].tobytes())
    change(header, arrays)
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    return path


def test_a_loaded_concept_outlives_its_file_and_the_cache(saved, generated):
    data = generated(60, seed=1)
    predicted = data.project.concept("copy", load=saved).predict()
    assert len({name for name, probability in predicted.items() if probability > 0.5} ^ data.shown) <= 3
    saved.unlink()
    shutil.rmtree(data.folder / ".bagwise" / "cache")
    again = bagwise.Project.open(data.folder).concept("copy")
    assert (again.description, again.predict()) == ("a small thing", predicted)


def test_a_loaded_concept_does_not_depend_on_the_other_images(saved, generated):
    few, many = (generated(count, seed=1).project.concept("thing", load=saved).predict() for count in (2, 50))
    assert few == pytest.approx({name: many[name] for name in few}, abs=1e-4)


def test_a_file_of_format_1_predicts_as_it_did(generated):
    concept = generated().project.concept("thing", load=Path(__file__).with_name("format-1.concept"))
    assert concept.description == "a small thing"
    assert list(concept.predict().values())[40:43] == pytest.approx([0.9871, 0.0049, 0.0006], abs=2e-4)


def test_other_vectors_are_refused(saved, generated):
    with pytest.raises(bagwise.InputError, match=r"taught on other vectors .*24 numbers.*32 numbers"):
        generated(width=32).project.concept("thing", load=saved)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda header, arrays: header.update(version=99, lessons="anything"), "Upgrade"),
        (lambda header, arrays: header.update(spreads=[0, 1]), "damaged"),
        (lambda header, arrays: arrays.pop("bag_3"), "damaged"),
        (lambda header, arrays: arrays.update(bag_0=np.zeros((0, 24))), "damaged"),
        (lambda header, arrays: arrays.update(vector_0=np.full(24, np.nan)), "damaged"),
        (lambda header, arrays: arrays.update(vector_0=np.array([{}], object)), "damaged"),
    ],
)
def test_a_changed_file_is_refused(saved, generated, change, cause):
    with pytest.raises(bagwise.InputError, match=cause):
        generated(5).project.concept("thing", load=rewritten(saved, change))


def test_a_file_that_is_cut_short_or_something_else_is_refused(saved, generated):
    project, whole = generated(5).project, saved.read_bytes()
    for content in (b"", b"image,tags\n", whole[: len(whole) // 2], whole[:200] + bytes(900) + whole[1100:]):
        saved.write_bytes(content)
        with pytest.raises(bagwise.InputError, match="damaged, or no concept file"):
            project.concept("thing", load=saved)
