"""Reading whichever tag source a folder has."""

import csv
from collections.abc import Sequence
from pathlib import Path

from bagwise.core.tags import Tagging
from bagwise.formats.options import ReadOptions
from bagwise.formats.tables.cells import split_tags, unguarded

__all__ = ["ReadOptions", "read_tags"]


def read_tags(
    folder: Path, images: Sequence[str], options: ReadOptions, *, skip: Path | None = None
) -> Tagging:
    """The tags of `images`, from the source that `options` names or the one inside `folder`."""
    path = Path(options.tags) if options.tags else folder / "tags.csv"
    if not path.is_file():
        return Tagging()
    known = set(images)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [(unguarded(row["image"]), split_tags(unguarded(row["tags"]))) for row in csv.DictReader(file)]
    tag_sets = {image: tuple(words) for image, words in rows if words and image in known}
    return Tagging(tag_sets=tag_sets, source=path, format="table", summary=f"Read {path.name}.")
