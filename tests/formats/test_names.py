import unicodedata

import pytest

from bagwise.formats.names import ImageNames

IMAGES = ["007.jpg", "café.jpg", "sub/b.png", "test/1.jpg", "train/1.jpg", "train/10.jpg", "x.jpg", "x.png"]


@pytest.fixture
def match(tmp_path):
    names = ImageNames(tmp_path / "photos", IMAGES)
    return lambda *wanted, source="photos/tags.csv": names.match(wanted, tmp_path / source)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("b", "sub/b.png"),
        ("B.PNG", "sub/b.png"),
        (r"sub\b.png", "sub/b.png"),
        ("./sub/b", "sub/b.png"),
        ("photos/sub/b.png", "sub/b.png"),
        (r"C:\Users\me\b.png", "sub/b.png"),
        ("https://example.org/caf%C3%A9.jpg?size=2", "café.jpg"),
        (unicodedata.normalize("NFD", "Café"), "café.jpg"),
        ("caf%C3%A9", "café.jpg"),
        ("images/0a1b2c3d__caf%C3%A9", "café.jpg"),
        ("/data/upload/1/20240101-b.png", "sub/b.png"),
        ("../../label-studio/media/upload/3/5d2ac555-b.png", "sub/b.png"),
        ("b.CR2", "sub/b.png"),
        ("7", "007.jpg"),
        ("10", "train/10.jpg"),
        ("train/1", "train/1.jpg"),
    ],
)
def test_an_image_is_found_however_it_is_named(match, name, image):
    assert match(name).images == {name: image}


@pytest.mark.parametrize(
    "name",
    ["test/10.jpg", "val/10.jpg", "sub/café.jpg", "../b.png", "b.jpg", "20240101-b.png", "/etc/passwd"],
)
def test_a_missing_or_outside_file_does_not_take_a_namesake(match, name):
    assert match(name) == ({}, set())


def test_a_name_that_fits_several_is_ambiguous(match):
    assert match("1.jpg", "x") == ({}, {"1.jpg", "x"})


@pytest.mark.parametrize("source", ["photos/test/labels.csv", "photos/annotations/instances_test2017.json"])
def test_the_tag_files_folder_or_split_settles_namesakes(match, source):
    assert match("1.jpg", source=source).images == {"1.jpg": "test/1.jpg"}


def test_paths_of_other_folders_do_not_pile_their_tags_on_one_image(match):
    assert match("sub/b.png", "old/b.png").images == {"sub/b.png": "sub/b.png"}
    assert match("one/b.png", "two/b.png").images == {}
