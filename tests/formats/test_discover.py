import pytest

from bagwise.core.errors import InputError
from tests.formats.folders import coco, export, make, read, tags, voc, xmp

TABLE = "image,tags\na.jpg,cat"


def test_a_folder_without_tags_is_fine(tmp_path):
    others = {
        "README.txt": "Hello",
        "prices.csv": "id,category\n1,x",
        "sizes.csv": "file,width\na.jpg,2",
    }
    tagging = read(make(tmp_path / "images", files=others | {"../tags.csv": TABLE}))
    assert (tagging.tag_sets, tagging.source, tagging.warnings) == ({}, None, ())


def test_bagwises_own_files_are_not_sources(tmp_path):
    files = {
        "tags.csv": TABLE,
        "findings.csv": "finding,image,tag,probability,flagged\nwrong,a.jpg,cat,0.5,yes",
        "findings.jsonl": {"finding": "wrong", "image": "a.jpg", "tag": "cat", "probability": 0.5},
        "answers.jsonl": '{"bagwise_answers": 1}\n'
        '{"image": "a.jpg", "word": "cat", "about": "tag", "yes": true}',
        "vocabulary.csv": "code,description\ncat,A cat",
        "splits.csv": "image,split\na.jpg,train",
    }
    make(tmp_path, files=files)
    export(tmp_path, "csv", tmp_path / "predictions.csv", predictions={})
    export(tmp_path, "voc", tmp_path / "voc")
    assert read(tmp_path).source == tmp_path / "tags.csv"


def test_several_sources_are_listed(tmp_path):
    make(
        tmp_path,
        files={
            "tags.csv": TABLE,
            "x.json": coco({"a.jpg": [("dog", None)]}),
            "a.xml": voc("hen"),
            "a.xmp": xmp("owl"),
        },
    )
    with pytest.raises(
        InputError, match=r"(?s)--tags .*x\.json.*tags\.csv.*--tags-format voc.*--tags-format xmp"
    ):
        read(tmp_path)
    assert tags(tmp_path, tags=tmp_path / "x.json") == {"a.jpg": {"dog"}}
    assert tags(tmp_path, tags_format="voc") == {"a.jpg": {"hen"}}
    assert tags(tmp_path, tags_format="none") == {}


def test_a_tag_file_that_cannot_be_used_is_not_passed_over_in_silence(tmp_path):
    assert "tags.csv: it is empty" in read(make(tmp_path, files={"tags.csv": ""})).warnings[0]
    with pytest.raises(InputError, match="XLSX"):
        read(make(tmp_path, files={"labels.xlsx": "damaged"}))


def test_a_named_source_must_exist_and_hold_tags(tmp_path):
    folder = make(tmp_path / "images")
    for path, message in (
        (tmp_path / "gone.csv", "is not there"),
        (make(tmp_path / "x"), "no known tag source"),
    ):
        with pytest.raises(InputError, match=message):
            read(folder, tags=path)


def test_a_map_of_class_names_does_not_hide_class_folders(tmp_path):
    make(tmp_path, "cat/a.jpg dog/b.jpg", {"labels.json": {"0": "cat", "1": "dog"}, "meta.json": [1]})
    assert tags(tmp_path) == {"cat/a.jpg": {"cat"}, "dog/b.jpg": {"dog"}}


def test_a_mask_is_not_mistaken_for_its_image(tmp_path):
    make(tmp_path, "JPEGImages/a.jpg SegmentationClass/a.png", {"Annotations/a.xml": voc("cat")})
    assert tags(tmp_path) == {"JPEGImages/a.jpg": {"cat"}}


def test_a_folder_per_class_within_splits(tmp_path):
    tagging = read(make(tmp_path, "train/cat/1.jpg train/hot_dog/1.jpg val/cat/1.jpg"))
    assert list(tagging.tag_sets.values()) == [("cat",), ("hot_dog",), ("cat",)]
    assert list(tagging.splits.values()) == ["train", "train", "val"]


@pytest.mark.parametrize(
    "images",
    [
        "train/1.jpg test/1.jpg",
        "2019-05/1.jpg 2020 Rome/1.jpg",
        "images/1.jpg masks/1.png",
        "cat/1.jpg cat/2.jpg",
        "day1/a.jpg day2/a.jpg",
    ],
)
def test_other_folders_are_not_classes(tmp_path, images):
    assert read(make(tmp_path, images)).source is None


@pytest.mark.parametrize("text", ["big cat, dog", "big cat\ndog\n", "big cat;dog"])
def test_a_text_file_of_words_per_image(tmp_path, text):
    make(tmp_path, files={"a.txt": text, "b.jpg.txt": "dog", "c.txt": "", "README.txt": "Hello"})
    assert tags(tmp_path) == {"a.jpg": {"big cat", "dog"}, "b.jpg": {"dog"}}
