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
