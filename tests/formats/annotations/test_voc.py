import pytest

from bagwise.core.tags import Box, Prediction
from tests.formats.folders import export, make, read, tags, voc

FILES = {
    "Annotations/a.xml": voc("person", "cat", extra="<part><name>head</name></part>"),
    "Annotations/b.xml": voc(),
    "Annotations/7.xml": voc("dog").replace("<size>", "<filename>c.jpg</filename><size>"),
    "ImageSets/Main/train.txt": "a\nc\n",
    "ImageSets/Main/val.txt": "b\n",
}
IMAGES = "JPEGImages/a.jpg JPEGImages/b.jpg JPEGImages/c.jpg"


def test_objects_but_not_their_parts_are_tags(tmp_path):
    tagging = read(make(tmp_path, IMAGES, FILES))
    assert dict(tagging.tag_sets) == dict(zip(IMAGES.split(), [("person", "cat"), (), ("dog",)], strict=True))
    assert tagging.boxes_of("JPEGImages/c.jpg", "dog") == [Box(0.1, 0.1, 0.5, 0.5)]
    assert list(tagging.splits.values()) == ["train", "val", "train"]


def test_a_copy_keeps_other_elements_and_marks_predictions(tmp_path):
    folder, out, image = make(tmp_path / "set", IMAGES, FILES), tmp_path / "out", "JPEGImages/a.jpg"
    export(folder, "voc", out, {image: ["person"]}, predictions={image: [Prediction(image, "cow", 0.5)]})
    text = (out / "Annotations/a.xml").read_text()
    assert "<name>head</name>" in text and "<predicted>1</predicted>" in text
    assert tags(folder, tags=out) == tags(folder) | {image: {"person"}}
    assert read(folder, tags=out).splits == read(folder).splits


TRAINVAL = {
    "Annotations/a.xml": voc("cat"),
    "Annotations/b.xml": voc("cat", extra="<difficult>1</difficult>"),
    "Annotations/c.xml": voc("cat"),
    "ImageSets/Main/trainval.txt": "a\n",
    "ImageSets/Main/test.txt": "b\n",
    "ImageSets/Main/cat_trainval.txt": "a  1\n",
    "ImageSets/Segmentation/train.txt": "b\nc\n",
}


def test_yolo_trains_on_neither_the_test_set_nor_unlisted_images_nor_difficult_boxes(tmp_path):
    export(make(tmp_path / "set", IMAGES, TRAINVAL), "yolo", tmp_path / "out")
    files = {
        path.relative_to(tmp_path / "out").as_posix(): path.read_text()
        for path in (tmp_path / "out").rglob("*.txt")
    }
    assert files == {
        "train.txt": "./images/JPEGImages/a.jpg\n",
        "test.txt": "./images/JPEGImages/b.jpg\n",
        "labels/JPEGImages/a.txt": "0 0.300000 0.300000 0.400000 0.400000\n",
        "labels/JPEGImages/b.txt": "",
    }


def test_a_copy_keeps_every_list_and_corrects_those_of_classes(tmp_path):
    image, out = "JPEGImages/a.jpg", tmp_path / "out"
    folder = make(tmp_path / "set", IMAGES, TRAINVAL)
    export(
        folder, "voc", out, {image: ["dog"]}, replaced={(image, "cat"): "dog"}, excluded={"JPEGImages/c.jpg"}
    )
    assert {
        path.relative_to(out / "ImageSets").as_posix(): path.read_text() for path in out.rglob("*.txt")
    } == {
        "Main/trainval.txt": "a\n",
        "Main/test.txt": "b\n",
        "Main/cat_trainval.txt": "a -1\n",
        "Segmentation/train.txt": "b\n",
    }


@pytest.mark.parametrize(("xmin", "xmax", "left"), [(1, 200, 0), (0, 200, 0), (50, 50, 0.25), (-20, 9, -0.1)])
def test_pixels_count_from_one(tmp_path, xmin, xmax, left):
    text = voc("cat").replace("<xmin>21", f"<xmin>{xmin}").replace("<xmax>100", f"<xmax>{xmax}")
    [own] = read(make(tmp_path, files={"a.xml": text})).objects["a.jpg"]
    assert (own.box.left, own.box.right) == (left, xmax / 200)


@pytest.mark.parametrize("other", ["AnnotationsVisualization", "SegmentationClassPNG", "drawn"])
def test_pictures_made_from_the_images_get_no_tags(tmp_path, other):
    make(tmp_path, f"JPEGImages/a.jpg {other}/a.jpg", {"Annotations/a.xml": voc("cat")})
    assert tags(tmp_path) == {"JPEGImages/a.jpg": {"cat"}}
