import json

import pytest
from pycocotools.coco import COCO

from bagwise.core.errors import InputError
from bagwise.core.tags import Annotation, Box, Prediction
from tests.formats.folders import coco, export, make, read, tags

BOX = [20, 10, 80, 40]


def test_objects_give_tags_boxes_and_empty_images(tmp_path):
    document = coco({"a.jpg": [("cat", BOX), ("dog", None)], "b.jpg": []})
    document["annotations"].append({"id": 9, "image_id": 77, "category_id": 1})
    tagging = read(make(tmp_path, files={"x.json": document}))
    assert tagging.tag_sets == {"a.jpg": ("cat", "dog"), "b.jpg": ()}
    assert tagging.objects == {"a.jpg": (Annotation("cat", Box(0.1, 0.1, 0.5, 0.5)),)}
    assert "annotation 9" in tagging.warnings[0]


def test_a_caption_is_one_tag_and_stays_a_caption(tmp_path):
    document = {
        "images": [{"id": 5, "file_name": "a.jpg"}],
        "annotations": [{"image_id": 5, "caption": "A cat; a dog. "}],
    }
    folder = make(tmp_path / "images", files={"x.json": document})
    assert tags(folder) == {"a.jpg": {"A cat; a dog."}}
    export(folder, "coco", tmp_path / "out.json", {"a.jpg": ["A hen"]})
    assert json.loads((tmp_path / "out.json").read_text())["annotations"] == [
        {"id": 1, "image_id": 5, "caption": "A hen"}
    ]


def test_split_files_are_one_source_and_each_gets_a_copy(tmp_path):
    files = {
        f"annotations/instances_{split}2017.json": coco({"1.jpg": [(split, BOX)]})
        for split in ("train", "val")
    }
    folder = make(tmp_path / "images", "train2017/1.jpg val2017/1.jpg", files)
    assert tags(folder) == {"train2017/1.jpg": {"train"}, "val2017/1.jpg": {"val"}}
    assert read(folder).splits == {"train2017/1.jpg": "train", "val2017/1.jpg": "val"}
    with pytest.raises(InputError, match="Name a folder"):
        export(folder, "coco", tmp_path / "out.json")
    export(folder, "coco", tmp_path / "out")
    assert {name: json.loads((tmp_path / "out" / name).read_text()) for name in files} == files


def test_a_copy_keeps_all_else_and_pycocotools_loads_it(tmp_path):
    objects = {"a.jpg": [("cat", BOX), ("dog", BOX), ("hen", BOX)], "b.jpg": [("cat", BOX)]}
    document = coco(objects, segmentation=[[1, 2, 3, 4, 5, 6.25]], mine={"x": 1}) | {"info": {"year": 2020}}
    folder = make(tmp_path / "images", files={"x.json": document})
    export(
        folder,
        "coco",
        tmp_path / "out.json",
        {"a.jpg": ["cat", "fox"]},
        replaced={("a.jpg", "dog"): "fox"},
        excluded={"b.jpg"},
        predictions={"c.jpg": [Prediction("c.jpg", "cat", 0.75, (Box(0, 0, 0.5, 0.5),))]},
    )
    loaded = COCO(tmp_path / "out.json")
    kept, relabelled, predicted = loaded.dataset["annotations"]
    assert (kept, relabelled) == (document["annotations"][0], document["annotations"][1] | {"category_id": 4})
    assert (predicted["bbox"], predicted["score"], predicted["predicted"]) == ([0, 0, 100, 50], 0.75, True)
    assert [image["file_name"] for image in loaded.imgs.values()] == ["a.jpg", "c.jpg"]
    assert (loaded.cats[4]["name"], loaded.dataset["info"]) == ("fox", {"year": 2020})
    assert "c.jpg" not in tags(folder, tags=tmp_path / "out.json")
