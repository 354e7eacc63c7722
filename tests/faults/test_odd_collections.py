"""Every workflow gives a result, or a clear message, for collections that nobody planned for."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image

from bagwise import InputError, Project
from tests.processes import run
from tests.tiny import read_tags, write_tags


def one_image(folder, tags):
    for name in list(tags)[1:]:
        (folder / name).unlink()
    return dict(list(tags.items())[:1])


def two_images(folder, tags):
    for name in list(tags)[2:]:
        (folder / name).unlink()
    return dict(list(tags.items())[:2])


def every_image_the_same(folder, tags):
    first, *others = tags
    for name in others:
        shutil.copyfile(folder / first, folder / name)
    return tags


def one_word_on_half(folder, tags):
    return dict.fromkeys(list(tags)[:10], "bicycles")


def the_same_tag_on_all(folder, tags):
    return dict.fromkeys(tags, "cargo")


def a_word_of_its_own_on_each(folder, tags):
    return {name: str(number) for number, name in enumerate(tags)}


def no_tags(folder, tags):
    return {}


def other_scripts(folder, tags):
    words = {"bicycles": "自転車", "motorcycles": "รถจักรยานยนต์", "car tyres": "إطارات", "farm tractors": "🚜"}
    renamed = {}
    for name, text in tags.items():
        new = (folder / name).rename(folder / name.replace("DEMU", "货柜 ё ")).name
        renamed[new] = ";".join(words.get(word, "легковые") for word in text.split(";"))
    return renamed


def blank_and_tiny_images(folder, tags):
    odd = {"blank.png": (64, 64), "dot.png": (1, 1), "thread.png": (1, 5)}
    for name, size in odd.items():
        Image.new("RGB", size, "white").save(folder / name)
    return tags | dict.fromkeys(odd, "bicycles")


ODDITIES = [
    *(one_image, two_images, every_image_the_same, blank_and_tiny_images),
    *(one_word_on_half, the_same_tag_on_all, a_word_of_its_own_on_each, no_tags, other_scripts),
]


def pairs(tags):
    return {(image, word) for image, text in tags.items() for word in text.split(";") if word}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("oddity", ODDITIES)
def test_check_search_teach_and_export(scans, tmp_path, oddity):
    tags = oddity(scans, read_tags(scans / "tags.csv"))
    write_tags(scans, tags) if tags else (scans / "tags.csv").unlink()
    project = Project.open(scans)

    findings = project.check()
    assert all(0 <= finding.probability <= 1 and finding.reason for finding in findings)
    assert {(finding.image, finding.tag) for finding in findings.where(kind="wrong")} == pairs(tags)
    findings.to_html(tmp_path / "report.html", top=3)

    assert np.isfinite([match.similarity for match in project.search("bicycles")]).all()
    concept = project.concept("bicycles")
    concept.answer(concept.ask(2)[0], True)
    assert all(0 <= probability <= 1 for probability in concept.predict().values())

    project.export(tmp_path / "out.csv")
    assert pairs(read_tags(tmp_path / "out.csv")) == pairs(tags)


@pytest.mark.skipif(os.name != "posix", reason="it needs links and pipes")
def test_files_that_cannot_be_read_are_named_and_skipped(scans, tmp_path):
    jpeg = (scans / "DEMU0000000.jpg").read_bytes()
    broken = {"half.jpg": jpeg[: len(jpeg) // 2], "empty.png": b"", "text.jpg": b"Not found"}
    for name, content in broken.items():
        (scans / name).write_bytes(content)
    (scans / "dangling.jpg").symlink_to("gone.jpg")
    (scans / "circle.jpg").symlink_to("circle.jpg")
    os.mkfifo(scans / "pipe.jpg")
    write_tags(scans, read_tags(scans / "tags.csv") | {"half.jpg": "bicycles", "absent.jpg": "bicycles"})
    out, errors = run("check", scans)
    assert " tags " in out
    for name in (*broken, "dangling.jpg", "circle.jpg", "absent.jpg"):
        assert errors.count(name) == 1, errors
    Project.open(scans).export(tmp_path / "out.csv")
    assert read_tags(tmp_path / "out.csv")["half.jpg"] == "bicycles"


def test_a_folder_without_a_readable_image(tmp_path):
    with pytest.raises(InputError, match="holds no images"):
        Project.open(tmp_path).check()
    (tmp_path / "a.jpg").write_text("Not found")
    with pytest.raises(InputError, match="none of its images can be read"):
        Project.open(tmp_path).check()


def test_a_missing_tag_file_is_named_and_not_remembered(scans):
    with pytest.raises(InputError, match=r"typo\.csv"):
        Project.open(scans).check(scans / "typo.csv")
    assert Project.open(scans).workspace.tagging.source == scans / "tags.csv"
