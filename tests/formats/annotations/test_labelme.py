import json

import pytest

from bagwise.core.errors import InputError
from bagwise.core.tags import Box, BoxEdit
from tests.formats.folders import export, labelme, make, read, rounded, tags


@pytest.mark.parametrize(
    ("shape", "points", "box"),
    [
        ("rectangle", [[100, 50], [20, 10]], (20, 10, 100, 50)),
        ("rectangle", [[20, 10], [100, 10], [100, 50], [20, 50]], (20, 10, 100, 50)),
        ("circle", [[50, 50], [56, 58]], (40, 40, 60, 60)),
        (None, [[1, 2], [30, 2], [30, 40]], (1, 2, 30, 40)),
        ("point", [[1, 2]], None),
    ],
)
def test_each_shape_gives_its_class_and_box(tmp_path, shape, points, box):
    files = {"a.json": labelme({"label": "cat", "shape_type": shape, "points": points}), "b.json": labelme()}
    tagging = read(make(tmp_path, files=files))
    assert tagging.tag_sets == {"a.jpg": ("cat",), "b.jpg": ()}
    assert rounded(tagging.objects.get("a.jpg", ())) == ([("cat", *box)] if box else [])


def test_flags_are_tags_and_a_renamed_file_goes_by_its_image_path(tmp_path):
    file = labelme({"label": "__ignore__"}, flags={"night": True, "day": False}, imagePath="..\\x\\b.jpg")
    assert tags(make(tmp_path, files={"json/7.json": file})) == {"b.jpg": {"night"}}


def test_the_polygons_of_a_group_are_one_object_in_coco(tmp_path):
    parts = [[[0, 0], [10, 0], [10, 10]], [[50, 0], [60, 0], [60, 20]]]
    file = labelme(*({"label": "cat", "points": part, "group_id": 1} for part in parts))
    export(make(tmp_path / "set", files={"a.json": file}), "coco", tmp_path / "out.json")
    [annotation] = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert annotation["segmentation"] == [[0, 0, 10, 0, 10, 10], [50, 0, 60, 0, 60, 20]]
    assert (annotation["bbox"], annotation["area"]) == ([0, 0, 60, 20], 150)


def test_a_broken_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"b\.json: it is not valid LabelMe JSON"):
        read(make(tmp_path, files={"a.json": labelme(), "b.json": "{"}))


def test_a_copy_changes_only_what_was_answered(tmp_path):
    cat = {"label": "cat", "shape_type": "rectangle", "points": [[20, 10], [100, 50]], "description": "mine"}
    files = {"a.json": labelme(cat, cat, cat, flags={"day": False, "night": True}), "b.json": labelme(cat)}
    edits = {
        "a.jpg": [BoxEdit(0, ""), BoxEdit(2, "dog", Box(0, 0, 1, 1))],
        "c.jpg": [BoxEdit(None, "cat", Box(0, 0, 1, 1))],
    }
    folder, out = make(tmp_path / "set", files=files), tmp_path / "out"
    export(folder, "labelme", out, {"a.jpg": ["cat", "dog"], "c.jpg": ["cat"]}, box_edits=edits)
    dog = cat | {"label": "dog", "points": [[0, 0], [200, 100]]}
    assert json.loads((out / "a.json").read_text()) == labelme(cat, dog, flags={"day": False, "night": False})
    assert json.loads((out / "b.json").read_text()) == files["b.json"]
    assert rounded(read(folder, tags=out).objects["c.jpg"]) == [("cat", 0, 0, 200, 100)]
