import pytest
import yaml

from bagwise.core.errors import InputError
from bagwise.core.tags import Box, BoxEdit, Prediction
from tests.formats.folders import coco, export, exported, make, read, tags

IMAGES = "train/images/a.jpg train/images/b.jpg valid/images/a.jpg"
POLYGON = "0.10 0.1 0.5 0.1 0.3 0.5"
FILES = {
    "data.yaml": "train: ../train/images\nval: ../valid/images\n"
    "names: [unused, no, 010]\nmine: {x: 1}\ndownload: x",
    "train/labels/a.txt": f"1 0.3 0.3 0.4 0.4\n2 {POLYGON}\n",
    "train/labels/b.txt": "",
    "valid/labels/a.txt": "2 0.5 0.5 1 1\n",
}


@pytest.fixture
def folder(tmp_path):
    return make(tmp_path / "set", IMAGES, FILES)


def test_labels_give_names_boxes_splits_and_empty_images(folder):
    tagging = read(folder)
    assert list(tagging.tag_sets.values()) == [("no", "010"), (), ("010",)]
    assert tagging.boxes_of("train/images/a.jpg", "010") == [Box(0.1, 0.1, 0.5, 0.5)]
    assert list(tagging.splits.values()) == ["train", "train", "valid"]
    assert tags(folder / "valid/images", tags=folder / "data.yaml") == {"a.jpg": {"010"}}


def test_class_names_beside_a_named_labels_folder_are_used(tmp_path):
    make(tmp_path, "images/a.jpg", {"labels/a.txt": "1 0.5 0.5 0.1 0.1", "classes.txt": "cat\ndog\n"})
    assert tags(tmp_path / "images", tags=tmp_path / "labels") == {"a.jpg": {"dog"}}


@pytest.mark.parametrize(
    ("line", "message"), [("7 0.5 0.5 1 1", "class 7 has no name"), ("1 0.5", "not a class")]
)
def test_a_bad_line_is_named(folder, line, message):
    (folder / "train/labels/b.txt").write_text(f"\n{line}")
    with pytest.raises(InputError, match=f"b.txt, row 2: .*{message}"):
        read(folder)


def test_an_export_keeps_ids_splits_polygons_and_empty_files(folder, tmp_path):
    out, image = tmp_path / "out", "train/images/a.jpg"
    predictions = {image: [Prediction(image, "no", 0.5, (Box(0, 0, 1, 0.5),))]}
    export(folder, "yolo", out, {image: ["fox"]}, replaced={(image, "010"): "fox"}, predictions=predictions)
    assert (out / "train/labels/a.txt").read_text() == f"3 {POLYGON}\n"
    assert (out / "train/labels/b.txt").read_text() == ""
    assert (out / "train/predictions/a.txt").read_text() == "1 0.500000 0.250000 1.000000 0.500000 0.5000\n"
    assert yaml.safe_load((out / "data.yaml").read_text()) == {
        "train": "train/images",
        "val": "valid/images",
        "nc": 4,
        "names": {0: "unused", 1: "no", 2: "010", 3: "fox"},
        "mine": {"x": 1},
    }
    assert tags(out) == {image: {"fox"}, "train/images/b.jpg": set(), "valid/images/a.jpg": {"010"}}


def test_splits_that_share_a_folder_become_lists(tmp_path):
    files = {
        f"{split}.json": coco({name: [("cat", [1, 1, 9, 9])]})
        for split, name in (("train", "a.jpg"), ("val", "b.jpg"))
    }
    export(make(tmp_path / "set", files=files), "yolo", tmp_path / "out")
    assert yaml.safe_load((tmp_path / "out/data.yaml").read_text())["val"] == "val.txt"
    assert read(tmp_path / "out").splits == {"images/a.jpg": "train", "images/b.jpg": "val"}


def test_copies_of_the_images_may_not_join_the_collection(folder):
    with pytest.raises(InputError, match="outside"):
        export(folder, "yolo", folder / "out")


def members(out):
    """The images of each split, found as trainers find them."""
    config = yaml.safe_load((out / "data.yaml").read_text())
    places = {split: out / config[split] for split in ("train", "val", "test") if split in config}
    return {
        split: sorted(
            own[-5]
            for own in (place.read_text().split() if place.is_file() else map(str, place.rglob("*.jpg")))
        )
        for split, place in places.items()
    }


@pytest.mark.parametrize(
    "config",
    [
        "path: /content/ds\ntrain: /content/ds/set1/images\nval: /content/ds/holdout/images",
        "path: ../datasets/mine\ntrain: set1/images\nval: holdout/images\ntest:",
        "train: C:\\data\\set1\\images\nvalidation: C:\\data\\holdout\\images\ntest: ../test/images",
        "train: [set1]\nval: ./holdout/images/",
        "train: lists/first.txt\nval: /home/me/lists/second.txt",
        "train: .\nval: holdout",
    ],
)
def test_the_splits_are_whatever_data_yaml_names(tmp_path, config):
    files = {"set1/labels/a.txt": "0 .5 .5 .2 .2", "holdout/labels/c.txt": "0 .5 .5 .2 .2"}
    files |= {
        "lists/first.txt": "/old/set1/images/a.jpg\n../set1/images/b.jpg",
        "lists/second.txt": "holdout/images/c.jpg",
    }
    images = "set1/images/a.jpg set1/images/b.jpg holdout/images/c.jpg"
    images += "" if "train: .\n" in config else " unlabeled/images/d.jpg runs/train/e.jpg"
    folder = make(tmp_path / "set", images, files | {"data.yaml": f"{config}\nnames: [cat]"})
    export(folder, "yolo", tmp_path / "out")
    assert members(tmp_path / "out") == {"train": ["a", "b"], "val": ["c"]}
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == 3


@pytest.mark.parametrize(("config", "sizes"), [("", (11, 1)), ("train: images\nval: images\n", (12, 12))])
def test_val_is_set_aside_unless_the_source_names_its_own(tmp_path, config, sizes):
    names = "abcdefghijkl"
    files = {f"labels/{name}.txt": "0 .5 .5 .2 .2" for name in names} | {"data.yaml": f"{config}names: [cat]"}
    done = exported(
        make(tmp_path / "set", [f"images/{name}.jpg" for name in names], files), "yolo", tmp_path / "out"
    )
    train, val = members(tmp_path / "out").values()
    assert (len(train), len(val), {*train, *val}) == (*sizes, set(names))
    assert "no val split" in done.notes[0]


@pytest.mark.parametrize(
    ("line", "config", "moved", "added"),
    [
        (f"0 {POLYGON}", "", [0, 0, 0, 1, 0, 0.5, 1], [0, 0, 0, 1, 0, 1, 1, 0, 1]),
        (
            "0 .3 .3 .4 .4 .2 .2 2",
            "kpt_shape: [1, 3]",
            [0, 0.5, 0.5, 1, 1, 0.2, 0.2, 2],
            [0, 0.5, 0.5, 1, 1, 0, 0, 0],
        ),
    ],
)
def test_moved_and_added_boxes_have_the_form_of_the_other_lines(tmp_path, line, config, moved, added):
    folder = make(tmp_path / "set", "a.jpg", {"a.txt": line, "data.yaml": f"names: [cat]\n{config}"})
    edits = [BoxEdit(at, "cat", Box(0, 0, 1, 1)) for at in (0, None)]
    export(folder, "yolo", tmp_path / "out", box_edits={"a.jpg": edits})
    lines = (tmp_path / "out/labels/a.txt").read_text().splitlines()
    assert [list(map(float, own.split())) for own in lines] == [moved, added]
