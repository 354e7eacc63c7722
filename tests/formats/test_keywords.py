import json
import shutil
import struct
import subprocess

import pytest
from PIL import ExifTags, Image

from bagwise.core.tags import Prediction
from tests.formats.folders import bag, export, make, picture, read, tags, xmp

TREE = (
    bag("lr:hierarchicalSubject", "Animals|cat", "Animals|dog", "Animals|hen")
    + bag("digiKam:TagsList", "Animals/cat", "Animals/dog", "Animals/hen")
    + "<acdsee:categories>&lt;Categories>"
    + "&lt;Category Assigned='1'>dog&lt;/Category>&lt;/Categories></acdsee:categories>"
)


needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")


def exiftool(*arguments):
    return subprocess.run(["exiftool", "-q", *arguments], capture_output=True, check=True).stdout


def fields(path):
    return json.loads(exiftool("-j", "-struct", path))[0]


def lightrooms(*paths):
    """As Lightroom writes keywords: the flat list names the parents too."""
    parts = dict.fromkeys(part for path in paths for part in path.split("|"))
    return xmp(*parts, extra=bag("lr:hierarchicalSubject", *paths))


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


@needs_exiftool
def test_exiftool_sees_the_corrections_in_every_field(tmp_path):
    folder = make(tmp_path / "in", files={"a.xmp": xmp("cat", "dog", "hen", extra=TREE)})
    changes = {"a.jpg": ["cat", "fox", "<é>"], "b.jpg": ["owl", "bat"]}
    predictions = {"a.jpg": [Prediction("a.jpg", "cow", 0.9)]}
    export(
        folder, "xmp", tmp_path / "out", changes, replaced={("a.jpg", "hen"): "fox"}, predictions=predictions
    )
    output = subprocess.run(["exiftool", "-j", "a.xmp", "b.xmp"], cwd=tmp_path / "out", capture_output=True)
    first, second = json.loads(output.stdout)
    assert first["Subject"] == ["cat", "fox", "<é>"]
    assert first["HierarchicalSubject"] == ["Animals|cat", "fox", "<é>", "bagwise predictions|cow"]
    assert first["TagsList"] == ["Animals/cat", "fox", "<é>", "bagwise predictions/cow"]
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


@pytest.mark.parametrize(
    ("toolkit", "flat", "extra", "expected"),
    [
        ("digiKam", None, bag("digiKam:TagsList", "Nature/Animals/Cat", r"Bands/AC\DC"), {"Cat", "AC/DC"}),
        ("Image::ExifTool 13", ["cat"], bag("digiKam:TagsList", "dog", "sofa"), {"dog", "sofa"}),
        ("Adobe XMP Core 7", ["cat"], bag("digiKam:TagsList", "dog"), {"cat"}),
        ("Adobe XMP Core 7", ["Rome", "cat"], bag("lr:hierarchicalSubject", "Animals|cat"), {"Rome", "cat"}),
        ("other", ["Animals|cat"], "", {"cat"}),
        ("ACDSee", None, TREE[TREE.index("<acdsee") :], {"dog"}),
    ],
)
def test_the_field_that_the_last_tool_kept_current_is_read(tmp_path, toolkit, flat, extra, expected):
    packet = xmp(*flat, extra=extra) if flat else xmp(extra=extra).replace(bag("dc:subject"), "")
    packet = packet.replace("<x:xmpmeta", f'<x:xmpmeta x:xmptk="{toolkit}"')
    assert tags(make(tmp_path, "a.jpg", {"a.jpg.xmp": packet})) == {"a.jpg": expected}


def test_the_tree_gives_parents_without_loops(tmp_path):
    paths = ["Nature|Animals|cat", "Nature|Animals|cat", "Musicals|cat", "cat|Nature"]
    files = {f"{at}.xmp": lightrooms(path) for at, path in enumerate(paths)}
    vocabulary = read(make(tmp_path, "0.jpg 1.jpg 2.jpg 3.jpg", files)).vocabulary
    assert vocabulary.lineage("Cat") == ["cat", "animals", "nature"]


@needs_exiftool
def test_a_new_word_takes_its_own_branch_and_the_old_ones_parents_go(tmp_path):
    files = {"a.xmp": lightrooms("Animals|cat", "Places|Rome"), "b.xmp": lightrooms("Transport|Road|truck")}
    folder, out = make(tmp_path / "in", files=files), tmp_path / "out"
    changes = {"a.jpg": ["Animals", "Places", "Rome", "truck"], "c.jpg": ["cat"]}
    export(folder, "xmp", out, changes, replaced={("a.jpg", "cat"): "truck"})
    assert fields(out / "a.xmp")["HierarchicalSubject"] == ["Places|Rome", "Transport|Road|truck"]
    assert set(fields(out / "a.xmp")["Subject"]) == {"Places", "Rome", "Transport", "Road", "truck"}
    assert fields(out / "c.xmp")["TagsList"] == ["Animals/cat"]
    assert (out / "b.xmp").read_text() == files["b.xmp"]


@needs_exiftool
def test_iptc_that_was_edited_after_the_xmp_wins(tmp_path):
    folder = make(tmp_path, "a.jpg b.jpg")
    exiftool("-overwrite_original", "-XMP:Subject=cat", "-IPTC:Keywords=hen", "-IPTCDigest=new", folder)
    exiftool("-overwrite_original", "-IPTC:Keywords=dog", folder / "a.jpg")
    assert tags(folder) == {"a.jpg": {"dog"}, "b.jpg": {"cat"}}


@needs_exiftool
def test_a_removed_word_is_in_no_field_of_the_sidecar_nor_after_exiftool_of_the_image(tmp_path):
    rated = xmp().replace(bag("dc:subject"), "")
    folder, out = (
        make(tmp_path / "in", ["a.jpg", "-é b.jpg", "c.jpg"], {"a.jpg.xmp": rated}),
        tmp_path / "out",
    )
    names = (
        "XMP:Subject",
        "HierarchicalSubject",
        "IPTC:Keywords",
        "LastKeywordXMP",
        "XMP:CatalogSets",
        "TagsList",
    )
    words = (f"-{name}={word}" for name in names for word in ("zebra", "sofa"))
    exiftool("-overwrite_original", "-ext", "jpg", "-XPKeywords=zebra;sofa", *words, folder)
    untouched = (folder / "c.jpg").read_bytes()
    export(folder, "xmp", out, {"a.jpg": ["sofa", "cœur $1\n-all="], "-é b.jpg": []})
    merged = fields(folder / "a.jpg") | fields(out / "a.jpg.xmp")  # As Immich reads them.
    assert {name for name, value in merged.items() if "zebra" in str(value)} == {"Keywords", "XPKeywords"}
    exiftool("-@", out / "exiftool.args")
    assert not any("zebra" in str(fields(folder / name)) for name in ("a.jpg", "-é b.jpg"))
    assert tags(folder) == {"a.jpg": {"sofa", "cœur $1 -all="}, "c.jpg": {"zebra", "sofa"}}
    assert (folder / "c.jpg").read_bytes() == untouched


def test_a_raw_files_sidecar_is_its_jpegs_and_all_are_corrected(tmp_path):
    files = {"a.CR2": "raw", "a.CR2.xmp": xmp("cat"), "a.xmp": xmp("cat")}
    folder = make(tmp_path / "in", "a.jpg", files)
    assert tags(folder) == {"a.jpg": {"cat"}}
    export(folder, "xmp", tmp_path / "out", {"a.jpg": ["dog"]})
    assert all("cat" not in (tmp_path / "out" / name).read_text() for name in ("a.xmp", "a.CR2.xmp"))
