"""An export replaces only what bagwise wrote and nobody has changed since."""

import os
import shutil

import pytest

from bagwise import InputError, Project
from bagwise.formats.guard import CONTENTS
from tests.tiny import draw, read_tags


@pytest.fixture
def project(tmp_path):
    draw(tmp_path / "photos", 2)
    return Project.open(tmp_path / "photos")


@pytest.mark.parametrize("format", ["csv", "jsonl", "coco", "table", "answers", "log"])
def test_a_file_of_the_users_needs_overwrite(project, tmp_path, format):
    (mine := tmp_path / "tags.csv").write_text(text := "image,tags\n00.png,mine\n")
    with pytest.raises(InputError, match=r"not from an earlier export.*--overwrite"):
        project.export(mine, format=format)
    assert mine.read_text() == text
    project.export(mine, format=format, overwrite=True)
    assert mine.read_text() != text


@pytest.mark.parametrize("format", ["csv", "answers", "log"])
def test_overwrite_never_takes_the_source_or_an_image(project, format):
    for path in (project.workspace.folder / "tags.csv", project.workspace.folder / "00.png"):
        with pytest.raises(InputError, match="never changes"):
            project.export(path, format=format, overwrite=True)


def test_an_export_is_replaced_until_it_is_edited_even_after_a_move(project, tmp_path):
    project.export(tmp_path / "out.csv")
    moved = shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved"))
    project = Project.open(moved / "photos")
    project.tag("00.png", "owl")
    project.export(out := moved / "out.csv")
    assert read_tags(out)["00.png"] == "cat;dog;owl"
    out.write_text(out.read_text().replace("owl", "hen"))
    with pytest.raises(InputError, match="changed since"):
        project.export(out)


def test_an_answers_file_from_git_is_replaced_once_it_has_been_taken(project, tmp_path):
    project.tag("00.png", "owl")
    project.export(path := tmp_path / "answers.jsonl", format="answers")
    clone = Project.open(project.workspace.folder, tmp_path / "clone")
    clone.tag("01.png", "hen")
    with pytest.raises(InputError, match="--overwrite"):
        clone.export(path, format="answers")
    clone.answer_from(path)
    assert clone.export(path, format="answers").answers == 2


@pytest.mark.parametrize("by_old_version", [False, True])
def test_an_edited_sidecar_is_neither_replaced_nor_deleted(project, tmp_path, by_old_version):
    out = tmp_path / "sidecars"
    project.export(out, format="xmp")
    if by_old_version:
        (out / CONTENTS / "xmp.marks").unlink()
    first, second = sorted(out.glob("*.xmp"))
    first.write_text(edited := first.read_text().replace("dog", "fox"))
    os.utime(first, (later := first.stat().st_mtime + 60, later))
    with pytest.raises(InputError, match="changed since"):
        project.export(out, format="xmp")
    exclusion = project.exclude("00.png")
    project.tag("01.png", "owl")
    project.export(out, format="xmp")
    assert first.read_text() == edited and "owl" in second.read_text()
    project.undo(exclusion)
    project.exclude("01.png")
    project.export(out, format="xmp", overwrite=True)
    assert "fox" not in first.read_text() and not second.exists()


def test_the_list_to_annotate_is_guarded_too_and_goes_when_it_is_done(project, tmp_path):
    (listed := tmp_path / "out.to-annotate.csv").write_text("mine")
    with pytest.raises(InputError, match="to-annotate"):
        project.export(tmp_path / "out", format="yolo")
    assert listed.read_text() == "mine"
    project.export(tmp_path / "out", format="yolo", overwrite=True)
    assert "00.png,cat" in listed.read_text()
    project.export(tmp_path / "out.csv")
    assert listed.exists()
