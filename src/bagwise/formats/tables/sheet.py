"""A table of any file type, as rows of text."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from bagwise.formats.tables.cells import unguarded
from bagwise.formats.tables.headers import KNOWN, header_key

HEADER_ROWS = 50
"""How far down the header may be."""
HEAD_ROWS = 2000
"""How many rows are read to tell what a table is."""


@dataclass
class Sheet:
    """Every row of a table, titles and empty rows too."""

    path: Path
    rows: Sequence[Sequence[str]]
    kind: str
    """The file type, for messages."""
    title: str = ""
    """Its name in a workbook."""
    delimiter: str = ""
    keyed: bool = False
    """Whether it was made from records. The first row then holds their keys, and is not in the file."""
    header: int = -1
    """The position of the header row; -1 if there is none."""

    def __post_init__(self) -> None:
        self.header = 0 if self.keyed else known_header(self.rows)[1]

    @property
    def first_row(self) -> int:
        """The number that a person sees beside the first row under the header."""
        return 1 if self.keyed else self.header + 2

    @cached_property
    def body(self) -> list[Sequence[str]]:
        return list(self.rows[self.header + 1 :])

    @cached_property
    def names(self) -> list[str]:
        """The columns' names; their numbers if there is no header."""
        if self.header < 0:
            return [str(number + 1) for number in range(max(map(len, self.rows), default=0))]
        return [unguarded(name.strip()) for name in self.rows[self.header]]

    @cached_property
    def keys(self) -> list[str]:
        return list(map(header_key, self.names))

    def move_header(self, position: int) -> None:
        self.header = position
        for name in ("body", "names", "keys"):
            vars(self).pop(name, None)

    def find(self, keys: Collection[str]) -> int | None:
        """The column with the earliest of these names."""
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def column(self, column: int | None, *, rows: Sequence[Sequence[str]] | None = None) -> list[str]:
        """The cells under the header, without surrounding spaces. A column that is not there is empty."""
        rows = self.body if rows is None else rows
        if column is None:
            return [""] * len(rows)
        cells = [row[column].strip() if column < len(row) else "" for row in rows]
        return cells if self.keyed else [unguarded(cell) if cell[:1] == "'" else cell for cell in cells]

    def cell(self, row: int, column: int | None) -> str:
        return self.column(column, rows=[self.body[row]])[0]


class Listed(NamedTuple):
    """One object of a nested column's new value."""

    at: int | None
    """Its place in the old list; `None` if it is added."""
    word: str
    bbox: list[float] | None
    """`None` keeps the old."""


@dataclass
class Edits:
    """Changes to a sheet. Rows are positions in its `body`."""

    cells: dict[int, dict[int, Any]] = field(default_factory=dict)
    """New values, by row and column."""
    dropped: set[int] = field(default_factory=set)
    added: list[dict[int, Any]] = field(default_factory=list)
    """Rows for the end, as values by column."""
    columns: dict[str, str] = field(default_factory=dict)
    """Columns to add on the right, each with the value for the rows that `cells` gives none."""

    def new_cells(self, sheet: Sheet) -> dict[int, Any]:
        return dict(enumerate(self.columns.values(), len(sheet.names)))


def known_header(rows: Sequence[Sequence[str]]) -> tuple[int, int]:
    """How many well-known column names the best row has, and its position; (0, -1) if there is none.

    A title has one cell, and a row of data may hold the tag "label", so the row needs several cells, and
    either two known names or nothing as wide above it.
    """
    best, widest = (0, -1), 0
    for position, row in enumerate(rows[:HEADER_ROWS]):
        cells = [cell for cell in row if cell.strip()]
        known = len(KNOWN.intersection(map(header_key, cells[:200])))
        if len(cells) > 1 and known > best[0] and (known > 1 or len(cells) > widest):
            best = (known, position)
        widest = max(widest, len(cells))
    return best
