"""CSV and TSV, as people and spreadsheets save them."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from bagwise.core.errors import bad_row
from bagwise.formats.parsing import decode, read_bytes, read_decoded
from bagwise.formats.tables.cells import guarded
from bagwise.formats.tables.sheet import HEAD_ROWS, HEADER_ROWS, Edits, Sheet, known_header

_DELIMITERS = ",;\t|"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def read_sheets(path: Path, encoding: str | None, *, head: bool) -> list[Sheet]:
    text, encoding = read_decoded(path, encoding, head=head)
    text = text.rstrip("\x1a")  # Old Windows tools end a file with Ctrl-Z.
    delimiter = _delimiter(text)
    if head:
        return [Sheet(path, _first_rows(text, delimiter, HEAD_ROWS), "CSV", delimiter=delimiter)]
    rows: list[Sequence[str]] = []
    reader = _reader(_lines(text), delimiter)
    try:
        rows.extend(map(tuple, reader))
    except csv.Error:
        cause = f"a cell is longer than the limit of {csv.field_size_limit():,} characters"
        raise bad_row(path, len(rows) + 1, cause=cause, fix="Look for a quote that is not closed") from None
    if reader.line_num > len(rows):
        _refuse_open_quote(path, text, delimiter, rows)
    kind = ("TSV" if delimiter == "\t" else "CSV") + ("" if encoding == "utf-8" else f" in {encoding}")
    return [Sheet(path, rows, kind, delimiter=delimiter)]


def write_rows(path: Path, rows: Iterable[Iterable[str]]) -> None:
    """Write a new table whose cells stay text in a spreadsheet."""
    csv.writer(text := io.StringIO()).writerows(map(guarded, row) for row in rows)
    path.write_bytes(_for_spreadsheets(text.getvalue()))


def encoded_like(text: str, original: bytes, encoding: str | None) -> bytes:
    """In the encoding of `original`, with its byte-order mark; in UTF-8 if a new word does not fit that."""
    try:
        return next(filter(original.startswith, _MARKS), b"") + text.encode(
            decode(original, encoding).encoding
        )
    except UnicodeEncodeError:
        return _for_spreadsheets(text)


def _for_spreadsheets(text: str) -> bytes:
    """Excel takes a file for UTF-8 only if it has the mark. Plain ASCII needs none, which suits scripts."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def write_edited(sheet: Sheet, edits: Edits, out: Path, encoding: str | None) -> None:
    """Copy the file with its encoding and line ends. A cell that does not change keeps its bytes."""
    data = read_bytes(sheet.path)
    text, is_plain = decode(data, encoding).text, data.isascii() and not encoding
    lines = list(_lines(text.rstrip("\x1a")))
    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    filler = edits.new_cells(sheet)
    changes = edits.cells | {-1: dict(enumerate(edits.columns, len(sheet.names)))}
    reader = _reader(lines, sheet.delimiter)
    parts, start = [], 0
    for row, cells in enumerate(reader, -sheet.header - 1):
        line, start = "".join(lines[start : reader.line_num]), reader.line_num
        if new := (filler if row >= 0 and cells else {}) | changes.get(row, {}):
            if row >= 0 and len(cells) > len(sheet.body[row]):  # Its tags ran on into further cells.
                new = dict(enumerate(sheet.body[row])) | new
                line = ""
            line = _edited(line.rstrip("\r\n"), new, sheet) + ending
        if row not in edits.dropped:
            parts.append(line)
    if edits.added and parts and not parts[-1].endswith(("\r", "\n")):
        parts.append(ending)
    text = "".join([*parts, *(_edited("", filler | cells, sheet) + ending for cells in edits.added)])
    out.write_bytes(_for_spreadsheets(text) if is_plain else encoded_like(text, data, encoding))


def _edited(line: str, changes: dict[int, Any], sheet: Sheet) -> str:
    """One row with new text in some cells. Each keeps the spaces before it, and its quotes."""
    mark = re.escape(sheet.delimiter)
    cells = re.findall(rf'((?: *+"(?:[^"]|"")*+")?[^{mark}]*+){mark}', line + sheet.delimiter)
    cells += [""] * (max(len(sheet.names), max(changes) + 1) - len(cells))
    for column, value in changes.items():
        old, text = cells[column], guarded(str(value))
        quoted = old.lstrip(" ").startswith('"') or re.search(f'[{mark}"\r\n]', text)
        spaces = " " * (len(old) - len(old.lstrip(" ")))
        cells[column] = spaces + ('"' + text.replace('"', '""') + '"' if quoted else text)
    return sheet.delimiter.join(cells)


def _lines(text: str) -> Iterator[str]:
    """Unlike `StringIO` this makes no copy of the text, and unlike `splitlines` it knows only CR and LF."""
    return map(re.Match.group, _LINE.finditer(text))


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _first_rows(text: str, delimiter: str, count: int) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # Reading the whole file reports it.
        rows.extend(islice(_reader(_lines(text), delimiter), count))
    return rows


def _delimiter(text: str) -> str:
    """The one that shows a header, else the one that ends the first cell in most rows.

    `csv.Sniffer` counts characters, and so takes the `;` between tags for the one between columns.
    """

    def fit(delimiter: str) -> tuple[int, int]:
        rows = _first_rows(text, delimiter, HEADER_ROWS)
        return known_header(rows)[0], sum(len(row) > 1 and not re.search("[,;\t|]", row[0]) for row in rows)

    return max(_DELIMITERS, key=fit)


def _refuse_open_quote(path: Path, text: str, delimiter: str, rows: Sequence[Sequence[str]]) -> None:
    """A quote that is never closed swallows the rows below it into one cell."""
    lines = _lines(text)
    for number, row in enumerate(rows, 1):
        own = [next(lines)]
        breaks = sum(len(re.findall(r"\r\n?|\n", cell)) for cell in row)
        own += islice(lines, breaks)
        try:
            if breaks:
                list(_reader(own, delimiter, strict=True))
        except csv.Error:
            cause = "a quote opens here and is not closed"
            raise bad_row(path, number, cause=cause, fix="Close it or remove it") from None
