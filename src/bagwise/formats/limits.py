"""The most that a tag source may hold. Each limit is above what real collections bring."""

from pathlib import Path

from bagwise.core.errors import bad_file

MAX_FILE_BYTES = 4_000_000_000
"""A table or a JSON file. COCO's training annotations are an eighth of this."""
MAX_WORKBOOK_BYTES = 1_000_000_000
"""An XLSX file, unpacked."""
MAX_SIDECAR_BYTES = 20_000_000
"""A file about one image: VOC, YOLO, words or XMP."""
MAX_YAML_BYTES = 2_000_000
MAX_CELLS = 100_000_000
"""Of XLSX, Parquet and JSON records, where a small file can describe a huge table, and of tag columns."""
MAX_CLASSES = 1_000_000
"""YOLO's class numbers."""
MAX_COLUMNS = 50_000
MAX_NESTING = 100
MAX_TAGS_PER_IMAGE = 10_000
MAX_TAG_LENGTH = 10_000


def refuse_over(path: Path, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        cause = f"it holds more than the limit of {limit:,} {unit}"
        raise bad_file(path, cause=cause, fix="Check that it is the right file, or split it")
