"""`format-1` is as version 0.1 wrote it. Never write a `format-N` anew: later versions must open it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from bagwise import BagwiseError, Project
from bagwise.core.answers import Answer, pack_mask, unpack_mask
from bagwise.store import answer_log, database
from tests.processes import run


@pytest.fixture
def old(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "old")


def connected(old):
    return closing(sqlite3.connect(old / "project" / "project.sqlite", isolation_level=None))


def assert_whole(old):
    workspace = Project.open(old / "images", old / "project").workspace
    corrections = workspace.corrections()
    assert corrections.tag_sets == {"a.jpg": ("hound", "owl"), "b.png": ("cat", "hound", "猫")}
    assert (corrections.excluded, corrections.ignored) == ({"c.png"}, {"1999"})
    [region] = workspace.answer_log.answers("concept")
    assert region.picture == workspace.hashes["a.jpg"]
    assert np.array_equal(unpack_mask(region.mask), np.eye(4))


def test_a_project_of_format_1_opens_with_all_its_answers(old):
    assert_whole(old)


def assert_every_kind(project):
    now, log = project.workspace.corrections(), project.workspace.answer_log
    assert now.tag_sets == {"a.jpg": ("猫",), "b.png": (), "c.png": ("cat", "hound")}
    assert (now.merged, now.ignored, now.excluded) == ({"dog": "hound"}, {"1999"}, set())
    assert now.settled == {
        ("b.png", "mismatch"): True,
        ("b.png", "unusual"): False,
        ("a.jpg", "duplicate"): True,
    }
    assert now.replaced["a.jpg", "cat"] == "猫"
    assert log.answers("description") == [
        Answer(about="description", yes=True, word="owl", description="a barn owl")
    ]
    assert [(own.yes, own.at_random, own.guess, own.pointed, own.mask) for own in log.answers("concept")] == [
        (True, True, True, False, ""),
        (True, False, False, True, pack_mask(np.eye(4) > 0)),
        (False, True, False, False, ""),
    ]


def test_every_kind_of_answer_of_format_1_keeps_its_meaning_its_time_and_its_action(old):
    project = Project.open(old / "images", old / "every-kind")
    assert_every_kind(project)
    entries = project.workspace.answer_log.entries()
    assert [entry.answer.word for entry in entries if entry.undone] == ["undone"]
    assert all(entry.answer.time.endswith("Z") for entry in entries)
    assert [str(option) for option in project.remembered()] == ["--ignore 20*"]
    project.undo(1)  # The merge. The tag that was removed under it stays removed.
    assert project.workspace.corrections().tag_sets == {
        "a.jpg": ("猫",),
        "b.png": (),
        "c.png": ("cat", "dog"),
    }


def test_an_answers_file_of_version_1_is_taken_whole_and_does_not_overrule_what_came_after(old):
    new = Project.open(old / "images", old / "new")
    assert new.answer_from(old / "answers.jsonl") == 14
    assert_every_kind(new)
    for project in (new, Project.open(old / "images", old / "every-kind")):
        project.tag("a.jpg", "cat")
        project.answer_from(old / "answers.jsonl")
        assert "cat" in project.workspace.corrections().tags("a.jpg")


def test_an_old_project_on_a_read_only_disk_is_read_but_takes_no_answer(old, monkeypatch):
    connect, path = sqlite3.connect, old / "every-kind" / "project.sqlite"
    before = path.read_bytes()

    def read_only(file, **options):  # File modes would not stop root.
        return (
            connect(f"{path.as_uri()}?mode=ro", uri=True, **options)
            if file == path
            else connect(file, **options)
        )

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert_every_kind(project := Project.open(old / "images", old / "every-kind"))
    with pytest.raises(BagwiseError, match="cannot be written"):
        project.tag("a.jpg", "hen")
    assert path.read_bytes() == before


def test_a_project_and_an_answers_file_of_format_2_open_whole(old, tmp_path):
    new = shutil.copytree(Path(__file__).parent / "format-2", tmp_path / "new")
    (taken := Project.open(old / "images", new / "empty")).answer_from(new / "answers.jsonl")
    for project in (Project.open(old / "images", new), taken):
        assert_every_kind(project)
        parts = [
            own for own in project.workspace.answer_log.answers() if own.by == "Ana" and own.note == "checked"
        ]
        assert {(own.about, own.box, own.new_box, own.replacement, own.new_amount) for own in parts} == {
            ("box", (0, 0, 0.5, 0.5), None, "hen", None),
            ("corners", (0, 0, 0.5, 0.5), (0, 0, 1, 1), "", None),
            ("caption", None, None, "A hen", None),
            ("phrase", None, None, "hen", None),
            ("amount", None, None, "", (12, "kg")),
        }


def test_a_migration_runs_once_and_keeps_the_answers(old, monkeypatch):
    step = "ALTER TABLE answers ADD COLUMN note TEXT; UPDATE answers SET note = 'migrated'"
    monkeypatch.setattr(answer_log, "MIGRATIONS", (*answer_log.MIGRATIONS, step))
    assert_whole(old)
    assert_whole(old)
    with connected(old) as connection:
        assert connection.execute("SELECT DISTINCT note FROM answers").fetchall() == [("migrated",)]


def test_a_migration_that_fails_halfway_changes_nothing(old, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            answer_log, "MIGRATIONS", (*answer_log.MIGRATIONS, "DELETE FROM answers; SELECT * FROM absent")
        )
        with pytest.raises(BagwiseError):
            answer_log.AnswerLog(old / "project")
    assert_whole(old)


def test_a_project_of_a_newer_version_is_refused_untouched(old):
    with connected(old) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = (old / "project" / "project.sqlite").read_bytes()
    _, errors = run("check", old / "images", "--project", old / "project", status=2)
    assert "newer bagwise (format 99" in errors and "Upgrade" in errors
    assert [path.read_bytes() for path in (old / "project").iterdir()] == [before]


def test_a_file_that_another_program_keeps_locked_is_named(old, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0)
    with connected(old) as connection:
        connection.execute("BEGIN EXCLUSIVE")
        with pytest.raises(BagwiseError, match=r"project\.sqlite locked"):
            answer_log.AnswerLog(old / "project")
