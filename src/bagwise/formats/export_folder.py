"""Writing an export of many files, without touching anything that bagwise did not write."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bagwise.core.errors import bad_file
from bagwise.core.tags import Tagging
from bagwise.formats.atomic import draft_for, write_atomically, writing
from bagwise.formats.claims import Source
from bagwise.formats.guard import refuse_sources
from bagwise.images.find import walk

CONTENTS = ".bagwise-export"
"""A folder with a list of files for each format. The next export in that format may replace those files."""

Place = Callable[[str], Path]
"""Takes a file's name within the export, and gives the path to write it to."""


def exported_files(folder: Path, format: str = "*") -> set[str]:
    """The files in `folder` that bagwise wrote."""
    lists = (
        path.read_text("utf-8", "surrogateescape") for path in (folder / CONTENTS).glob(f"{format}.list")
    )
    return {name for text in lists for name in text.split("\n")}


@contextmanager
def export_folder(out: Path, format: str, tagging: Tagging) -> Iterator[Place]:
    """Collect the files in a hidden folder, and move them to `out` when all are written.

    A new folder appears whole. In one that exists, each file does, and an earlier export's leftovers go.
    """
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
            if out.exists():
                _merge(draft, out, format, set(names.values()), tagging)
            else:
                _list_contents(draft, format, names.values())
                draft.rename(out)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_copies(source: Source, out: Path, tagging: Tagging, copy: Callable[[Path, Path], None]) -> None:
    """Call `copy(file, target)` for each file. One file goes to `out`, several into a folder `out`."""
    if len(source.files) == 1 and not out.is_dir():
        with write_atomically(out) as draft:
            copy(source.files[0], draft)
        return
    if out.suffix == source.files[0].suffix and not out.is_dir():
        cause = f"the source has {len(source.files)} files, one for each split, and each gets its own copy"
        raise bad_file(out, cause=cause, fix="Name a folder")
    with export_folder(out, source.format, tagging) as place:
        for file in source.files:
            copy(file, place(source.name_of(file)))


def _merge(draft: Path, out: Path, format: str, names: set[str], tagging: Tagging) -> None:
    earlier = exported_files(out, format).intersection(name for name, _ in walk(out))
    refuse_sources([out / name for name in names | earlier], tagging)
    for name in sorted(names - earlier):
        if os.path.lexists(out / name):
            cause = "it exists, and is not from an earlier export"
            raise bad_file(out / name, cause=cause, fix="Export to a new folder")
    _list_contents(out, format, names | earlier)  # First, so that the export can be run again after a crash.
    for name in names:
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(out / name)
    for name in earlier - names:
        (out / name).unlink()
    _list_contents(out, format, names)


def _list_contents(folder: Path, format: str, names: Iterable[str]) -> None:
    with write_atomically(folder / CONTENTS / f"{format}.list") as draft:
        draft.write_text("\n".join(sorted(names)), "utf-8", "surrogateescape", newline="\n")
