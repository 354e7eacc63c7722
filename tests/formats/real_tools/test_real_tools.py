"""Each export, loaded by the tool that it is for."""

import io
import json
import zipfile

import pytest
from pycocotools.coco import COCO

from bagwise.core.tags import Box, BoxEdit
from tests.formats.folders import coco, export, make, picture, read, rounded, tags, voc

CAT, DOG = [20, 10, 80, 40], [100, 50, 60, 30]
TRIANGLE = [20, 10, 100, 10, 100, 50]
IMAGES = "train/a.jpg train/b.jpg val/c.jpg"


def coco_set(folder, *, polygons):
    """Two splits, an unused class, a crowd and a background."""
    train = coco({"a.jpg": [("cat", CAT), ("dog", DOG), ("dog", [0, 0, 200, 100])], "b.jpg": []})
    val = coco({"c.jpg": [("cat", CAT), ("dog", DOG)]})
    train["annotations"][2]["iscrowd"] = 1
    for document in (train, val):
        document["categories"].insert(0, {"id": 0, "name": "zebra"})
        if polygons:
            document["annotations"][0]["segmentation"] = [TRIANGLE]
    return make(folder, IMAGES, {"instances_train.json": train, "instances_val.json": val})


@pytest.mark.parametrize("polygons", [False, True])
def test_ultralytics_trains_on_what_coco_meant(load, tmp_path, polygons):
    export(coco_set(tmp_path / "set", polygons=polygons), "yolo", tmp_path / "out")
    objects = [["cat", 20, 10, 100, 50, 3 * polygons], ["dog", 100, 50, 160, 80, 4 * polygons]]
    assert load("detection", tmp_path / "out/data.yaml") == {
        "names": ["zebra", "cat", "dog"],
        "train": {"a.jpg": objects, "b.jpg": []},
        "val": {"c.jpg": objects},
    }


def test_ultralytics_does_not_train_on_vocs_test_set(load, tmp_path):
    files = {f"Annotations/{name}.xml": voc("cat") for name in "abc"}
    files |= {"ImageSets/Main/trainval.txt": "a", "ImageSets/Main/test.txt": "b"}
    export(
        make(tmp_path / "set", [f"JPEGImages/{name}.jpg" for name in "abc"], files), "yolo", tmp_path / "out"
    )
    cat = [["cat", 20, 10, 100, 50, 0]]
    found = load("detection", tmp_path / "out/data.yaml")
    assert found == {"names": ["cat"], "train": {"a.jpg": cat}, "val": {"b.jpg": cat}, "test": {"b.jpg": cat}}


def test_ultralytics_sees_only_the_answered_box_change(load, tmp_path):
    files = {f"labels/{name}.txt": "0 0.3 0.3 0.4 0.4\n0 0.7 0.7 0.2 0.2" for name in "abc"}
    files |= {"data.yaml": "train: one.txt\nval: two.txt\nnames: [cat, dog]"}
    files |= {"one.txt": "./images/a.jpg\n./images/b.jpg", "two.txt": "./images/c.jpg"}
    folder = make(tmp_path / "set", [f"images/{name}.jpg" for name in "abc"], files)
    expected = load("detection", folder / "data.yaml")
    edits = {"images/a.jpg": [BoxEdit(1, "dog")]}
    export(folder, "yolo", tmp_path / "out", {"images/a.jpg": ["cat", "dog"]}, box_edits=edits)
    expected["train"]["a.jpg"][1][0] = "dog"
    assert load("detection", tmp_path / "out/data.yaml") == expected


def test_a_classification_set_loads_in_ultralytics_and_hugging_face(load, tmp_path):
    table = "image,label,split\na.jpg,cat,train\nb.jpg,mask,train\nc.jpg,cat,valid\nd.jpg,mask,valid"
    folder = make(tmp_path / "set", "a.jpg b.jpg c.jpg d.jpg", {"labels.csv": table})
    for format in ("yolo", "folders"):
        export(folder, format, tmp_path / format)
    assert load("classification", tmp_path / "yolo") == {
        "names": ["cat", "mask"],
        "train": ["a.jpg", "b.jpg"],
        "val": ["c.jpg", "d.jpg"],
    }
    assert load("image_folder", tmp_path / "folders") == {
        "train": {"a.jpg": "cat", "b.jpg": "mask"},
        "validation": {"c.jpg": "cat", "d.jpg": "mask"},
    }


def test_hugging_face_loads_a_corrected_copy_of_its_metadata(load, tmp_path):
    record = {"file_name": "a.jpg", "objects": {"bbox": [CAT, DOG], "category": ["cat", "dog"]}}
    files = {f"{split}/metadata.jsonl": record for split in ("train", "test")}
    out = make(tmp_path / "out", "train/a.jpg test/a.jpg")
    export(make(tmp_path / "set", "train/a.jpg test/a.jpg", files), "table", out, {"train/a.jpg": ["dog"]})
    assert load("image_folder", out) == {
        "train": {"a.jpg": {"bbox": [DOG], "category": ["dog"]}},
        "test": {"a.jpg": record["objects"]},
    }


def test_hugging_face_loads_the_splits_and_boxes_of_new_tables(load, tmp_path):
    files = {
        "train.json": coco({"a.jpg": [("cat", CAT), ("dog", DOG)]}),
        "val.json": coco({"b.jpg": [("cat", CAT)]}),
    }
    folder = make(tmp_path / "set", "a.jpg b.jpg", files)
    for format in ("csv", "jsonl"):
        export(folder, format, tmp_path / f"out.{format}")
        rows = load("table", tmp_path / f"out.{format}")
        assert [(row["image"], row["split"]) for row in rows] == [("a.jpg", "train"), ("b.jpg", "val")]
    assert rows[0]["objects"] == {"category": ["cat", "dog"], "bbox": [CAT, DOG]}


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_makes_masks_of_what_yolo_meant(tmp_path):
    files = {
        "data.yaml": "train: images/one\nval: images/two\nnames: [zebra, cat]",
        "labels/one/a.txt": "1 0.1 0.1 0.5 0.1 0.5 0.5",
        "labels/two/b.txt": "1 0.3 0.3 0.4 0.4",
    }
    export(make(tmp_path / "set", "images/one/a.jpg images/two/b.jpg", files), "coco", tmp_path / "out")
    for split, image, area in (("train", "images/one/a.jpg", 1600), ("val", "images/two/b.jpg", 3200)):
        loaded = COCO(tmp_path / f"out/instances_{split}.json")
        [annotation] = loaded.anns.values()
        assert [own["name"] for own in loaded.cats.values()] == ["zebra", "cat"]
        assert [own["file_name"] for own in loaded.imgs.values()] == [image]
        assert (annotation["bbox"], annotation["category_id"], annotation["area"]) == (CAT, 2, area)
        assert loaded.annToMask(annotation).sum() == pytest.approx(area, rel=0.02)


def post(client, address, **request):
    response = client.post(address, **request)
    assert response.is_success, response.text
    return response.json()


def exported_by(client, project, kind):
    response = client.get(f"/api/projects/{project}/export", params={"exportType": kind})
    assert response.is_success, response.text
    return response.content


def test_label_studio_shows_new_tasks_and_takes_corrections_back(label_studio, document_root, tmp_path):
    objects = {"a b é.jpg": [("cat", CAT), ("dog", DOG)], "sub/c.jpg": [("cat", DOG)]}
    folder = make(document_root / "my photos", list(objects), {"x.json": coco(objects)})
    export(folder, "label-studio", tmp_path / "tasks.json")
    setup = (tmp_path / "tasks.labeling-config.xml").read_text()

    def imported(path):
        project = post(label_studio, "/api/projects", json={"title": path.stem, "label_config": setup})["id"]
        post(label_studio, "/api/storages/localfiles", json={"project": project, "path": str(folder)})
        post(label_studio, f"/api/projects/{project}/import", json=json.loads(path.read_text()))
        return project

    def boxes(project, kind, name):
        (tmp_path / name).write_bytes(exported_by(label_studio, project, kind))
        return {image: rounded(own) for image, own in read(folder, tags=tmp_path / name).objects.items()}

    project = imported(tmp_path / "tasks.json")
    for task in json.loads(exported_by(label_studio, project, "JSON")):
        assert label_studio.get(task["data"]["image"]).content == picture()
    expected = {image: rounded(own) for image, own in read(folder).objects.items()}
    for kind, name in (("JSON", "full.json"), ("JSON_MIN", "min.json"), ("CSV", "x.csv"), ("TSV", "x.tsv")):
        assert boxes(project, kind, name) == expected

    edits = {"sub/c.jpg": [BoxEdit(0, "cat", Box(0, 0, 0.5, 0.5)), BoxEdit(None, "dog", Box(0.5, 0.5, 1, 1))]}
    changes, options = {"sub/c.jpg": ["cat", "dog"]}, {"tags": tmp_path / "full.json"}
    export(folder, "label-studio", tmp_path / "fixed.json", changes, options=options, box_edits=edits)
    expected["sub/c.jpg"] = [("cat", 0, 0, 100, 50), ("dog", 100, 50, 200, 100)]
    assert boxes(imported(tmp_path / "fixed.json"), "JSON", "again.json") == expected


def test_label_studios_renamed_uploads_find_their_images(label_studio, tmp_path):
    setup = """<View><Image name="image" value="$image"/>
        <RectangleLabels name="things" toName="image"><Label value="cat"/></RectangleLabels></View>"""
    project = post(label_studio, "/api/projects", json={"title": "uploads", "label_config": setup})["id"]
    images = ["my cat (1).jpg", "été.jpg"]
    for image in images:
        post(label_studio, f"/api/projects/{project}/import", files={"file": (image, picture())})
    value = {"x": 10, "y": 10, "width": 40, "height": 40, "rectanglelabels": ["cat"]}
    result = {"from_name": "things", "to_name": "image", "type": "rectanglelabels", "value": value}
    result |= {"original_width": 200, "original_height": 100}
    for task in label_studio.get("/api/tasks", params={"project": project}).json()["tasks"]:
        post(label_studio, f"/api/tasks/{task['id']}/annotations", json={"result": [result]})
    for kind in ("JSON", "CSV", "YOLO", "COCO"):
        folder, content = make(tmp_path / kind, images), exported_by(label_studio, project, kind)
        if kind in ("JSON", "CSV"):
            (folder / f"export.{kind.lower()}").write_bytes(content)
        else:
            zipfile.ZipFile(io.BytesIO(content)).extractall(folder)
        assert tags(folder) == {image: {"cat"} for image in images}, kind
