"""Excel workbooks."""

import gc
import re
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import wraps
from itertools import islice
from pathlib import Path
from typing import Any, ParamSpec

import openpyxl
from openpyxl.cell import WriteOnlyCell

from bagwise.core.errors import InputError, bad_file
from bagwise.formats.limits import MAX_CELLS, MAX_WORKBOOK_BYTES, refuse_over
from bagwise.formats.parsing import reading, xml_text
from bagwise.formats.tables.cells import guarded
from bagwise.formats.tables.sheet import HEAD_ROWS, Edits, Sheet

P = ParamSpec("P")
_MAX_ROWS, _MAX_CELL_LENGTH = 1_048_576, 32_767  # Excel's own limits.

warnings.filterwarnings("ignore", module="openpyxl")  # It warns of every style and extension that it skips.


def read_sheets(path: Path, encoding: str | None, *, head: bool) -> list[Sheet]:
    if path.suffix.lower() in (".xls", ".ods"):
        raise bad_file(path, cause="this kind of workbook is not read", fix="Save it as XLSX or CSV")
    sheets, cells = [], 0
    with reading(path, "an XLSX workbook"):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        refuse_over(path, unpacked, MAX_WORKBOOK_BYTES, "bytes when unpacked")
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            for page in book.worksheets:
                page.reset_dimensions()  # The stated ones are often wrong.
                rows = []
                for values in islice(page.iter_rows(values_only=True), HEAD_ROWS if head else _MAX_ROWS):
                    refuse_over(path, cells := cells + len(values), MAX_CELLS, "cells")
                    rows.append(["" if value is None else _text(value) for value in values])
                if page.sheet_state == "visible":
                    sheets.append(Sheet(path, rows, "XLSX", title=page.title))
    return sheets


def _failing_once(write: Callable[P, None]) -> Callable[P, None]:
    """After a failed write, the files that openpyxl leaves open fail again when they are collected.

    That would print tracebacks under the error message, so they are collected here, unheard.
    """

    @wraps(write)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> None:
        hook = sys.unraisablehook
        try:
            return write(*args, **kwargs)
        except OSError as error:
            sys.unraisablehook, failure = lambda _: None, OSError(*error.args)
        gc.collect()
        sys.unraisablehook = hook
        raise failure

    return wrapped


@_failing_once
def write_rows(path: Path, rows: Iterable[Iterable[str]]) -> None:
    table = [[_checked(text) for text in row] for row in rows]
    if len(table) > _MAX_ROWS:
        raise InputError(f"A worksheet holds at most {_MAX_ROWS:,} rows. Export csv or jsonl.")
    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet("tags")
    page.freeze_panes = "A2"
    for letter in "AB":
        page.column_dimensions[letter].width = 50
    for row in table:
        page.append([_put(WriteOnlyCell(page), text) for text in row])
    book.save(path)


@_failing_once
def write_edited(sheet: Sheet, edits: Edits, out: Path, encoding: str | None) -> None:
    """Copy the workbook with its styles, formulas and other sheets.

    A dropped row is emptied, because deleting it would leave the formulas below pointing at the wrong rows.
    """
    with reading(sheet.path, "an XLSX workbook"):
        book = openpyxl.load_workbook(
            sheet.path, keep_vba=sheet.path.suffix.lower() == ".xlsm", rich_text=True
        )
    page = book[sheet.title]
    end = max((row + 1 for row, cells in enumerate(sheet.body) if any(cells)), default=0)
    changes = edits.cells | dict(enumerate(edits.added, end))
    if new := edits.new_cells(sheet):
        filled = (row for row in range(end + len(edits.added)) if row >= end or any(sheet.body[row]))
        changes = {row: new | changes.get(row, {}) for row in filled}
    changes |= {row: dict.fromkeys(range(len(sheet.body[row])), "") for row in edits.dropped}
    changes |= {-1: dict(enumerate(edits.columns, len(sheet.names)))}
    with reading(sheet.path, "a plain table, without merged cells"):
        for row, cells in changes.items():
            for column, value in cells.items():
                _put(
                    page.cell(sheet.first_row + row, column + 1),
                    _typed(value, page.cell(sheet.first_row + row, column + 1).value),
                )
    book.save(out)


def _text(value: object) -> str:
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def _typed(text: str, old: object) -> object:
    """A flag is a number, and so is a quantity that was one. A code's leading zero needs text."""
    if isinstance(old, int | float) and re.fullmatch(r"[1-9]\d{0,14}(\.\d*[1-9])?|0\.\d*[1-9]", text):
        return float(text) if "." in text else int(text)
    return int(text) if text in ("0", "1") else _checked(text)


def _checked(text: str) -> str:
    if len(text) > _MAX_CELL_LENGTH:
        raise InputError(
            f"A worksheet's cell holds at most {_MAX_CELL_LENGTH:,} characters. Export csv or jsonl."
        )
    return xml_text(guarded(text) if text.startswith("'") else text)  # Reading takes one apostrophe off.


def _put(cell: Any, value: object) -> Any:
    """Set a cell's value. Text stays text, also when it starts with `=` and after the cell is edited."""
    cell.value = None if value == "" else value
    if isinstance(value, str) and value:
        cell.data_type = "s"
        if value[0] in "=+-@":
            cell.quotePrefix = True
    return cell
