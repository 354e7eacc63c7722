import json

import pytest

from bagwise.core.errors import InputError
from bagwise.core.tags import Box, BoxEdit, Prediction
from tests.formats.folders import export, exported, make, read, rounded, tags, task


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


SHAPE = {"x": 10, "y": 10, "width": 40, "height": 40, "rotation": 0}
REGION = [
    {"id": "q", "type": "rectangle", "from_name": "box", "to_name": "image", "value": SHAPE},
    {
        "id": "q",
        "type": "choices",
        "from_name": "state",
        "to_name": "image",
        "value": SHAPE | {"choices": ["hidden"]},
    },
    {
        "id": "q",
        "type": "labels",
        "from_name": "kind",
        "to_name": "image",
        "value": SHAPE | {"labels": ["cat"]},
    },
]


def corrected_results(tmp_path, words, **fields):
    tasks = [{"data": {"image": "a.jpg"}, "annotations": [{"result": REGION}]}]
    folder = make(tmp_path / "set", files={"p.json": tasks})
    assert rounded(read(folder).objects["a.jpg"]) == [("cat", 20, 10, 100, 50)]
    export(folder, "label-studio", tmp_path / "out.json", {"a.jpg": words}, **fields)
    return [own["result"] for own in json.loads((tmp_path / "out.json").read_text())[0]["annotations"]]


def test_an_attribute_goes_alone(tmp_path):
    assert corrected_results(tmp_path, ["cat"]) == [[REGION[0], REGION[2]]]


def test_a_task_whose_tags_were_all_rejected_is_to_be_done_again(tmp_path):
    assert corrected_results(tmp_path, []) == []


def test_all_results_of_a_region_move_and_a_new_one_uses_the_projects_controls(tmp_path):
    edits = [BoxEdit(at, "cat", Box(0, 0, 0.5, 1)) for at in (0, None)]
    [results] = corrected_results(tmp_path, ["hidden", "cat"], box_edits={"a.jpg": edits})
    moved = {"x": 0, "y": 0, "width": 50, "height": 100}
    assert results[:3] == [own | {"value": own["value"] | moved} for own in REGION]
    assert [own["from_name"] for own in results[3:]] == ["box", "kind"]
    assert results[3]["id"] == results[4]["id"] != "q"


@pytest.mark.parametrize(
    ("value", "box"),
    [
        ({"x": 50, "y": 50, "radiusX": 10, "radiusY": 10}, (80, 40, 120, 60)),
        ({"x": 50, "y": 10, "width": 20, "height": 10, "rotation": 90}, (90, 10, 100, 50)),
    ],
)
def test_ellipses_and_turned_rectangles_have_their_boxes(tmp_path, value, box):
    result = {"original_width": 200, "original_height": 100, "value": value | {"labels": ["cat"]}}
    make(tmp_path, files={"p.json": [{"data": {"image": "a.jpg"}, "annotations": [{"result": [result]}]}]})
    assert rounded(read(tmp_path).objects["a.jpg"]) == [("cat", *box)]


@pytest.mark.parametrize(("truth", "word"), [(False, "cat"), (True, "dog")])
def test_several_annotators_boxes_are_not_poured_together(tmp_path, truth, word):
    made = [
        task("", word)["annotations"][0] | {"completed_by": who}
        for who, word in enumerate(["cat", "cat", "dog"], 1)
    ]
    made[2]["ground_truth"] = truth
    folder = make(tmp_path / "set", files={"p.json": [task("a.jpg") | {"annotations": made}]})
    assert [own.annotator for own in read(folder).objects["a.jpg"]] == ([""] if truth else ["1", "2", "3"])
    export(folder, "yolo", tmp_path / "out")
    assert rounded(read(tmp_path / "out").objects["images/a.jpg"]) == [(word, 20, 10, 100, 50)]


CSV = """annotation_id,annotator,animal,id,image,lead_time,things
1,me@example.org,cat,1,/data/upload/1/0a1b2c3d-my_cat_1.jpg,2.5,
2,me@example.org,"{""choices"":[""cat"",""dog""]}",2,/data/upload/1/9f8e7d6c-b.jpg,3.5,
3,me@example.org,,3,c.jpg,1,"[{""x"":10,""y"":10,""width"":40,""height"":40,""rectanglelabels"":[""hen""]}]"
,,,4,d.jpg,,
"""


def test_the_csv_export_gives_choices_and_boxes(tmp_path):
    tagging = read(make(tmp_path, ["my cat (1).jpg", "b.jpg", "c.jpg", "d.jpg"], {"export.csv": CSV}))
    assert tagging.tag_sets == {"my cat (1).jpg": ("cat",), "b.jpg": ("cat", "dog"), "c.jpg": ("hen",)}
    assert rounded(tagging.objects["c.jpg"]) == [("hen", 20, 10, 100, 50)]


def test_a_csv_whose_choices_could_be_in_several_columns_asks_which(tmp_path):
    make(tmp_path, files={"export.csv": "annotation_id,annotator,animal,image,place\n1,1,cat,a.jpg,Rome"})
    with pytest.raises(InputError, match=r"animal, place .*--tag-column"):
        read(tmp_path)
    assert tags(tmp_path, tag_column="animal") == {"a.jpg": {"cat"}}


def test_new_tasks_lie_below_the_document_root_and_come_with_their_setup(tmp_path):
    done = exported(
        make(tmp_path / "my set", "a.jpg"), "label-studio", tmp_path / "out.json", {"a.jpg": ["R&D"]}
    )
    [new] = json.loads((tmp_path / "out.json").read_text())
    assert new["data"] == {"image": "/data/local-files/?d=my%20set/a.jpg"}
    assert f"LOCAL_FILES_DOCUMENT_ROOT={tmp_path}," in done.notes[0]
    assert '<Choice value="R&amp;D" />' in (tmp_path / "out.labeling-config.xml").read_text()


def test_new_tasks_keep_their_splits(tmp_path):
    folder = make(tmp_path / "set", files={"t.csv": "image,tags,split\na.jpg,cat,train\nb.jpg,dog,val"})
    export(folder, "label-studio", tmp_path / "out.json")
    assert read(folder, tags=tmp_path / "out.json").splits == {"a.jpg": "train", "b.jpg": "val"}
