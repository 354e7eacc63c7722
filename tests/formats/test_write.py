import errno
import os

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bagwise.core.errors import InputError
from bagwise.core.tags import Prediction
from bagwise.core.words import word_key
from bagwise.formats.atomic import write_atomically
from tests.formats.folders import coco, export, make, read, rounded, scratch, tags, voc

OUT = {
    "csv": "t.csv",
    "xlsx": "t.xlsx",
    "jsonl": "t.jsonl",
    "coco": "t.json",
    "label-studio": "t.json",
    "voc": "t",
    "xmp": "t",
}
IMAGES = ["a.jpg", "=sub/é b.jpg", "-1,5.png"]
words = st.text("ab é猫;,|/\\'\"=+-@(<&[]1#:", min_size=1, max_size=7).map(str.strip).filter(bool)
tag_sets = st.dictionaries(
    st.sampled_from(IMAGES), st.lists(words.map(word_key), min_size=1, max_size=4), min_size=1
)
boxes = st.tuples(st.integers(0, 99), st.integers(0, 49), st.integers(2, 99), st.integers(2, 49))
objects = st.lists(st.tuples(words.map(word_key), boxes), min_size=1, max_size=3)


@pytest.mark.parametrize("format", OUT)
@settings(max_examples=20)
@given(tag_sets)
def test_any_tags_read_back_unchanged(format, tag_sets):
    with scratch() as root:
        folder = make(root / "images", IMAGES)
        export(
            folder, format, root / OUT[format], {image: dict.fromkeys(own) for image, own in tag_sets.items()}
        )
        assert tags(folder, tags=root / OUT[format]) == {image: set(own) for image, own in tag_sets.items()}


@pytest.mark.parametrize("format", ["coco", "label-studio", "voc", "yolo"])
@settings(max_examples=15)
@given(st.dictionaries(st.sampled_from(IMAGES), objects, min_size=1))
def test_boxes_survive_a_change_of_format(format, objects):
    with scratch() as root:
        folder = make(root / "images", IMAGES, {"x.json": coco(objects)})
        first = root / OUT.get(format, "t")
        export(folder, "voc", root / "between")
        export(folder, format, first, options={"tags": root / "between"})
        found = (read(first) if format == "yolo" else read(folder, tags=first)).objects
        assert {image.removeprefix("images/"): rounded(own) for image, own in found.items()} == {
            image: rounded(own) for image, own in read(folder).objects.items()
        }


def test_csv_has_every_image_and_marks_predictions(tmp_path):
    folder = make(tmp_path / "images", files={"t.csv": "image,tags\nb.jpg,dog;cat"})
    export(folder, "csv", tmp_path / "a.csv", excluded={"c.jpg"})
    assert (tmp_path / "a.csv").read_text() == "image,tags\na.jpg,\nb.jpg,cat;dog\n"
    export(folder, "csv", tmp_path / "b.csv", predictions={"a.jpg": [Prediction("a.jpg", "cow", 0.9)]})
    assert (
        (tmp_path / "b.csv")
        .read_text()
        .startswith("image,tags,predicted,predicted_probabilities\na.jpg,,cow,0.900\n")
    )
    assert tags(folder, tags=tmp_path / "b.csv") == tags(folder)


def test_a_formula_stays_text_in_a_workbook(tmp_path):
    export(make(tmp_path), "xlsx", tmp_path / "t.xlsx", {"a.jpg": ["=1+1"]})
    cell = openpyxl.load_workbook(tmp_path / "t.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


@pytest.mark.parametrize("format", ["xlsx", "voc", "xmp"])
def test_a_control_character_is_refused_and_leaves_nothing(tmp_path, format):
    with pytest.raises(InputError, match="control character"):
        export(make(tmp_path / "images"), format, tmp_path / OUT[format], {"a.jpg": ["a\x01"]})
    assert [path.name for path in tmp_path.iterdir()] == ["images"]


@pytest.mark.parametrize(
    ("format", "out"), [("csv", "a.xml"), ("csv", "b.jpg"), ("csv", "link.csv"), ("voc", ".")]
)
def test_no_source_or_image_is_written_over(tmp_path, format, out):
    make(tmp_path, files={"a.xml": voc("cat", "dog")})
    os.link(tmp_path / "a.xml", tmp_path / "link.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(InputError, match="never changes"):
        export(tmp_path, format, tmp_path / out, {"a.jpg": ["dog"]})
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_second_export_replaces_only_its_own_files(tmp_path):
    folder, out = (
        make(tmp_path / "images", files={"a.xml": voc("cat"), "b.xml": voc("dog")}),
        tmp_path / "out",
    )
    export(folder, "voc", out)
    make(out, [], {"notes.txt": "mine"})
    export(folder, "voc", out, excluded={"b.jpg"})
    assert {path.name for path in out.glob("[!.]*")} == {"a.xml", "notes.txt"}
    make(out, [], {"b.xml": "mine"})
    with pytest.raises(InputError, match="not from an earlier export"):
        export(folder, "voc", out)


def test_formats_share_a_folder_and_hide_only_their_own_files(tmp_path):
    make(tmp_path, files={"work/tags.csv": "image,tags\na.jpg,cat"})
    for format in ("voc", "xmp"):
        export(tmp_path, format, tmp_path / "work")
    assert (tmp_path / "work/Annotations/a.xml").exists()
    assert read(tmp_path).source == tmp_path / "work/tags.csv"


def test_a_full_disk_leaves_the_old_file(tmp_path):
    path = make(tmp_path, [], {"t.csv": "old"}) / "t.csv"
    with pytest.raises(InputError, match="Free some space"), write_atomically(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    assert [own.read_text() for own in tmp_path.iterdir()] == ["old"]
