"""Which single files a project may write over. `formats.guard` does the same for exported folders."""

import os
from contextlib import suppress
from pathlib import Path

from bagwise.core.errors import InputError, bad_file
from bagwise.formats.answers import is_answers_file, read_answers
from bagwise.formats.guard import mark, not_ours, refuse_overwrite
from bagwise.project.workspace import Workspace
from bagwise.store.database import StoreError

MAX_REMEMBERED = 1000
"""The marks of so many exported files are kept. An older one needs --overwrite."""
_EXPORT_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet", ".txt", ".xml")


def refuse_target(workspace: Workspace, out: Path, *, overwrite: bool) -> None:
    """Raise an `InputError` unless `out` is free, or nothing in it would be lost, or the user says so."""
    if not out.is_file():
        return
    refuse_overwrite([out])
    in_project = out.resolve().is_relative_to(workspace.home.resolve())
    if in_project and out.suffix.lower() not in _EXPORT_SUFFIXES:
        raise bad_file(out, cause="the project keeps its own state there", fix="Write to another place")
    if overwrite or not out.stat().st_size or is_unchanged(workspace, out):
        return
    known = _key(workspace, out) in workspace.answer_log.setting("exports", {})
    if (
        known or out.resolve().parent != (workspace.home / "exports").resolve()
    ):  # The page's, from version 0.1.
        raise not_ours(out, changed=known)


def holds_nothing_new(workspace: Workspace, path: Path) -> bool:
    """Whether it is an answers file that the project has taken whole, as after a clone from git."""
    with suppress(InputError):
        if path.is_file() and is_answers_file(path):
            ours = {(entry.answer, entry.answer.note) for entry in workspace.answer_log.entries()}
            return ours.issuperset((answer, answer.note) for answer in read_answers(path))
    return False


def is_unchanged(workspace: Workspace, path: Path) -> bool:
    """Whether this project exported the file, and it is still as it was written."""
    return path.is_file() and workspace.answer_log.setting("exports", {}).get(_key(workspace, path)) == mark(
        path
    )


def note_written(workspace: Workspace, *paths: Path) -> None:
    if marks := {_key(workspace, path): mark(path) for path in paths if path.is_file()}:
        earlier = [
            item for item in workspace.answer_log.setting("exports", {}).items() if item[0] not in marks
        ]
        with suppress(StoreError):  # A read-only project can be exported, though it cannot remember that.
            workspace.answer_log.remember("exports", dict(earlier[-MAX_REMEMBERED:]) | marks)


def _key(workspace: Workspace, path: Path) -> str:
    """The way from the images, which stays when both are moved."""
    return workspace.memorable(Path(os.path.realpath(path.parent)) / path.name)[-1]
