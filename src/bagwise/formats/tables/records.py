"""Tables of records: JSON Lines, JSON and Parquet.

A nested field becomes a column such as `objects.category`, and a list becomes its JSON text.
"""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from bagwise.core.errors import bad_file, bad_row, needs_extra
from bagwise.formats.limits import MAX_CELLS, refuse_over
from bagwise.formats.parsing import HEAD_BYTES, lines_of, parse_json, read_text, reading
from bagwise.formats.tables.sheet import HEAD_ROWS, Edits, Listed, Sheet

Record = dict[str, Any]
_KINDS = {".parquet": "Parquet", ".json": "JSON"}


def read_sheets(path: Path, encoding: str | None, *, head: bool) -> list[Sheet]:
    columns: dict[str, int] = {}
    rows = []
    with reading(path, "a table"):
        for record in _records(path, encoding, head=head):
            cells = dict(_flattened(record))
            for name in cells:
                columns.setdefault(name, len(columns))
            rows.append(tuple(cells.get(name, "") for name in columns))
            refuse_over(path, len(rows) * len(columns), MAX_CELLS, "cells")
    return [Sheet(path, [list(columns), *rows], _KINDS.get(path.suffix.lower(), "JSON Lines"), keyed=True)]


def write_edited(sheet: Sheet, edits: Edits, out: Path, encoding: str | None) -> None:
    """Copy the records. For a nested column, an edit is the `Listed` objects that it is to hold."""
    names = [*sheet.names, *edits.columns]
    kind = sheet.path.suffix.lower()
    table = _parquet(sheet.path).read() if kind == ".parquet" else None
    records = list(_records(sheet.path, encoding, head=False)) if table is None else table.to_pylist()
    kept = []
    for row, record in enumerate([*records, *(Record() for _ in edits.added)]):
        changes = edits.cells.get(row, {}) if row < len(records) else edits.added[row - len(records)]
        for column, value in (edits.new_cells(sheet) | changes if record or changes else {}).items():
            _put(record, names[column], value, like=records)
        if record and row not in edits.dropped:
            kept.append(record)
    if table is not None:
        _write_parquet(kept, table.schema, list(edits.columns), out, sheet.path)
    elif kind == ".json":
        by_name = read_text(sheet.path, encoding, head=True).lstrip().startswith("{")
        document = {record["image"]: record.get("tags") for record in kept} if by_name else kept
        out.write_text(json.dumps(document, indent=1) + "\n", "utf-8")
    else:
        write_lines(out, kept)


def write_lines(path: Path, records: Iterable[Record]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def _records(path: Path, encoding: str | None, *, head: bool) -> Iterator[Record]:
    if path.suffix.lower() == ".parquet":
        file = _parquet(path)
        light = [column.name for column in file.schema_arrow if "binary" not in str(column.type)]
        for batch in islice(file.iter_batches(HEAD_ROWS, columns=light), 1 if head else None):
            yield from batch.to_pylist()
    elif path.suffix.lower() == ".json":
        found = parse_json(read_text(path, encoding), list[Record] | Record, path)
        by_name = isinstance(found, dict)
        yield from ({"image": name, "tags": tags} for name, tags in found.items()) if by_name else found
    else:
        lines = lines_of(read_text(path, encoding, head=head))
        cut_short = head and path.stat().st_size > HEAD_BYTES
        for number, line in enumerate(lines[:-1] if cut_short else lines, 1):
            yield _record(line, path, number) if line.strip() else {}


def _record(line: str, path: Path, row: int) -> Record:
    """Unlike msgspec, `json` takes the NaN that pandas and Python write for a missing value."""
    try:
        record = json.loads(line)
    except ValueError as error:
        raise bad_row(path, row, cause=f"it is not valid JSON ({error})", fix="Mend it") from None
    if not isinstance(record, dict):
        raise bad_row(path, row, cause="it is not a JSON object", fix="Put one {...} on each line")
    return record


def _flattened(record: Record) -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
            keys = islice(dict.fromkeys(key for item in value for key in item), 100)
            value = {key: [item.get(key) for item in value] for key in keys}
        if isinstance(value, dict):
            yield from ((f"{name}.{key}", _text(inner)) for key, inner in value.items())
        else:
            yield name, _text(value)


def _text(value: Any) -> str:
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return "" if value is None or value != value else str(value)


def _put(record: Record, name: str, value: Any, *, like: list[Record]) -> None:
    outer, _, inner = name.partition(".")
    objects = record.get(outer) if inner else None
    if isinstance(value, list):
        shape = next(
            (own[outer] for own in like if own.get(outer) and _rows_of(own[outer], inner)), {inner: [""]}
        )
        record[outer] = _relisted(objects or type(shape)(), inner, value, _rows_of(shape, inner)[0])
    elif isinstance(objects, dict):
        objects[inner] = _typed(value, objects.get(inner))
    else:
        examples = (other[name] for other in islice(like, 100) if other.get(name) not in (None, "", []))
        record[name] = _typed(value, next(examples, [""] if str(value).startswith("[") else ""))


def _rows_of(objects: Record | list[Record], key: str) -> list[Record]:
    """Objects are a list of records, or a record of lists as long as the one under `key`."""
    if isinstance(objects, list):
        return objects
    count = len(objects.get(key) or ())
    lists = {
        name: items for name, items in objects.items() if isinstance(items, list) and len(items) == count
    }
    return [{name: items[at] for name, items in lists.items()} for at in range(count)]


def _relisted(objects: Record | list[Record], key: str, listed: list[Listed], example: Record) -> Any:
    old, rows = _rows_of(objects, key), []
    for at, word, bbox in listed:
        row = (dict.fromkeys(example) if at is None else old[at]) | {key: _typed(word, example.get(key))}
        rows.append(
            row | ({"bbox": bbox} | ({"area": bbox[2] * bbox[3]} if "area" in row else {}) if bbox else {})
        )
    if isinstance(objects, list):
        return rows
    return objects | {name: [row.get(name) for row in rows] for name in (rows or old or [example])[0]}


def _typed(value: Any, example: Any) -> Any:
    """The text of a cell as the type that its column has, where it can be."""
    if isinstance(example, list) and isinstance(value, str) and value.startswith("["):
        return [_typed(item, example[0]) for item in json.loads(value)]
    if isinstance(example, bool):
        return str(value).lower() in ("1", "true")
    if isinstance(example, int | float) and isinstance(value, str):
        if isinstance(example, float) and re.fullmatch(r"\d+\.\d+", value):
            return float(value)
        return int(value) if value.isdecimal() else value or None
    return value


def parquet_features(path: Path) -> Any:
    """Hugging Face's description of the columns, if it wrote the file."""
    with reading(path, "a table"):
        return json.loads((_parquet(path).schema_arrow.metadata or {}).get(b"huggingface", b"{}"))


def _parquet(path: Path) -> Any:
    with needs_extra("parquet", purpose=f"{path}: reading Parquet"):
        from pyarrow import parquet
    file = parquet.ParquetFile(path)
    refuse_over(path, file.metadata.num_rows * file.metadata.num_columns, MAX_CELLS, "cells")
    return file


def _write_parquet(records: list[Record], schema: Any, columns: list[str], out: Path, source: Path) -> None:
    import pyarrow
    from pyarrow import parquet

    try:
        table = pyarrow.Table.from_pylist(records, schema)
        for name in columns:
            table = table.append_column(name, [[record.get(name) for record in records]])
    except pyarrow.ArrowException as error:
        cause = f"a corrected tag does not fit its column's type ({error})"
        raise bad_file(source, cause=cause, fix="Export csv or jsonl") from error
    parquet.write_table(table, out)
