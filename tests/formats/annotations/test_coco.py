import json

import pytest
from pycocotools.coco import COCO

from bagwise.core.errors import InputError
from bagwise.core.tags import Annotation, Box, BoxEdit, Prediction
from tests.formats.folders import coco, export, exported, make, read, tags

BOX = [20, 10, 80, 40]


def test_objects_give_tags_boxes_and_empty_images(tmp_path):
    document = coco({"a.jpg": [("cat", BOX), ("dog", None)], "b.jpg": []})
    document["annotations"].append({"id": 9, "image_id": 77, "category_id": 1})
    tagging = read(make(tmp_path, files={"x.json": document}))
    assert tagging.tag_sets == {"a.jpg": ("cat", "dog"), "b.jpg": ()}
    assert tagging.objects == {"a.jpg": (Annotation("cat", Box(0.1, 0.1, 0.5, 0.5)),)}
    assert "annotation 9" in tagging.warnings[0]


def test_captions_are_no_tags_and_are_corrected_in_place(tmp_path):
    captions = [
        {"id": id, "image_id": 5, "caption": text} for id, text in enumerate(["A cat; a dog. ", "B", "C"])
    ]
    document = {"images": [{"id": 5, "file_name": "a.jpg"}], "annotations": captions}
    folder = make(tmp_path / "images", files={"x.json": document})
    assert (tags(folder), read(folder).captions) == ({}, {"a.jpg": ("A cat; a dog.", "B", "C")})
    export(
        folder,
        "coco",
        tmp_path / "out.json",
        recaptioned={("a.jpg", "A cat; a dog."): "A hen", ("a.jpg", "B"): ""},
    )
    assert json.loads((tmp_path / "out.json").read_text())["annotations"] == [
        captions[0] | {"caption": "A hen"},
        captions[2],
    ]


def test_the_captions_of_another_format_become_a_file_of_captions(tmp_path):
    caption = "A black cat is asleep on the sofa in the sun."
    folder = make(tmp_path / "images", files={"a.caption": caption})
    export(folder, "coco", tmp_path / "out.json")
    assert read(folder, tags=tmp_path / "out.json").captions == {"a.jpg": (caption,)}
    assert exported(folder, "voc", tmp_path / "voc").notes[0].startswith("It holds no captions.")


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


def test_yolo_keeps_the_order_of_classes_and_trains_on_no_crowd(tmp_path):
    document = coco({"a.jpg": [("car", BOX), ("person", BOX)], "b.jpg": [("person", BOX)]})
    document["categories"] = [
        {"id": 7, "name": "bicycle"},
        {"id": 2, "name": "car"},
        {"id": 1, "name": "person"},
    ]
    for crowd in document["annotations"][1:]:
        crowd |= {"iscrowd": 1, "segmentation": {"size": [100, 200], "counts": [0, 20000]}}
    folder = make(tmp_path / "set", files={"x.json": document})
    assert read(folder).partly_boxed == {"a.jpg": ("car",), "b.jpg": ("car",)}
    export(folder, "yolo", tmp_path / "out")
    tagging = read(tmp_path / "out")
    assert (tagging.classes, tagging.tag_sets) == (
        ("person", "car", "bicycle"),
        {"images/a.jpg": ("person",)},
    )


def test_polygons_stay_polygons_through_yolo(tmp_path):
    document = coco({"a.jpg": [("cat", BOX), ("dog", BOX)]})
    document["annotations"][0]["segmentation"] = [[20, 10, 100, 10, 100, 50]]
    export(make(tmp_path / "set", files={"x.json": document}), "yolo", tmp_path / "yolo")
    export(tmp_path / "yolo", "coco", tmp_path / "out.json")
    annotations = json.loads((tmp_path / "out.json").read_text())["annotations"]
    assert [(own["bbox"], own["segmentation"]) for own in annotations] == [
        (BOX, [[20, 10, 100, 10, 100, 50]]),
        (BOX, [[20, 10, 100, 10, 100, 50, 20, 50]]),
    ]


@pytest.mark.parametrize("segmentation", [[[20, 10, 100, 10, 100, 50]], [20, 10, 100, 10, 100, 50]])
def test_a_polygon_stands_in_for_a_missing_box(tmp_path, segmentation):
    document = coco({"a.jpg": [("roof", None)]}, segmentation=segmentation)
    export(make(tmp_path / "set", files={"x.json": document}), "yolo", tmp_path / "out")
    assert (tmp_path / "out/labels/a.txt").read_text() == "0 0.300000 0.300000 0.400000 0.400000\n"


def test_a_moved_box_keeps_its_id_attributes_and_polygon(tmp_path):
    document = coco(
        {"a.jpg": [("cat", BOX)] * 2}, area=9, attributes={"x": 1}, segmentation=[[1, 2, 3, 4, 5, 9]]
    )
    folder = make(tmp_path / "set", files={"x.json": document})
    export(folder, "coco", tmp_path / "out.json", box_edits={"a.jpg": [BoxEdit(1, "cat", Box(0, 0, 1, 1))]})
    document["annotations"][1]["bbox"] = [0, 0, 200, 100]
    assert json.loads((tmp_path / "out.json").read_text()) == document


def test_lvis_never_has_a_class_both_present_and_absent(tmp_path):
    document = coco({"a.jpg": [("cat", BOX)], "b.jpg": [("dog", BOX), ("hen", BOX)]})
    document["images"][0] |= {"neg_category_ids": [2, 3], "not_exhaustive_category_ids": [1]}
    folder = make(tmp_path / "set", files={"x.json": document})
    tagging = read(folder)
    assert (tagging.federated, tagging.absent, tagging.partly_boxed) == (
        True,
        {"a.jpg": ("dog", "hen")},
        {"a.jpg": ("cat",)},
    )
    export(folder, "coco", tmp_path / "out.json", {"a.jpg": ["dog"]}, replaced={("a.jpg", "cat"): "dog"})
    image = json.loads((tmp_path / "out.json").read_text())["images"][0]
    assert (image["neg_category_ids"], image["not_exhaustive_category_ids"]) == ([3], [2])


@pytest.mark.parametrize("out", ["out", "out.json"])
def test_the_splits_of_another_format_carry_over(tmp_path, out):
    folder = make(tmp_path / "set", files={"t.csv": "image,tags,split\na.jpg,cat,train\nb.jpg,dog,val"})
    done = exported(folder, "coco", tmp_path / out)
    assert read(folder, tags=tmp_path / out).splits == {"a.jpg": "train", "b.jpg": "val"}
    assert any("a file per split" in note for note in done.notes) == (out == "out.json")
