"""Keeping output away from the user's files: a writer replaces only what bagwise wrote and nobody changed."""

import hashlib
import json
import logging
import os
from collections.abc import Iterable, Set
from os import PathLike
from pathlib import Path

from bagwise.core.errors import InputError, bad_file
from bagwise.core.tags import Tagging
from bagwise.formats.atomic import write_atomically
from bagwise.images.find import is_image, walk

log = logging.getLogger(__name__)

CONTENTS = ".bagwise-export"
"""In an exported folder. For each format it has a `.list` of the files, and `.marks` of what they held."""


def refuse_overwrite(paths: Iterable[PathLike[str] | str | None], *taggings: Tagging) -> None:
    """Raise an `InputError` if writing any of `paths` would replace an image or a file of a tag source."""
    existing = [Path(path) for path in paths if path and Path(path).is_file()]
    for path in existing:
        if is_image(os.path.realpath(path)):
            raise _refusal(path)
    refuse_sources(existing, *taggings)


def refuse_sources(paths: Iterable[Path], *taggings: Tagging) -> None:
    if targets := {_identity(path): path for path in paths if path.exists()}:
        for file in (file for tagging in taggings for file in tagging.files):
            if file.exists() and _identity(file) in targets:
                raise _refusal(targets[_identity(file)])


def not_ours(path: Path, *, changed: bool) -> InputError:
    cause = (
        "it has been changed since bagwise exported it"
        if changed
        else "it exists, and is not from an earlier export"
    )
    return bad_file(path, cause=cause, fix="Write to another place, or replace it with --overwrite")


def mark(path: Path) -> str:
    """What changes when the file is edited. An exported image is not read again: there may be gigabytes."""
    if is_image(path.name):
        return f"{path.stat().st_size} {path.stat().st_mtime_ns}"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def exported_files(folder: Path, format: str = "*") -> set[str]:
    """The files in `folder` that bagwise wrote."""
    lists = (
        path.read_text("utf-8", "surrogateescape") for path in (folder / CONTENTS).glob(f"{format}.list")
    )
    return {name for text in lists for name in text.split("\n")}


def move_export(
    draft: Path, out: Path, names: Set[str], *, format: str, tagging: Tagging, overwrite: bool
) -> None:
    """Move the files `names` from the folder `draft` to `out`, and clear away an earlier export's leftovers.

    A new folder appears whole; in one that exists, each file does.
    """
    marks = {name: [mark(draft / name)] for name in names}
    if not out.exists():
        _record(draft, format, marks)
        draft.rename(out)
        return
    earlier = exported_files(out, format).intersection(name for name, _ in walk(out))
    refuse_sources([out / name for name in names | earlier], tagging)
    ours = _unchanged(out, format, earlier)
    for name in sorted(names - ours.keys()):
        path = out / name
        if not os.path.lexists(path) or (path.is_file() and [mark(path)] == marks[name]):
            continue
        if path.is_dir() or (is_image(name) and name not in earlier):
            raise _refusal(path)
        if not overwrite:
            raise not_ours(path, changed=name in earlier)
    # First, so that the export can be run again after a crash.
    _record(out, format, {name: [*ours.get(name, ()), *marks.get(name, ())] for name in names | ours.keys()})
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    for name in ours.keys() - names:
        (out / name).unlink()
    _record(out, format, marks)
    if kept := sorted(earlier - names - ours.keys()):
        message = "Edited files that are no longer part of the export were kept (%d), such as %s."
        log.warning(message, len(kept), out / kept[0])


def _unchanged(folder: Path, format: str, names: Set[str]) -> dict[str, list[str]]:
    """Those of an earlier export's files that are as it left them, with their marks."""
    now, stem = {name: mark(folder / name) for name in names}, folder / CONTENTS / format
    try:
        then = json.loads(stem.with_suffix(".marks").read_bytes())
        return {name: [own] for name, own in now.items() if own in then.get(name, ())}
    except (
        OSError,
        ValueError,
        AttributeError,
        TypeError,
    ):  # Version 0.1 left only the list, which it wrote last.
        end = stem.with_suffix(".list").stat().st_mtime_ns if names else 0
        return {name: [own] for name, own in now.items() if (folder / name).stat().st_mtime_ns <= end}


def _record(folder: Path, format: str, marks: dict[str, list[str]]) -> None:
    with write_atomically(folder / CONTENTS / f"{format}.marks") as draft:
        draft.write_text(json.dumps(marks, sort_keys=True), "ascii")
    with write_atomically(folder / CONTENTS / f"{format}.list") as draft:
        draft.write_text("\n".join(sorted(marks)), "utf-8", "surrogateescape", newline="\n")


def _identity(path: Path) -> tuple[int, int]:
    """What stays the same through links and another letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _refusal(path: Path) -> InputError:
    cause = "it is one of your images or tag files, which bagwise never changes"
    return bad_file(path, cause=cause, fix="Write to another place")
