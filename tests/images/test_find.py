import os

import pytest

from bagwise.images.find import find_images


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_hidden_things_clutter_and_the_project_are_left_out(tmp_path):
    hidden = (".git/a.png", "._a.jpg", "__MACOSX/a.jpg", "b/@eaDir/a.jpg", "project/a.jpg", "notes.txt")
    touch(tmp_path, "a.JPG", "b/c/猫.png", "folder.jpg/d.webp", *hidden)
    assert find_images(tmp_path, skip=tmp_path / "project") == ["a.JPG", "b/c/猫.png", "folder.jpg/d.webp"]


@pytest.mark.skipif(os.name != "posix", reason="making links takes a privilege on Windows")
def test_links_are_followed_but_never_round_a_loop_or_up_out_of_the_folder(tmp_path):
    touch(tmp_path, "images/own/a.jpg", "linked/b.jpg", "private/c.jpg")
    links = {"alias": "own", "more": "../linked", "own/back": "..", "up": "..", "self": "self"}
    for name, target in links.items():
        (tmp_path / "images" / name).symlink_to(target)
    assert find_images(tmp_path / "images") == ["more/b.jpg", "own/a.jpg"]
