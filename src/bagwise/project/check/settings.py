"""What a project remembers of how to check it: the words to ignore, the reference, and what to open."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from bagwise.core.errors import InputError, bad_file
from bagwise.findings.cargo.consignments import check_budget
from bagwise.formats.options import ReadOptions
from bagwise.project.aliases import AnyPath
from bagwise.project.workspace import Workspace

if TYPE_CHECKING:
    from bagwise.project.check.reference import Reference

Places = dict[str, list[str]]
"""Where a reference's "folder" is, and its "tags" and "project" if they were given."""


class CheckSettings:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._answer_log = workspace, workspace.answer_log
        self._reference: Reference | None = None

    @property
    def ignore(self) -> list[str]:
        return self._answer_log.setting("ignore", [])

    def remember_ignore(self, patterns: Sequence[str]) -> None:
        patterns = [patterns] if isinstance(patterns, str) else patterns
        self._answer_log.remember("ignore", [pattern for pattern in patterns if pattern])

    @property
    def watch_for(self) -> list[str]:
        return self._answer_log.setting("watch-for") or []

    @property
    def false_alarms(self) -> float | None:
        return self._answer_log.setting("false-alarms")

    def remember_cargo(self, *, false_alarms: float | None, watch_for: Sequence[str] | None) -> None:
        """What is `None` stays as it was."""
        if false_alarms is not None:
            check_budget(false_alarms, has_reference=bool(self._answer_log.setting("reference")))
            self._answer_log.remember("false-alarms", false_alarms)
        if watch_for is not None:
            self._answer_log.remember("watch-for", [word for word in watch_for if word.strip()])

    def remember_reference(
        self, folder: AnyPath | Literal[False] | None, *, tags: AnyPath | None, project: AnyPath | None
    ) -> None:
        """What is left out stays as it was, unless the folder is another. `False` forgets it all."""
        paths = {"folder": folder, "tags": tags, "project": project}
        chosen = {name: self._workspace.memorable(Path(path)) for name, path in paths.items() if path}
        last = self._answer_log.setting("reference") or {}
        if folder is not False and chosen.get("folder") in (None, last.get("folder")):
            chosen = last | chosen
        if chosen == last:
            return
        if chosen and "folder" not in chosen:
            raise InputError("--reference-tags and --reference-project need --reference, the trusted folder.")
        if chosen:
            self._opened(chosen)  # So that a mistyped one is not remembered.
        self._answer_log.remember("reference", chosen or None)

    def reference(self) -> Reference | None:
        """The remembered reference, as its files now are."""
        chosen = self._answer_log.setting("reference")
        return self._opened(chosen) if chosen else None

    def _opened(self, chosen: Places) -> Reference:
        from bagwise.project.check.reference import Reference  # It imports all the methods.

        paths = {name: self._workspace.recalled(places) for name, places in chosen.items()}
        self._refuse_unfit(paths["folder"])
        options = ReadOptions(
            tags=str(paths["tags"]) if "tags" in paths else None,
            vocabulary=self._vocabulary(),
        )
        identity = paths["folder"], paths.get("project"), options, tuple(self.ignore)
        if self._reference is None or self._reference.identity != identity:
            self._reference = Reference(*identity)
        self._reference.refresh()
        return self._reference

    def _vocabulary(self) -> str | None:
        """The reference's words are read like ours, even where we have no tags yet."""
        places = self._answer_log.setting("source", {}).get("vocabulary")
        return str(path) if places and (path := self._workspace.recalled(places)).exists() else None

    def _refuse_unfit(self, trusted: Path) -> None:
        if not trusted.is_dir():
            fix = "Name the trusted folder with --reference, or do without one with --no-reference"
            raise bad_file(trusted, cause="the reference is no folder", fix=fix)
        ours, theirs = self._workspace.folder.resolve(), trusted.resolve()
        if ours.is_relative_to(theirs) or theirs.is_relative_to(ours):
            cause = "the reference and the folder to check overlap, so images would vouch for their own tags"
            raise bad_file(trusted, cause=cause, fix="Keep the new images in a folder beside it")
