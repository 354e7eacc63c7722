"""Listing the images of a folder."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path

log = logging.getLogger(__name__)

SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".webp", ".gif", ".bmp", ".tif", ".tiff"),
    *(".avif", ".heic", ".heif", ".jp2", ".pgm", ".ppm", ".pbm"),
)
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
    return name.lower().endswith(SUFFIXES)


def find_images(folder: Path, *, skip: Path | None = None) -> list[str]:
    """The sorted names of the images under `folder`."""
    return sorted(name for name, _ in walk(folder, skip=skip) if is_image(name))


def _visible(path: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(path) as entries:
            visible = [entry for entry in entries if entry.name[0] != "." and entry.name not in CLUTTER]
    except OSError as error:
        log.warning("Skipped the folder %s: %s.", path, error.strerror)
        return []
    return sorted(visible, key=lambda entry: entry.name)
