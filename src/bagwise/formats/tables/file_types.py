"""Which module reads and copies each type of table."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

from bagwise.formats.tables import delimited, records
from bagwise.formats.tables.sheet import Sheet

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson", ".parquet")


def file_type(path: Path) -> ModuleType:
    """The module that has `read_sheets` and `write_edited` for this file."""
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        return import_module("bagwise.formats.tables.workbook")  # openpyxl takes long to import.
    return records if suffix in (".jsonl", ".ndjson", ".json", ".parquet") else delimited


def read_sheets(path: Path, encoding: str | None = None, *, head: bool = False) -> list[Sheet]:
    """The tables in a file; only a workbook has several. With `head`, just their first rows."""
    return file_type(path).read_sheets(path, encoding, head=head)
