"""Keeping output away from the user's images and tag files."""

import os
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from bagwise.core.errors import bad_file
from bagwise.core.tags import Tagging
from bagwise.images.find import is_image


def refuse_overwrite(paths: Iterable[PathLike[str] | str], *taggings: Tagging) -> None:
    """Raise an `InputError` if writing any of `paths` would replace an image or a file of a tag source."""
    existing = [Path(path) for path in paths if Path(path).is_file()]
    if not existing:
        return
    sources = {_identity(file) for tagging in taggings for file in tagging.files if file.exists()}
    for path in existing:
        if _identity(path) in sources or is_image(os.path.realpath(path)):
            cause = "it is one of your images or tag files, which bagwise never changes"
            raise bad_file(path, cause=cause, fix="Write to another place")


def _identity(path: Path) -> tuple[int, int]:
    """What stays the same through links and another letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino
