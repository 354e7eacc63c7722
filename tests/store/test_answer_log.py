"""`format-1` is a project as version 0.1 wrote it. Never write it anew: every later version must open it."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from bagwise import BagwiseError, Project
from bagwise.core.answers import unpack_mask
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
    [region] = workspace.records.answers("concept")
    assert region.picture == workspace.pictures["a.jpg"]
    assert np.array_equal(unpack_mask(region.mask), np.eye(4))


def test_a_project_of_format_1_opens_with_all_its_answers(old):
    assert_whole(old)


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
