"""Keeping output away from the user's images and tag files."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from bagwise.core.errors import InputError, bad_file
from bagwise.core.tags import Tagging
from bagwise.images.find import is_image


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


def _identity(path: Path) -> tuple[int, int]:
    """What stays the same through links and another letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _refusal(path: Path) -> InputError:
    cause = "it is one of your images or tag files, which bagwise never changes"
    return bad_file(path, cause=cause, fix="Write to another place")
