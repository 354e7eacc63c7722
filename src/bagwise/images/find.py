"""Listing the images of a folder."""

import logging
import os
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

log = logging.getLogger(__name__)

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"),
    *(".avif", ".heic", ".heif", ".jp2", ".pgm", ".ppm", ".pbm"),
)
RAW_SUFFIXES = (
    *(".dng", ".cr2", ".cr3", ".crw", ".nef", ".nrw", ".arw", ".sr2", ".srf", ".raf", ".orf", ".rw2", ".pef"),
    *(".srw", ".rwl", ".3fr", ".iiq", ".erf", ".mef", ".mos", ".mrw", ".kdc", ".x3f"),
)
"""Not `.raw`, which is as often a dump of anything else."""
CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN"}
"""Folders in which archivers, file servers and Windows keep things that look like images."""


def walk(folder: Path, *, skip: Path | None = None) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Yield every file under `folder` with its name: its relative path, with `/`.

    Hidden entries and the folder `skip` are left out. Links are followed, but not up to a folder that
    holds `folder`, and no folder is entered twice.
    """
    seen = {*map(str, folder.resolve().parents), *([os.path.realpath(skip)] if skip else [])}
    plain: list[tuple[str, str]] = [("", os.fspath(folder))]
    linked: list[tuple[str, str]] = []  # Taken last, so that a folder is known by its own name.
    while plain or linked:
        prefix, path = (plain or linked).pop()
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        for entry in _visible(path):
            if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():  # noqa: PTH112
                (linked if entry.is_symlink() else plain).append((f"{prefix}{entry.name}/", entry.path))
            else:
                yield prefix + entry.name, entry


def is_image(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) or is_raw(name)


def is_raw(name: str) -> bool:
    return name.lower().endswith(RAW_SUFFIXES)


def image_entries(folder: Path, *, skip: Path | None = None) -> list[tuple[str, os.DirEntry[str]]]:
    """The images under `folder`, as `walk` gives them. A RAW file and its JPEG are one photo: the JPEG."""
    found = [(name, entry) for name, entry in walk(folder, skip=skip) if is_image(name)]
    if not (raws := [(name, entry) for name, entry in found if is_raw(name)]):
        return found
    developed = [(name, entry) for name, entry in found if not is_raw(name)]
    stems = {_stem(name) for name, _ in developed}
    alone = [(name, entry) for name, entry in raws if _stem(name) not in stems]
    if alone and find_spec("rawpy") is None:
        advice = """They need the 'raw' extra. In a clone of bagwise, run: pip install ".[raw]\""""
        log.warning(
            "Skipped the camera RAW files (%s), such as %s. %s", f"{len(alone):,}", alone[0][0], advice
        )
        return developed
    return developed + alone


def find_images(folder: Path, *, skip: Path | None = None) -> list[str]:
    """The sorted names of the images under `folder`."""
    return sorted(name for name, _ in image_entries(folder, skip=skip))


def _stem(name: str) -> str:
    return name.rpartition(".")[0].lower()


def _visible(path: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(path) as entries:
            visible = [entry for entry in entries if entry.name[0] != "." and entry.name not in CLUTTER]
    except OSError as error:
        log.warning("Skipped the folder %s: %s.", path, error.strerror)
        return []
    return sorted(visible, key=lambda entry: entry.name)
