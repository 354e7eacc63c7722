import pytest

from bagwise.core.errors import InputError
from tests.formats.folders import export, exported, make, read, tags


@pytest.mark.parametrize("splits", [[""], ["train/", "val/"]])
@pytest.mark.parametrize(
    "classes",
    ["camera cat dog mask", "mask no_mask", "day night", "bus car train", "drawings maps photos", "7 8 1999"],
)
def test_a_class_may_have_the_name_of_a_usual_folder(tmp_path, classes, splits):
    expected = {f"{split}{word}/a.jpg": {word} for split in splits for word in classes.split()}
    assert tags(make(tmp_path, list(expected))) == expected


def test_folders_that_are_passed_over_are_named(tmp_path):
    tagging = read(make(tmp_path, "cat/a.jpg dog/images/b.jpg unsorted/c.jpg"))
    assert list(tagging.tag_sets.values()) == [("cat",), ("dog",)]
    assert "not taken for classes (1): unsorted" in tagging.warnings[0]


def test_years_are_classes_if_the_user_says_so(tmp_path):
    make(tmp_path, "1990/a.jpg 2000/b.jpg")
    assert (tags(tmp_path), tags(tmp_path, tags_format="folders")) == (
        {},
        {"1990/a.jpg": {"1990"}, "2000/b.jpg": {"2000"}},
    )


@pytest.mark.parametrize("format", ["folders", "yolo"])
def test_an_export_moves_images_to_their_corrected_classes(tmp_path, format):
    images = "train/cat/1.jpg train/cat/2.jpg train/cat/3.jpg train/dog/1.jpg val/cat/1.jpg val/dog/1.jpg"
    changes = {
        "train/cat/1.jpg": ["dog"],
        "train/cat/2.jpg": [],
        "train/cat/3.jpg": ["a", "b"],
        "val/cat/1.jpg": ["../x"],
    }
    done = exported(make(tmp_path / "set", images), format, tmp_path / "out", changes)
    assert set(tags(tmp_path / "out")) == {
        "train/dog/train_cat_1.jpg",
        "train/dog/1.jpg",
        "val/_._x/1.jpg",
        "val/dog/1.jpg",
    }
    assert done.left_out == {"train/cat/2.jpg", "train/cat/3.jpg"}
    assert done.changes().added == 2
    assert any("several tags" in note for note in done.notes)


def test_a_set_that_has_no_classes_is_refused(tmp_path):
    with pytest.raises(InputError, match="exactly one tag"):
        export(make(tmp_path / "set"), "folders", tmp_path / "out", {"a.jpg": ["cat", "dog"]})
