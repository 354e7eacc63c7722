from xml.etree import ElementTree

import pytest

from bagwise.core.errors import InputError
from bagwise.core.tags import Box, BoxEdit
from tests.formats.folders import cvat, export, make, read, rounded, tags

BOX = '<box label="cat" xtl="20" ytl="10" xbr="100" ybr="50"/>'


@pytest.mark.parametrize(
    ("shapes", "box"),
    [
        (BOX, (20, 10, 100, 50)),
        ('<box label="cat" xtl="60" ytl="40" xbr="140" ybr="60" rotation="90"/>', (90, 10, 110, 90)),
        ('<ellipse label="cat" cx="50" cy="50" rx="20" ry="10"/>', (30, 40, 70, 60)),
        ('<mask label="cat" rle="0, 200" left="5" top="6" width="20" height="10"/>', (5, 6, 25, 16)),
        (
            '<polygon label="cat" points="1,2;30,2;30,40" group_id="1"/>'
            '<polygon label="cat" points="50,2;90,2;90,60" group_id="1"/>',
            (1, 2, 90, 60),
        ),
        ('<tag label="cat"/>', None),
        ('<skeleton label="cat"><points label="nose" points="1,2"/></skeleton>', None),
    ],
)
def test_each_shape_gives_its_class_and_box(tmp_path, shapes, box):
    tagging = read(make(tmp_path, files={"annotations.xml": cvat({"a.jpg": shapes, "b.jpg": ""})}))
    assert tagging.tag_sets == {"a.jpg": ("cat",), "b.jpg": ()}
    assert rounded(tagging.objects.get("a.jpg", ())) == ([("cat", *box)] if box else [])


def test_a_projects_subsets_and_labels_become_splits_and_classes(tmp_path):
    text = cvat({'1.jpg" subset="Train': BOX, '1.jpg" subset="Validation': BOX}, labels=["zebra", "cat"])
    folder = make(tmp_path / "set", "images/Train/1.jpg images/Validation/1.jpg", {"annotations.xml": text})
    export(folder, "yolo", tmp_path / "out")
    tagging = read(tmp_path / "out")
    assert (tagging.classes, list(tagging.splits.values())) == (("zebra", "cat"), ["train", "validation"])


def test_the_tracks_of_a_video_are_read_until_they_leave_the_picture(tmp_path):
    frames = (BOX.replace('label="cat"', f'frame="{at}" outside="{at}"') for at in (0, 1))
    text = f'<annotations><track id="0" label="cat">{"".join(frames)}</track></annotations>'
    make(tmp_path, "images/frame_000000.png images/frame_000001.png", {"annotations.xml": text})
    assert tags(tmp_path) == {"images/frame_000000.png": {"cat"}}


def test_a_named_file_is_known_by_its_content_and_a_broken_one_is_named(tmp_path):
    path = make(tmp_path, files={"job.xml": cvat({"a.jpg": BOX})}) / "job.xml"
    assert tags(tmp_path, tags=path) == {"a.jpg": {"cat"}}
    path.write_text(path.read_text()[:-5])
    with pytest.raises(InputError, match=r"job\.xml: it is not valid XML"):
        read(tmp_path)


def test_a_copy_changes_only_what_was_answered(tmp_path):
    polygon = '<polygon label="cat" points="0,0;10,0;10,10" z_order="3">'
    polygon += '<attribute name="age">4</attribute></polygon>'
    folder = make(
        tmp_path / "set", files={"x.xml": cvat({"a.jpg": BOX * 3 + polygon, "b.jpg": BOX}, ["cat"])}
    )
    half = Box(0, 0, 0.5, 0.5)
    edits = {
        "a.jpg": [BoxEdit(0, ""), BoxEdit(2, "dog"), BoxEdit(3, "cat", half), BoxEdit(None, "cat", half)]
    }
    changes = {"a.jpg": ["cat", "dog", "owl"]}
    assert export(folder, "cvat", tmp_path / "out.xml", changes, box_edits=edits, excluded={"b.jpg"}) == [
        ("a.jpg", "owl")
    ]
    tagging = read(folder, tags=tmp_path / "out.xml")
    assert {image: rounded(own) for image, own in tagging.objects.items()} == {
        "a.jpg": [("cat", 20, 10, 100, 50), ("dog", 20, 10, 100, 50), *[("cat", 0, 0, 100, 50)] * 2]
    }
    moved = ElementTree.parse(tmp_path / "out.xml").find("image/polygon")
    assert (moved.get("z_order"), moved.findtext("attribute"), tagging.classes) == ("3", "4", ("cat", "dog"))
