"""How a project remembers where its tags and other files are, so that it can be moved or copied."""

import logging
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from bagwise.core.errors import bad_file
from bagwise.formats.options import ReadOptions

log = logging.getLogger(__name__)

PATH_OPTIONS = ("tags", "vocabulary")


def chosen_source(folder: Path, options: ReadOptions, last: dict[str, Any]) -> dict[str, Any]:
    """The options to remember: those that are given, and for the rest those that were `last` remembered."""
    if options.vocabulary and not Path(options.vocabulary).exists():
        raise bad_file(options.vocabulary, cause="there is no such file", fix="Name a table of codes")
    given = {name: value for name, value in asdict(options).items() if value is not None}
    given |= {name: memorable(folder, Path(given[name])) for name in PATH_OPTIONS if name in given}
    if given.get("tags", last.get("tags")) != last.get("tags"):  # How to read the old source is no guide.
        last = {name: value for name, value in last.items() if name == "vocabulary"}
    return last | given


def read_options(folder: Path, chosen: dict[str, Any]) -> ReadOptions:
    paths = {name: str(recalled(folder, chosen[name])) for name in PATH_OPTIONS if name in chosen}
    if "vocabulary" in paths and not Path(paths["vocabulary"]).exists():
        log.warning(
            "The remembered vocabulary %s is gone, so words are taken as they are.", paths["vocabulary"]
        )
        return ReadOptions(**chosen | paths | {"vocabulary": None})
    return ReadOptions(**chosen | paths)


def memorable(folder: Path, path: Path) -> list[str]:
    """Places to look for `path` later: where it is, if outside `folder`, and the way there from `folder`."""
    path, folder = Path(os.path.abspath(path)), Path(os.path.abspath(folder))  # noqa: PTH100
    if path.anchor != folder.anchor:
        return [str(path)]
    way = Path(os.path.relpath(path, folder)).as_posix()
    return [way] if path.is_relative_to(folder) else [str(path), way]


def recalled(folder: Path, places: list[str]) -> Path:
    """The way from `folder` is tried first, so that a copy of a data set reads its own tags."""
    paths = [Path(os.path.normpath(folder / place)) for place in places]
    return next(filter(os.path.exists, reversed(paths)), paths[0])
