import json

import pytest

from bagwise.core.tags import Prediction
from tests.formats.folders import export, make, read, tags, task


def test_uploads_and_local_files_are_found_and_drafts_left_out(tmp_path):
    tasks = [
        task("/data/upload/5/0123abcd-a.jpg", "cat", drafts=task("", "dog")["annotations"]),
        task("/data/local-files/?d=photos%2Fb.jpg", "hen"),
        {"data": {"image": "c.jpg"}, "annotations": [{"was_cancelled": True, "result": []}]},
    ]
    tagging = read(make(tmp_path, files={"project-5.json": tasks}))
    assert tagging.tag_sets == {"a.jpg": ("cat",), "b.jpg": ("hen",)}
    assert tagging.boxes_of("a.jpg", "cat")[0] == pytest.approx((0.1, 0.1, 0.5, 0.5))


def test_the_minimal_export_is_read(tmp_path):
    tasks = [
        {"image": "a.jpg", "annotation_id": 1, "choice": "cat", "created_at": "2024"},
        {
            "image": "b.jpg",
            "annotation_id": 2,
            "label": [{"points": [[1, 1], [9, 9]], "polygonlabels": ["dog"]}],
        },
    ]
    assert tags(make(tmp_path, files={"min.json": tasks})) == {"a.jpg": {"cat"}, "b.jpg": {"dog"}}


def test_a_copy_keeps_other_fields_and_files_predictions_apart(tmp_path):
    folder = make(
        tmp_path / "images", files={"p.json": [task("a.jpg", "cat", "dog", id=7), task("b.jpg", "hen")]}
    )
    predictions = {"a.jpg": [Prediction("a.jpg", "cow", 0.5)]}
    out = tmp_path / "out.json"
    to_annotate = export(
        folder, "label-studio", out, {"a.jpg": ["cat", "owl"]}, excluded={"b.jpg"}, predictions=predictions
    )
    [copy] = json.loads(out.read_text())
    [predicted] = copy.pop("predictions")
    assert (copy, to_annotate) == (task("a.jpg", "cat", id=7), [("a.jpg", "owl")])
    assert (predicted["result"][0]["from_name"], predicted["score"]) == ("things", 0.5)
