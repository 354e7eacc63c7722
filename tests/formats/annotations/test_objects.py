"""What all writers of boxes have in common."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bagwise.core.tags import Box, BoxEdit
from tests.formats.folders import coco, export, exported, labelme, make, read, rounded, scratch, task, voc

FORMATS = ["coco", "yolo", "voc", "label-studio"]
IMAGE = "images/a.jpg"
ONE, OTHER = [20, 10, 80, 40], [100, 50, 60, 30]
OBJECTS = [("cat", ONE), ("cat", ONE), ("dog", ONE), ("cat", OTHER)]
"""With a doubled box, and two classes in one place."""
MOVED = Box(0, 0, 0.25, 0.5)


def source_in(format, root, objects):
    """A folder whose tags are in this format, and the options to read them."""
    folder = make(root / "set", list(objects), {"x.json": coco(objects)})
    out = root / ("source.json" if format in ("coco", "label-studio") else "source")
    export(folder, format, out)
    return (out, {}) if format == "yolo" else (folder, {"tags": out})


def written(format, folder, root, changes, options, **fields):
    """The export and what reading it back gives."""
    out = root / ("out.json" if format in ("coco", "label-studio") else "out")
    done = exported(folder, format, out, changes, options=options, **fields)
    return done, read(out) if format == "yolo" else read(folder, tags=out)


answers = st.dictionaries(
    st.sampled_from([0, 1, 2, 3]),
    st.tuples(st.sampled_from(["", "cat", "fox"]), st.sampled_from([None, MOVED])),
    max_size=3,
)


@pytest.mark.parametrize("is_copy", [True, False], ids=["copy", "from coco"])
@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=8)
@given(answers, st.booleans())
def test_an_answer_changes_exactly_its_object(format, is_copy, answers, adds):
    with scratch() as root:
        folder, options = source_in(format if is_copy else "coco", root, {IMAGE: OBJECTS})
        expected = rounded(read(folder, **options).objects[IMAGE])
        for at, (word, box) in answers.items():
            expected[at] = (word, *((0, 0, 50, 50) if box else expected[at][1:]))
        expected = [own for own in expected if own[0]] + [("owl", 0, 0, 50, 50)] * adds
        edits = [BoxEdit(at, *answer) for at, answer in answers.items()] + [
            BoxEdit(None, "owl", MOVED)
        ] * adds
        changes = {IMAGE: dict.fromkeys(own[0] for own in expected)}
        done, tagging = written(format, folder, root, changes, options, box_edits={IMAGE: edits})
        assert rounded(tagging.objects[IMAGE]) == expected
        assert (done.changes().boxes, done.to_annotate) == (len(edits), [])


@pytest.mark.parametrize("is_copy", [True, False], ids=["copy", "from coco"])
@pytest.mark.parametrize("format", ["coco", "yolo", "voc"])
def test_no_image_becomes_a_false_background(tmp_path, format, is_copy):
    names = ["rejected", "found", "partly", "empty", "kept"]
    rejected, found, partly, empty, kept = (f"images/{name}.jpg" for name in names)
    objects = {rejected: [("cat", ONE)], found: [], partly: [("cat", ONE)], empty: [], kept: [("dog", ONE)]}
    folder, options = source_in(format if is_copy else "coco", tmp_path, objects)
    changes = {rejected: [], found: ["dog"], partly: ["cat", "dog"]}
    done, tagging = written(format, folder, tmp_path, changes, options)
    assert tagging.tag_sets == {empty: (), kept: ("dog",)}
    assert done.left_out == {rejected, found, partly}
    assert (tmp_path / "out.to-annotate.csv").read_text("utf-8-sig").split() == [
        "image,needs_a_box",
        f"{found},dog",
        f"{partly},dog",
        f"{rejected},",
    ]
    assert done.changes()[:3] == (0, 1, 0)


@pytest.mark.parametrize("format", FORMATS)
def test_rejecting_a_suggestion_does_not_claim_that_an_unknown_image_is_empty(tmp_path, format):
    folder = make(tmp_path / "set", [IMAGE, "images/b.jpg"], {"x.json": coco({IMAGE: [("cat", ONE)]})})
    assert written(format, folder, tmp_path, {"images/b.jpg": []}, {})[1].tag_sets == {IMAGE: ("cat",)}


def test_a_word_about_the_whole_image_costs_it_no_boxes(tmp_path):
    folder = make(tmp_path / "set", [IMAGE], {"x.json": coco({IMAGE: [("cat", ONE), ("night", None)]})})
    done, tagging = written("yolo", folder, tmp_path, {}, {})
    assert (tagging.tag_sets, done.to_annotate) == ({IMAGE: ("cat",)}, [(IMAGE, "night")])


def test_boxes_are_read_as_claimed_and_written_only_where_they_can_be_trained_on(tmp_path):
    claimed = [ONE, [50, 50, 0, 10], [180, 80, 40, 40], [300, 0, 10, 10], [50, 50, -10, 10]]
    folder = make(tmp_path / "set", [IMAGE], {"x.json": coco({IMAGE: [("cat", box) for box in claimed]})})
    assert rounded(read(folder).objects[IMAGE]) == [("cat", x, y, x + w, y + h) for x, y, w, h in claimed]
    done, tagging = written("yolo", folder, tmp_path, {}, {})
    assert rounded(tagging.objects[IMAGE]) == [("cat", 20, 10, 100, 50), ("cat", 180, 80, 200, 100)]
    assert "Boxes that are empty or off their image were left out (3)." in done.notes


def test_a_format_without_boxes_says_so_and_counts_none(tmp_path):
    folder = make(tmp_path / "set", [IMAGE], {"x.json": coco({IMAGE: OBJECTS})})
    done = exported(folder, "csv", tmp_path / "out.csv", box_edits={IMAGE: [BoxEdit(0, "")]})
    assert done.changes().boxes == 0
    assert done.notes[0].startswith("It holds no boxes.")


@pytest.mark.parametrize(
    "files",
    [
        {"a.xml": voc("")},
        {"p.json": [task("a.jpg", "")]},
        {"a.json": labelme({"label": " ", "points": [[1, 2], [3, 4]]})},
    ],
)
def test_a_box_without_a_class_is_named_and_makes_no_background(tmp_path, files):
    tagging = read(make(tmp_path, files=files))
    assert (tagging.tag_sets, tagging.warnings[0][-30:]) == ({}, " that has no class (1): a.jpg.")
