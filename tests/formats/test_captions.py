"""Captions and lists of tags, in tables and in a text file per image."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.formats.folders import export, make, read, scratch, tags

DOG, CAT, HEN = "A brown dog runs on a beach; it is wet.", "The cat, asleep in a box", "A hen in the yard"
RED = DOG.replace("brown", "red")


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


SOURCES = {
    "column": {"t.csv": f'file,caption,by\na,{DOG},x\nb,"{CAT}",y\nb,{HEN},z\n'},
    "numbered": {"t.tsv": f"file\tcaption_1\tcaption_2\na\t{DOG}\t\nb\t{CAT}\t{HEN}\n"},
    "unnamed": {"t.tsv": f"a.jpg\t{DOG}\nb.jpg\t{CAT}\nb.jpg\t{HEN}\n"},
    "lists": {"t.jsonl": lines({"file": "a", "text": [DOG]}, {"file": "b", "text": [CAT, HEN]})},
    "beside tags": {"t.csv": f'file,tags,alt text\na,dog,{DOG}\nb,cat,"{CAT}"\nb,hen,{HEN}\n'},
    "txt": {"a.txt": f" {DOG}\r\n", "b.txt": f"{CAT}\r\n\r\n{HEN}"},
    "both files": {
        "a.caption": DOG,
        "b.caption": f"{CAT}\n{HEN}\n",
        "a.txt": "dog, sea",
        "b.txt": "cat, box",
    },
}


@pytest.mark.parametrize("files", SOURCES.values(), ids=SOURCES)
def test_captions_are_no_tags_and_a_copy_changes_only_their_text(tmp_path, files):
    tagging = read(folder := make(tmp_path / "in", files=files))
    assert tagging.captions == {"a.jpg": (DOG,), "b.jpg": (CAT, HEN)}
    assert all(" " not in word for words in tagging.tag_sets.values() for word in words)
    (out := tmp_path / "out").mkdir()
    export(folder, tagging.format, out, recaptioned={("a.jpg", DOG): RED})
    assert {name: (out / name).read_bytes().decode() for name in files} == {
        name: text.replace(DOG, RED) for name, text in files.items()
    }


@pytest.mark.parametrize("source", ["column", "beside tags", "both files"])
@pytest.mark.parametrize("out", ["t.csv", "t.xlsx", "t.jsonl", "t.text"])
def test_captions_carry_over_to_other_formats(tmp_path, source, out):
    folder = make(tmp_path / "in", files=SOURCES[source])
    export(folder, out[2:], tmp_path / out, recaptioned={("a.jpg", DOG): RED, ("b.jpg", HEN): ""})
    assert read(folder, tags=tmp_path / out).captions == {"a.jpg": (RED,), "b.jpg": (CAT,)}
    assert tags(folder, tags=tmp_path / out) == tags(folder)


LISTED = ["1girl, solo, looking at the viewer, long hair", "solo, long hair, looking at the viewer, hat"]


@pytest.mark.parametrize(
    "files",
    [
        {"a.caption": LISTED[0], "b.caption": LISTED[1]},
        {"m.jsonl": lines({"file": "a", "text": LISTED[0]}, {"file": "b", "text": LISTED[1]})},
    ],
)
def test_a_trainers_lists_of_tags_are_no_captions(tmp_path, files):
    tagging = read(make(tmp_path, files=files))
    assert not tagging.captions and tagging.tag_sets["a.jpg"] == tuple(LISTED[0].split(", "))


def test_titles_are_captions_where_the_column_says_so(tmp_path):
    text = "file,caption\na,Red cotton shirt men\nb,Blue denim jacket"
    assert read(make(tmp_path, files={"t.csv": text})).captions["b.jpg"] == ("Blue denim jacket",)


def test_text_files_keep_their_order_names_and_spacing(tmp_path):
    files = {"a.jpg.caption": "sks, cat, sofa\r\n", "b.jpg.caption": "sks, dog"}
    folder, out = make(tmp_path / "in", files=files), tmp_path / "out"
    changes = {"a.jpg": ["bed", "dog", "sks", "sofa"], "c.jpg": ["sks", "hen"]}
    export(folder, "text", out, changes, replaced={("a.jpg", "cat"): "dog"})
    written = {path.name: path.read_bytes() for path in out.glob("*.caption")}
    assert list(map(written.get, [*files, "c.jpg.caption"])) == [
        b"sks, dog, sofa, bed\r\n",
        b"sks, dog",
        b"sks, hen\n",
    ]


@pytest.mark.parametrize("joint", [", ", ";", "\n"])
@given(
    st.dictionaries(
        st.sampled_from(["a.jpg", "c.jpg"]), st.lists(st.sampled_from(["cat", "dog", "é"]), unique=True)
    )
)
def test_text_files_read_back_as_corrected(joint, changes):
    with scratch() as root:
        folder = make(root / "in", files={"a.txt": f"cat{joint}dog\n", "b.txt": f"dog{joint}hen"})
        export(folder, "text", root / "out", changes)
        expected = tags(folder) | {image: set(words) for image, words in changes.items()}
        assert tags(folder, tags=root / "out") == {image: own for image, own in expected.items() if own}


@pytest.mark.parametrize("indent", [None, 1, 4])
def test_a_copy_of_coco_captions_keeps_its_layout(tmp_path, indent):
    images = [{"id": at, "file_name": name} for at, name in enumerate(["a.jpg", "b.jpg"])]
    annotations = [{"id": at, "image_id": at, "caption": text} for at, text in enumerate([DOG, CAT])]
    text = json.dumps({"images": images, "annotations": annotations}, indent=indent)
    folder = make(tmp_path / "in", files={"coco.json": text})
    export(folder, "coco", tmp_path / "out.json", recaptioned={("a.jpg", DOG): RED})
    assert (tmp_path / "out.json").read_text() == text.replace(DOG, RED)
