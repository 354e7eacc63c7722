import json
import shutil
import struct
import subprocess

import pytest
from PIL import ExifTags, Image

from bagwise.core.tags import Prediction
from tests.formats.folders import bag, export, make, picture, tags, xmp

TREE = (
    bag("lr:hierarchicalSubject", "Animals|cat", "Animals|dog", "Animals|hen")
    + bag("digiKam:TagsList", "Animals/cat", "Animals/dog", "Animals/hen")
    + "<acdsee:categories>&lt;Categories>"
    + "&lt;Category Assigned='1'>dog&lt;/Category>&lt;/Categories></acdsee:categories>"
)


def with_iptc(word):
    record = b"\x1c\x02\x19" + struct.pack(">H", len(word)) + word
    block = b"Photoshop 3.0\x008BIM\x04\x04\x00\x00" + struct.pack(">I", len(record)) + record
    return picture()[:2] + b"\xff\xed" + struct.pack(">H", len(block) + 2) + block + picture()[2:]


def test_sidecars_and_all_embedded_fields_are_one_source(tmp_path):
    files = {"a.jpg.xmp": xmp("cat"), "b.xmp": xmp("dog"), "iptc.jpg": with_iptc("crème".encode("cp1252"))}
    make(tmp_path, "b.jpg b.jpeg none.jpg", files | {"broken.jpg": b"no"})
    blank, exif = Image.new("RGB", (8, 8)), Image.Exif()
    exif[ExifTags.Base.XPKeywords] = "hen;owl\0".encode("utf-16-le")
    blank.save(tmp_path / "windows.jpg", exif=exif)
    blank.save(tmp_path / "a.jpg", xmp=xmp("stale").encode())
    blank.save(tmp_path / "inside.webp", xmp=xmp("fox").encode())
    assert tags(tmp_path) == {
        "a.jpg": {"cat"},
        "b.jpg": {"dog"},
        "b.jpeg": {"dog"},
        "iptc.jpg": {"crème"},
        "windows.jpg": {"hen", "owl"},
        "inside.webp": {"fox"},
    }


def test_darktables_own_notes_are_not_tags_but_survive_an_export(tmp_path):
    paths = bag("lr:hierarchicalSubject", "darktable|format|jpg", "darktable|changed", "format")
    folder = make(
        tmp_path / "in", "a.jpg", {"a.xmp": xmp("darktable", "changed", "format", "jpg", extra=paths)}
    )
    assert tags(folder) == {"a.jpg": {"format"}}
    export(folder, "xmp", tmp_path / "out", {"a.jpg": ["cat"]})
    assert "darktable|format|jpg" in (tmp_path / "out/a.xmp").read_text()
    assert tags(folder, tags=tmp_path / "out") == {"a.jpg": {"cat"}}


@pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
def test_exiftool_sees_the_corrections_in_every_field(tmp_path):
    folder = make(tmp_path / "in", files={"a.xmp": xmp("cat", "dog", "hen", extra=TREE)})
    changes = {"a.jpg": ["cat", "fox", "<é>"], "b.jpg": ["owl", "bat"]}
    predictions = {"a.jpg": [Prediction("a.jpg", "cow", 0.9)]}
    export(
        folder, "xmp", tmp_path / "out", changes, replaced={("a.jpg", "hen"): "fox"}, predictions=predictions
    )
    output = subprocess.run(
        ["exiftool", "-j", "a.xmp", "b.jpg.xmp"], cwd=tmp_path / "out", capture_output=True
    )
    first, second = json.loads(output.stdout)
    assert first["Subject"] == ["cat", "fox", "<é>"]
    assert first["HierarchicalSubject"] == ["Animals|cat", "Animals|fox", "<é>", "bagwise predictions|cow"]
    assert first["TagsList"] == ["Animals/cat", "Animals/fox", "<é>"]
    assert (first["Rating"], second["Subject"]) == (4, ["owl", "bat"])
    assert "dog" not in first["Categories"] and "Warning" not in first


def test_tags_from_a_table_join_the_sidecar_that_is_there(tmp_path):
    folder = make(tmp_path / "in", files={"a.xmp": xmp("cat", "Rome"), "t.csv": "image,tags\na.jpg,cat;dog"})
    export(folder, "xmp", tmp_path / "out", {"a.jpg": ["dog"]}, options={"tags": folder / "t.csv"})
    assert 'xmp:Rating="4"' in (tmp_path / "out/a.xmp").read_text()
    assert tags(folder, tags=tmp_path / "out") == {"a.jpg": {"Rome", "dog"}}


def test_a_sidecar_without_keywords_overrules_those_in_the_image(tmp_path):
    folder = make(tmp_path, [], {"a.jpg": with_iptc(b"cat"), "b.jpg": with_iptc(b"dog")})
    export(folder, "xmp", folder, {"a.jpg": []})
    assert tags(folder) == {"b.jpg": {"dog"}}
