import numpy as np
import pytest

from bagwise import InputError, Project
from bagwise.core.arrays import unit
from tests.processes import python, run
from tests.tiny import noise, write_tags

VECTORS = np.random.default_rng(0).normal(size=(3, 8))
NAMES = ["c.png", "./a.png", "sub\\b.png"]


@pytest.fixture
def imported(tmp_path):
    np.savez(tmp_path / "own.npz", names=NAMES, vectors=1e25 * VECTORS, regions=VECTORS.reshape(3, 2, 4))
    assert Project.open(tmp_path).index(vectors=tmp_path / "own.npz") == 3
    return tmp_path


def collection(folder):
    return Project.open(folder).workspace.collection


def test_vectors_and_regions_stay_with_their_names(imported):
    stored = collection(imported)
    assert stored.names == ["a.png", "c.png", "sub/b.png"]
    np.testing.assert_allclose(stored.vectors[:], unit(VECTORS[[1, 0, 2]]), atol=1e-3)
    np.testing.assert_allclose(stored.bags(slice(1))[0], unit(VECTORS[1].reshape(2, 4)), atol=1e-3)
    assert stored.thumbnail(0).startswith(b"\xff\xd8")


def test_a_changed_file_is_imported_again_and_a_lost_one_is_not_missed(imported):
    np.savez(imported / "own.npz", names=np.array(["猫".encode(), b"a.png"]), vectors=np.eye(2))
    assert collection(imported).names == ["a.png", "猫"]
    assert len(list(imported.glob(".bagwise/cache/own-*"))) == 1
    (imported / "own.npz").unlink()
    assert collection(imported).names == ["a.png", "猫"]


def test_damaged_names_are_imported_again(imported):
    [names] = imported.glob(".bagwise/cache/own-*/names.bin")
    names.write_bytes(names.read_bytes().replace(b"c.png", b"d.png"))
    assert "c.png" in collection(imported)


def test_answers_hold_when_image_files_come_and_go(imported):
    write_tags(imported, {"a.png": "cat"})
    noise(0).save(imported / "c.png")
    for name in ("a.png", "c.png"):
        Project.open(imported).tag(name, "owl")
    (imported / "c.png").unlink()
    noise(1).save(imported / "a.png")
    assert Project.open(imported).workspace.corrections().tag_sets == {
        "a.png": ("cat", "owl"),
        "c.png": ("owl",),
    }


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"names": np.array(NAMES, object)}, "dtype str"),
        ({"names": NAMES[:2]}, "2 names"),
        ({"names": ["a", "./a", "b"]}, "occurs twice"),
        *(({"names": ["a", "b", name]}, "not a path inside") for name in ("../c", "/c", "C:\\c", "", "c\0d")),
        ({"vectors": VECTORS[:, 0]}, "shape"),
        ({"vectors": VECTORS.astype(str)}, "shape"),
        ({"vectors": VECTORS * np.nan}, "NaN"),
        ({"regions": np.empty((3, 0, 4))}, "shape"),
    ],
)
def test_a_bad_file_is_refused_and_the_last_vectors_stay(imported, arrays, cause):
    np.savez(imported / "bad.npz", **{"names": NAMES, "vectors": VECTORS} | arrays)
    with pytest.raises(InputError, match=cause):
        Project.open(imported).index(vectors=imported / "bad.npz")
    (imported / "own.npz").unlink()
    assert len(collection(imported)) == 3


def test_a_damaged_archive_gives_vectors_or_a_message(tmp_path):
    np.savez_compressed(path := tmp_path / "own.npz", names=NAMES, vectors=VECTORS)
    whole, project = path.read_bytes(), Project.open(tmp_path)
    for place in range(0, len(whole), 9):
        path.write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        try:
            assert project.index(vectors=path) == 3
        except InputError as error:
            assert "own.npz" in str(error)


def test_check_and_teaching_need_no_model(imported):
    write_tags(imported, {"a.png": "cat", "c.png": "dog"})
    code = """
        import sys, bagwise
        project = bagwise.Project.open(sys.argv[1])
        print(len(project.check().where(kind="wrong")), len(project.concept("cat").ask(9)))
        assert "onnxruntime" not in sys.modules
    """
    assert run(imported, program=python(code))[0] == "2 3\n"
