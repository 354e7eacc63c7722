"""What a user may say about a tag source."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Where the tags are and how to read them. Whatever is `None` is worked out from the files."""

    tags: str | None = None
    """A tag file, or a folder of them."""
    vocabulary: str | None = None
    """A table of `code,description` and optionally `parent`."""
    tags_format: str | None = None
    """One of `FORMATS`, to choose among several kinds of source in one folder."""
    sheet: str | None = None
    """Which sheet of a workbook."""
    image_column: str | None = None
    tag_column: str | None = None
    separator: str | None = None
    """What stands between the tags of a cell or a text file: a character, "space" or "none"."""
    encoding: str | None = None
    """For text that is not UTF-8, UTF-16 or Windows-1252."""


FORMATS = (
    "table",
    "coco",
    "voc",
    "yolo",
    "label-studio",
    "cvat",
    "labelme",
    "text",
    "xmp",
    "folders",
    "none",
)
EXPORT_FORMATS = (
    "csv",
    "xlsx",
    "jsonl",
    "table",
    "coco",
    "voc",
    "yolo",
    "label-studio",
    "cvat",
    "labelme",
    "folders",
    "text",
    "xmp",
    "answers",
    "log",
)
