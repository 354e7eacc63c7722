import pytest

from bagwise.core.errors import InputError
from tests.formats.folders import make, read


@pytest.mark.parametrize("images", ["a.jpg b.jpg", "cat/a.jpg dog/b.jpg"], ids=["no tags", "class folders"])
@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("x.json", "{", "it is not valid JSON"),
        ("via.json", {"_via_settings": {}}, "it is JSON, but not COCO"),
        ("a.xml", "<imagelist/>", "it is XML, but not Pascal VOC or CVAT"),
        ("z.caption", "A cat", "it is named after none of the images"),
        ("labels/z.txt", "0 0.5 0.5 1 1", "it is named after none of the images"),
        ("imagelabels.mat", b"\0", "it is not in a known format"),
    ],
)
def test_what_looks_like_tags_is_named_with_the_reason(tmp_path, images, name, content, why):
    [warning] = read(make(tmp_path, images, {name: content, "README.txt": "Hello"})).warnings
    assert warning.startswith(f"Not read as tags: {name}: {why}")


def test_beside_a_sure_source_only_files_about_single_images_are_named(tmp_path):
    files = {"tags.csv": "image,tags\na.jpg,cat", "settings.json": {}, "a.json": {"x": 1}, "b.json": {"x": 1}}
    [warning] = read(make(tmp_path, files=files)).warnings
    assert warning.startswith("Not read as tags: a.json, b.json:")
    assert not read(tmp_path, tags=tmp_path / "tags.csv").warnings


def test_a_named_folder_says_why_it_holds_no_source(tmp_path):
    with pytest.raises(InputError, match=r"z\.txt: it is named after none"):
        read(make(tmp_path / "images"), tags=make(tmp_path / "x", [], {"labels/z.txt": "0 0.5 0.5 1 1"}))
