"""Answers about one box, caption or amount, from a finding to the exported file."""

import csv
import json

import pytest

from bagwise import Finding, InputError, Project
from bagwise.core.answers import ConflictError
from bagwise.core.tags import Amount, Box
from bagwise.formats.findings import write_findings
from bagwise.project.answer import Answering
from tests.tiny import draw

LEFT, RIGHT, LOW = Box(0, 0, 0.25, 0.5), Box(0.5, 0, 0.75, 0.5), Box(0.25, 0.5, 0.5, 1)
CAPTION = "A green dog runs on green grass"


def opened(tmp_path, name, text):
    draw(folder := tmp_path / "images", 2)
    (folder / "tags.csv").unlink()
    (folder / name).write_text(text)
    return Project.open(folder)


def coco(objects, image="00.png"):
    words = sorted({word for word, _ in objects})
    annotations = [
        {
            "id": 10 + at,
            "image_id": 1,
            "category_id": words.index(word),
            "bbox": [16 * box.left, 12 * box.top, 16 * (box.right - box.left), 12 * (box.bottom - box.top)],
        }
        for at, (word, box) in enumerate(objects)
    ]
    images = [{"id": 1, "file_name": image, "width": 16, "height": 12}]
    categories = [{"id": at, "name": word} for at, word in enumerate(words)]
    return json.dumps({"images": images, "annotations": annotations, "categories": categories})


@pytest.fixture
def boxed(tmp_path):
    return opened(tmp_path, "boxes.json", coco([("cow", LEFT), ("cow", RIGHT), ("hen", LOW)]))


def doubt(kind, word, box=None, **more):
    return Finding(kind, "00.png", word, 0.9, "yes", box=box, **more)


def objects(project, image="00.png"):
    return [own[:2] for own in project.workspace.corrections().objects[image]]


def resave(project, text):
    (project.workspace.folder / "boxes.json").write_text(text)
    project.workspace.refresh()


def test_each_answer_changes_exactly_its_box_in_the_export(boxed, tmp_path):
    moved, new = Box(0.5, 0, 1, 0.5), Box(0.75, 0.5, 1, 1)
    findings = [
        (doubt("wrong box", "cow", LEFT), {"replacement": "horse"}),
        (doubt("loose box", "cow", RIGHT), {"box": moved}),
        (doubt("wrong box", "hen", LOW), {}),
        (doubt("missing box", "owl", new), {}),
    ]
    for finding, better in findings:
        assert not boxed.workspace.corrections().settles(finding)
        assert boxed.answer(finding, True, **better) and not boxed.answer(finding, True, **better)
        assert boxed.workspace.corrections().settles(finding)
    expected = [("horse", LEFT), ("cow", moved), ("owl", new)]
    assert objects(boxed) == expected
    assert set(boxed.workspace.corrections().tags("00.png")) == {"cow", "horse", "owl"}

    boxed.export(tmp_path / "out.json", format="coco")
    assert [own["id"] for own in json.loads((tmp_path / "out.json").read_text())["annotations"]][:2] == [
        10,
        11,
    ]
    resave(boxed, (tmp_path / "out.json").read_text())  # The source takes the answers in; none applies twice.
    assert objects(boxed) == expected and not boxed.workspace.corrections().box_edits


def test_a_class_and_corners_are_answered_and_undone_apart(boxed):
    action = boxed.answer(doubt("wrong box", "cow", LEFT), True, replacement="horse")
    assert not boxed.workspace.corrections().settles(doubt("loose box", "horse", LEFT))
    boxed.answer(doubt("loose box", "horse", LEFT), True, box=LOW)
    boxed.undo(action)
    assert objects(boxed)[0] == ("cow", LOW)


def test_an_answer_follows_the_picture_and_lapses_when_its_box_is_edited(boxed):
    boxed.answer(doubt("wrong box", "cow", LEFT), True)
    (boxed.workspace.folder / "00.png").rename(boxed.workspace.folder / "new.png")
    resave(boxed, coco([("cow", RIGHT), ("cow", LEFT)], "new.png"))
    assert objects(boxed, "new.png") == [("cow", RIGHT)]
    resave(boxed, coco([("cow", edited := Box(0, 0, 0.25, 0.75))], "new.png"))
    assert objects(boxed, "new.png") == [("cow", edited)]
    with pytest.raises(ConflictError, match="no box of 'cow' at that place"):
        boxed.answer(doubt("wrong box", "cow", LEFT)._replace(image="new.png"), True)


def test_one_of_a_doubled_box_stays_however_often_it_is_answered(boxed):
    empty = Box(0.5, 0.5, 0.5, 1)
    resave(boxed, coco([("cow", LEFT)] * 3 + [("hen", empty)] * 2))
    for finding in [doubt("invalid box", "cow", LEFT), doubt("invalid box", "hen", empty)] * 2:
        boxed.answer(finding, True)
    assert objects(boxed) == [("cow", LEFT)]


def test_a_refused_proposal_settles_its_neighbours_and_adds_nothing(boxed):
    boxed.answer(doubt("missing box", "owl", Box(0.5, 0.5, 1, 1)), False)
    now = boxed.workspace.corrections()
    assert now.settles(doubt("missing box", "owl", Box(0.52, 0.5, 1, 0.98))) and not now.box_edits
    assert not now.settles(doubt("missing box", "owl", LEFT))


def test_a_box_is_added_where_one_was_removed_but_not_twice_once_the_source_has_it(boxed):
    near, refined = Box(0, 0, 0.25, 0.45), Box(0, 0, 0.25, 0.375)
    boxed.answer(doubt("wrong box", "cow", LEFT), True)
    boxed.answer(doubt("missing box", "cow", near), True)
    assert objects(boxed)[-1] == ("cow", near)
    resave(boxed, coco([("cow", refined)]))
    assert objects(boxed) == [("cow", refined)]
    boxed.answer(doubt("wrong box", "cow", refined), True)
    assert objects(boxed) == []


def test_answers_about_tags_reach_their_boxes(boxed):
    boxed.answer(doubt("wrong", "cow"), True, replacement="horse")
    boxed.tag("00.png", "hen", False)
    assert objects(boxed) == [("horse", LEFT), ("horse", RIGHT)]
    boxed.answer(doubt("missing box", "hen", RIGHT), True)
    assert objects(boxed)[2:] == [("hen", RIGHT)]
    boxed.tag("00.png", "hen", False)
    assert boxed.workspace.corrections().tags("00.png") == ("horse",)


def test_a_box_comes_back_from_a_findings_file(tmp_path):
    project = opened(tmp_path, "boxes.json", coco([("cow", Box(1 / 7, 1 / 3, 2 / 3, 0.9)), ("cow", LEFT)]))
    rows = [doubt("wrong box", *objects(project)[0], suggestion="hen"), doubt("loose box", "cow", LEFT)]
    write_findings(path := tmp_path / "f.csv", rows, boxes=True)
    lines = zip(path.read_text().splitlines(), ("verdict", "replace", "yes"), strict=True)
    path.write_text("\n".join(map(",".join, lines)))
    assert project.answer_from(path) == 2
    assert [word for word, _ in objects(project)] == ["hen", "cow"]
    assert "known to be wrong" in str(project.export(tmp_path / "out.json", format="coco"))


@pytest.fixture
def captioned(tmp_path):
    return opened(
        tmp_path, "captions.csv", f"image,caption\n00.png,{CAPTION}\n01.png,A cat sleeps on a sofa\n"
    )


def captions(project):
    return project.workspace.corrections().captions["00.png"]


def test_phrases_of_one_caption_are_replaced_and_undone_one_by_one(captioned, tmp_path):
    first = captioned.answer(
        doubt("wrong phrase", CAPTION, phrase="green dog"), True, replacement="black dog"
    )
    captioned.answer(doubt("wrong phrase", CAPTION, phrase="runs"), True, replacement="sits")
    assert captions(captioned) == ("A black dog sits on green grass",)
    assert not captioned.workspace.corrections().settles(doubt("wrong phrase", CAPTION, phrase="grass"))
    captioned.undo(first)
    captioned.export(tmp_path / "out.csv", format="table")
    assert "00.png,A green dog sits on green grass" in (tmp_path / "out.csv").read_text()


def test_a_caption_is_rewritten_kept_or_removed_until_the_source_has_another(captioned):
    captioned.answer(doubt("wrong", CAPTION), True, replacement="A hen")
    captioned.answer(doubt("wrong", "A hen"), False)
    assert captions(captioned) == ("A hen",)
    captioned.answer(doubt("wrong", "A hen"), True)
    assert captions(captioned) == ()
    (captioned.workspace.folder / "captions.csv").write_text("image,caption\n00.png,An owl sits in a tree\n")
    captioned.workspace.refresh()
    assert captions(captioned) == ("An owl sits in a tree",)
    with pytest.raises(ConflictError):
        captioned.answer(doubt("wrong", CAPTION), False)


def test_an_amount_is_corrected_for_every_view_until_the_manifest_has_another(tmp_path):
    def manifest(quantity):
        rows = (f"C1,{scan},8712.00,bicycles,{quantity}" for scan in ("00.png", "01.png"))
        return "\n".join(["container,image,hs_code,description,quantity", *rows])

    project, finding = opened(tmp_path, "manifest.csv", manifest(4)), doubt("amount", "8712.00")
    with pytest.raises(InputError, match="A quantity is a number"):
        project.answer(finding, True, replacement="many")
    project.answer(finding, True, replacement="12")
    assert project.workspace.corrections().amounts["01.png", "8712.00"].quantity == 12
    assert project.workspace.corrections().settles(finding._replace(image="01.png"))
    project.export(tmp_path / "out.csv", format="table")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        assert {row["quantity"] for row in csv.DictReader(file)} == {"12"}
    answering = Answering(project.workspace)
    assert not answering.store(answering.amount("00.png", "8712.00", True))

    (project.workspace.folder / "manifest.csv").write_text(manifest(5))
    project.workspace.refresh()
    assert project.workspace.corrections().amounts["00.png", "8712.00"] == Amount(5)
    assert not project.workspace.corrections().settles(finding)
