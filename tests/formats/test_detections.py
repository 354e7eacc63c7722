import json

import pytest

from bagwise import InputError, Project
from bagwise.formats.detections import is_detections, read_detections
from bagwise.formats.names import ImageNames
from tests.tiny import draw

RESULT = {"image_id": 7, "category_id": 3, "bbox": [4, 3, 8, 6], "score": 0.8}
FOUND = {"01.png": [("hen", (0.25, 0.25, 0.75, 0.75), 0.8)]}


def reader(tmp_path, files):
    """Writes a detector's results, and reads them against a source of these files."""
    names = draw(folder := tmp_path / "images", 2)
    (folder / "tags.csv").unlink()
    for name, text in files.items():
        (folder / name).write_text(text)
    tagging = Project.open(folder).workspace.tagging

    def read(content):
        if isinstance(content, str):
            (path := tmp_path / "predict").joinpath("labels").mkdir(parents=True, exist_ok=True)
            (path / "labels" / "01.txt").write_text(content)
        else:
            (path := tmp_path / "results.json").write_text(json.dumps(content))
        assert is_detections(path)
        return read_detections(path, ImageNames(folder, names), tagging).by_image

    return read


@pytest.fixture
def coco(tmp_path):
    source = {
        "images": [{"id": 7, "file_name": "01.png", "width": 16, "height": 12}],
        "categories": [{"id": 1, "name": "cow"}, {"id": 3, "name": "hen"}],
        "annotations": [{"id": 1, "image_id": 7, "category_id": 1, "bbox": [0, 0, 4, 4]}],
    }
    return reader(tmp_path, {"coco.json": json.dumps(source)})


@pytest.fixture
def yolo(tmp_path):
    return reader(tmp_path, {"classes.txt": "cow\nhen\n", "01.txt": "0 0.5 0.5 0.2 0.2\n"})


def test_coco_results_take_their_ids_from_the_source(coco):
    assert coco([RESULT]) == FOUND


def test_a_whole_coco_file_has_its_own_ids(coco):
    images, categories = [{"id": 1, "file_name": "01.png"}], [{"id": 1, "name": "hen"}]
    results = [RESULT | {"image_id": 1, "category_id": 1}]
    assert coco({"images": images, "categories": categories, "annotations": results}) == FOUND


@pytest.mark.parametrize("line", ["1 0.5 0.5 0.5 0.5 0.8", "1 0.25 0.25 0.75 0.25 0.5 0.75 0.8"])
def test_yolo_predictions_are_boxes_or_polygons(yolo, line):
    assert yolo(line) == FOUND


@pytest.mark.parametrize("category", [2, "hen"])
def test_coco_results_on_a_yolo_source_go_by_the_images_names(yolo, category):
    assert yolo([RESULT | {"image_id": "01", "category_id": category}]) == FOUND


def test_detections_on_other_images_are_left_out_with_a_warning(coco, caplog):
    assert coco([RESULT, RESULT | {"image_id": 99}]) == FOUND
    assert "not in the folder: 99" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"category_id": 2}, "detection 1: the source has no category_id 2"),
        ({"score": 80}, "detection 1: its score is 80"),
        ({"image_id": 99}, "none of its images is in the folder"),
        ({"bbox": [1, 2]}, "bbox"),
    ],
)
def test_bad_coco_results_are_refused(coco, change, message):
    with pytest.raises(InputError, match=message):
        coco([RESULT | change])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 0.5 0.5 0.5 0.5", "row 1: it does not end in a confidence"),
        ("", "it holds no detections"),
        ([RESULT | {"image_id": "01", "category_id": 1}], "may count from 0 or from 1"),
    ],
)
def test_bad_results_on_a_yolo_source_are_refused(yolo, content, message):
    with pytest.raises(InputError, match=message):
        yolo(content)
