"""Writing an export of many files, without touching anything that bagwise did not write."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bagwise.core.errors import bad_file
from bagwise.formats.atomic import draft_for, write_atomically, writing
from bagwise.formats.export import Export
from bagwise.formats.guard import CONTENTS, move_export
from bagwise.formats.tagging_builder import Source

Place = Callable[[str], Path]
"""Takes a file's name within the export, and gives the path to write it to."""


@contextmanager
def export_folder(out: Path, format: str, export: Export) -> Iterator[Place]:
    """Collect the files in a hidden folder, and move them to `out` when all are written."""
    if out.exists() and not out.is_dir():
        raise bad_file(out, cause="it is a file, but this export has many", fix="Name a folder")
    out = Path(os.path.realpath(out))
    draft = draft_for(out / CONTENTS if out.exists() else out)
    names: dict[str, str] = {}

    def place(name: str) -> Path:
        if name.casefold() in names:
            fix = "Rename one of the images, so that they differ in more than extension or letter case"
            raise bad_file(out / name, cause="two images would share this file", fix=fix)
        names[name.casefold()] = name
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        return draft / name

    try:
        with writing(out):
            draft.mkdir(parents=True)
            yield place
            written = set(names.values())
            move_export(
                draft, out, written, format=format, tagging=export.tagging, overwrite=export.overwrite
            )
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_copies(source: Source, out: Path, export: Export, copy: Callable[[Path, Path], None]) -> None:
    """Call `copy(file, target)` for each file. One file goes to `out`, several into a folder `out`."""
    if len(source.files) == 1 and not out.is_dir():
        with write_atomically(out) as draft:
            copy(source.files[0], draft)
        return
    if out.suffix == source.files[0].suffix and not out.is_dir():
        cause = f"the source has {len(source.files)} files, one for each split, and each gets its own copy"
        raise bad_file(out, cause=cause, fix="Name a folder")
    with export_folder(out, source.format, export) as place:
        for file in source.files:
            copy(file, place(source.name_of(file)))
