"""The options that a project remembers: which are in force, and how to forget one."""

from collections.abc import Iterator, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from bagwise.core.errors import InputError
from bagwise.formats.options import ReadOptions
from bagwise.project.source import PATH_OPTIONS
from bagwise.project.workspace import Workspace

_SOURCE = {field.name.replace("_", "-"): field.name for field in fields(ReadOptions)}
_REFERENCE = {"reference": "folder", "reference-tags": "tags", "reference-project": "project"}
_OWN = ("ignore", "watch-for", "false-alarms", "vectors", "detail")
"""Each of these is a setting of its own. The others are parts of "source" and "reference"."""
NAMES = (*_SOURCE, *_REFERENCE, *_OWN)


class Remembered(NamedTuple):
    """An option in force, named as on the command line but without its dashes."""

    name: str
    text: str

    def __str__(self) -> str:
        text = self.text if self.text and not any(map(str.isspace, self.text)) else repr(self.text)
        return f"--{self.name}" if self.name == "detail" else f"--{self.name} {text}"


def remembered(workspace: Workspace) -> list[Remembered]:
    return list(_remembered(workspace))


def still_in_force(workspace: Workspace, given: Mapping[str, Any]) -> list[Remembered]:
    """Those that a run with the `given` arguments goes on using, though it does not name them."""
    named = {name.replace("_", "-"): value for name, value in given.items() if value}
    now = dict(_remembered(workspace))

    def is_another(name: str) -> bool:
        return name in named and workspace.memorable(Path(named[name])) != workspace.memorable(
            Path(now.get(name, ""))
        )

    replaced = set(named)
    replaced |= _SOURCE.keys() - {"vocabulary"} if is_another("tags") else set()
    replaced |= set(_REFERENCE) if is_another("reference") or "no-reference" in named else set()
    return [option for option in _remembered(workspace) if option.name not in replaced]


def forget(workspace: Workspace, *names: str) -> None:
    """Go back to the default for these options, or for "all". Answers are kept."""
    chosen = {name.strip().lstrip("-").replace("_", "-") for name in names}
    if unknown := sorted(chosen - {*NAMES, "all"}):
        raise InputError(f"No option {unknown[0]!r} is remembered. Choose from: {', '.join(NAMES)}, all.")
    chosen |= set(NAMES) if "all" in chosen else set()
    chosen |= set(_REFERENCE) if "reference" in chosen else set()
    chosen |= (
        _SOURCE.keys() - {"vocabulary"} if "tags" in chosen else set()
    )  # They say how to read that file.
    answer_log = workspace.answer_log
    for setting, parts in (("source", _SOURCE), ("reference", _REFERENCE)):
        if last := answer_log.setting(setting):
            gone = {parts[name] for name in chosen if name in parts}
            answer_log.remember(setting, {part: value for part, value in last.items() if part not in gone})
    for name in chosen.intersection(_OWN):
        if answer_log.setting(name):
            answer_log.remember(name, {"ignore": [], "detail": False}.get(name))
    workspace.refresh()


def _remembered(workspace: Workspace) -> Iterator[Remembered]:
    setting = workspace.answer_log.setting
    source, reference = setting("source") or {}, setting("reference") or {}
    for name, part in _SOURCE.items():
        if part in source:
            yield Remembered(
                name, str(workspace.recalled(source[part]) if part in PATH_OPTIONS else source[part])
            )
    for name, part in _REFERENCE.items():
        if part in reference:
            yield Remembered(name, str(workspace.recalled(reference[part])))
    yield from (Remembered(name, text) for name in ("ignore", "watch-for") for text in setting(name) or ())
    if reference and (share := setting("false-alarms")):
        yield Remembered("false-alarms", f"{share:g}")
    if workspace.vectors_file:
        yield Remembered("vectors", str(workspace.vectors_file))
    if setting("detail"):
        yield Remembered("detail", "on")
