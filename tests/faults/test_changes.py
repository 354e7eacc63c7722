"""Answers and vectors follow an image's content, and nothing stale is used again."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image

from bagwise import Project
from bagwise.core.answers import pack_mask
from bagwise.core.questions import Question
from bagwise.indexing import default
from bagwise.project.teach.labels import from_answers
from tests.tiny import contents, draw, read_tags, write_tags

FIRST, SECOND = "DEMU0000000.jpg", "DEMU0000001.jpg"


@pytest.fixture
def answered(scans):
    Project.open(scans).tag(FIRST, "crates")
    return scans


def with_crates(folder):
    workspace = Project.open(folder).workspace
    assert len(workspace.collection) == len(workspace.names)
    return [image for image, tags in workspace.corrections().tag_sets.items() if "crates" in tags]


def test_an_image_is_renamed_moved_deleted_and_restored(answered, tmp_path, no_encoding):
    before = contents(Project.open(answered).workspace.collection)
    (answered / "deep" / "er").mkdir(parents=True)
    path = (answered / FIRST).rename(answered / "deep" / "er" / "другой.JPG")
    assert with_crates(answered) == ["deep/er/другой.JPG"]
    path.rename(tmp_path / "bin.jpg")
    assert with_crates(answered) == []
    shutil.copyfile(tmp_path / "bin.jpg", answered / FIRST)
    assert with_crates(answered) == [FIRST]
    assert contents(Project.open(answered).workspace.collection) == before


def test_two_images_swap_names(answered, no_encoding):
    before = contents(Project.open(answered).workspace.collection)
    for old, new in ((FIRST, "spare"), (SECOND, FIRST), ("spare", SECOND)):
        (answered / old).rename(answered / new)
    assert with_crates(answered) == [SECOND]
    assert contents(Project.open(answered).workspace.collection)[SECOND] == before[FIRST]


def test_new_metadata_keeps_vectors_and_answers(answered, no_encoding):
    jpeg = (answered / FIRST).read_bytes()
    xmp = b"http://ns.adobe.com/xap/1.0/\0<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"
    (answered / FIRST).write_bytes(jpeg[:2] + b"\xff\xe1" + (len(xmp) + 2).to_bytes(2) + xmp + jpeg[2:])
    assert with_crates(answered) == [FIRST]


def test_an_edited_image_is_new_until_the_edit_is_undone(answered):
    original, before = (answered / FIRST).read_bytes(), contents(Project.open(answered).workspace.collection)
    with Image.open(answered / FIRST) as image:
        image.rotate(180).save(answered / FIRST)
    assert with_crates(answered) == []
    assert contents(Project.open(answered).workspace.collection)[FIRST][0] != before[FIRST][0]
    (answered / FIRST).write_bytes(original)
    assert with_crates(answered) == [FIRST]


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of change that tools cannot set back")
def test_an_edit_is_seen_although_size_and_date_are_as_before(tmp_path):
    Image.new("RGB", (4, 4), "red").save(path := tmp_path / "a.bmp")
    status, before = path.stat(), Project.open(tmp_path).workspace.hashes
    Image.new("RGB", (4, 4), "blue").save(path)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert Project.open(tmp_path).workspace.hashes != before


def test_the_whole_folder_is_moved(answered, tmp_path, no_encoding):
    findings = list(Project.open(answered).check())
    moved = answered.rename(tmp_path / "elsewhere")
    assert list(Project.open(moved).check()) == findings
    assert with_crates(moved) == [FIRST]


def test_a_copy_of_a_data_set_reads_its_own_tag_file(tmp_path):
    draw(tmp_path / "a" / "images", 1)
    tags = shutil.move(tmp_path / "a" / "images" / "tags.csv", tmp_path / "a")
    Project.open(tmp_path / "a" / "images").export(tmp_path / "out.csv", tags=tags)
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    write_tags(tmp_path / "b", {"00.png": "copy"})
    assert Project.open(tmp_path / "b" / "images").workspace.tagging.tag_sets == {"00.png": ("copy",)}
    alone = (tmp_path / "a" / "images").rename(tmp_path / "alone")
    assert Project.open(alone).workspace.tagging.tag_sets == {"00.png": ("cat", "dog")}


@pytest.mark.parametrize("edited", ["car tyres", ""])
def test_a_tag_that_is_edited_against_its_answer_shows_as_a_conflict(scans, edited):
    tags = read_tags(scans / "tags.csv")
    project, word = Project.open(scans), tags[FIRST].split(";")[0]
    project.tag(FIRST, word)
    write_tags(scans, tags | {FIRST: edited})
    findings = project.check()
    [conflict] = [finding for finding in findings if finding.reason.startswith("Conflict")]
    assert (conflict.image, conflict.tag, conflict.flagged) == (FIRST, word, "yes")
    project.answer(conflict, True)
    assert project.check().summary.conflicts == 0
    assert word in project.workspace.corrections().tag_sets[FIRST]


def test_a_region_answer_keeps_its_place_when_the_encoder_or_the_regions_change(scans, monkeypatch):
    for path in sorted(scans.glob("*.jpg"))[1:]:
        path.unlink()
    project, left = Project.open(scans), np.arange(16) < np.full((16, 1), 8)
    project.concept("crates").answer(Question(FIRST, pack_mask(left)), True)
    stores = {project.workspace.collection.store.folder}

    def check_the_answer():
        collection = project.workspace.collection
        assert collection.store.folder not in stores
        stores.add(collection.store.folder)
        [mask] = from_answers(collection, project.workspace.answer_log.answers("concept"))[0].masks
        assert (mask == left).all()
        assert project.concept("crates").locate(FIRST).shape == tuple(
            4 * np.array(collection.labels(0).shape)
        )

    project.index(detail=True)
    check_the_answer()
    monkeypatch.setattr(default, "VERSION", 2)
    monkeypatch.setattr(default, "REGIONS_PER_TILE", 7)
    project.index(detail=False)
    check_the_answer()
    assert project.workspace.collection.labels(0).max() == 6
