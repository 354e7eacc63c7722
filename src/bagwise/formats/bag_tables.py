"""Multiple-instance data as a table with a row for each region.

`bag` names the region's bag, and `label` (0 or 1) is that bag's label. The region's own label is
`instance_label` (0 or 1) or `instance_class` (words joined by `;`). Every other column is a feature.
"""

import csv
import gzip
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bagwise.core.arrays import Bools, Floats
from bagwise.core.bags import Bags
from bagwise.core.errors import bad_file, bad_row
from bagwise.core.words import word_key
from bagwise.formats.atomic import write_atomically
from bagwise.formats.parsing import reading
from bagwise.formats.tables.cells import NO, YES, guarded, join_tags, split_tags
from bagwise.formats.tables.file_types import read_sheets
from bagwise.formats.tables.headers import header_key
from bagwise.formats.tables.sheet import HEADER_ROWS, Sheet
from bagwise.formats.values import number

NOT_FEATURES = ("bag", "label", "instancelabel", "instanceclass")


@dataclass(frozen=True, kw_only=True)
class BagTable:
    names: Sequence[str]
    bags: Bags
    concepts: dict[str, Bools]
    """The regions that show each word. Shape (regions,). `instance_label` gives the one word "positive"."""
    labels: Bools | None = None
    """The `label` of each bag, if there is that column."""

    @classmethod
    def of_classes(
        cls, names: Sequence[str], bags: Bags, classes: Sequence[Sequence[str]], labels: Bools | None = None
    ) -> "BagTable":
        """`classes` holds each region's words. A word keeps the spelling that it has first."""
        found: dict[str, tuple[str, Bools]] = {}
        for row, words in enumerate(classes):
            for word in words:
                if (key := word_key(word)) not in found:
                    found[key] = word, np.zeros(len(classes), bool)
                found[key][1][row] = True
        return cls(names=names, bags=bags, concepts=dict(found[key] for key in sorted(found)), labels=labels)

    def positive(self, word: str) -> Bools:
        """The bags that have a region with this word."""
        return np.logical_or.reduceat(self.concepts[word], self.bags.starts)


def read_bag_table(path: Path, *, classes: Path | None = None, encoding: str | None = None) -> BagTable:
    """Read a table, or a gzipped CSV. `classes` is a second one that gives `instance_class`, row by row."""
    table = _BagRows.read(path, encoding)
    names = table.cells("bag")
    if "" in names:
        row = table.numbers[names.index("")]
        raise bad_row(path, row, cause="the bag cell is empty", fix="Name the bag on each of its rows")
    worded = _BagRows.read(classes, encoding) if classes else table
    if worded.cells("bag") != names:
        raise bad_file(
            worded.sheet.path, cause=f"its bags differ from those of {path}", fix="Match them row by row"
        )
    numbers = {name: bag for bag, name in enumerate(dict.fromkeys(names))}
    owners = np.array([numbers[name] for name in names], np.intp)
    order = np.argsort(owners, kind="stable")
    bags, words = Bags(table.features()[order], np.bincount(owners)), worded.words()
    labels = None
    if "label" in table.sheet.keys:
        by_row = table.flags("label")
        labels = by_row[order][bags.starts]
        if len(odd := np.flatnonzero(by_row != labels[owners])):
            cause = f"bag {names[odd[0]]} has another label in an earlier row"
            raise bad_row(
                path, table.numbers[odd[0]], cause=cause, fix="Call the regions' labels instance_label"
            )
    return BagTable.of_classes([*numbers], bags, [words[row] for row in order], labels)


def write_bag_table(path: Path, table: BagTable) -> None:
    """Write the bags and their regions' words as a gzipped CSV."""
    with (
        write_atomically(path) as draft,
        gzip.open(draft, "wt", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(["bag", "instance_class", *(f"f{k}" for k in range(table.bags.vectors.shape[1]))])
        for row, (owner, vector) in enumerate(zip(table.bags.owners, table.bags.vectors, strict=True)):
            words = join_tags(word for word, regions in table.concepts.items() if regions[row])
            writer.writerow([guarded(table.names[owner]), guarded(words), *map(str, vector)])


@dataclass(frozen=True)
class _BagRows:
    """The rows of a sheet that are not blank, and the numbers that a person sees beside them."""

    sheet: Sheet
    rows: list[Sequence[str]]
    numbers: list[int]

    @classmethod
    def read(cls, path: Path, encoding: str | None) -> "_BagRows":
        if path.suffix.lower() == ".gz":
            with (
                reading(path, "a gzipped CSV"),
                gzip.open(path, "rt", encoding=encoding or "utf-8-sig", newline="") as file,
            ):
                sheets = [Sheet(path, list(csv.reader(file)), "CSV", delimiter=",")]
        else:
            sheets = read_sheets(path, encoding)
        for sheet in sheets:
            for position, header in enumerate(sheet.rows[:HEADER_ROWS]):
                if "bag" in map(header_key, header):
                    sheet.header = position
                    filled = {
                        n: row
                        for n, row in enumerate(sheet.body, sheet.first_row)
                        if any(map(str.strip, row))
                    }
                    return cls(sheet, [*filled.values()], [*filled])
        raise bad_file(path, cause="it has no column named bag", fix="Head it bag,instance_label,f0,f1,...")

    def cells(self, key: str) -> list[str]:
        return self.sheet.column(self.sheet.keys.index(key), rows=self.rows)

    def flags(self, key: str) -> Bools:
        cells = self.cells(key)
        for row, cell in zip(self.numbers, cells, strict=True):
            if cell.lower() not in YES and cell.lower() not in NO:
                fix = "Write 0 or 1, or put words in a column named instance_class"
                raise bad_row(self.sheet.path, row, cause=f"the label is {cell!r}", fix=fix)
        return np.array([cell.lower() in YES for cell in cells])

    def words(self) -> list[list[str]]:
        if "instanceclass" in self.sheet.keys:
            return list(map(split_tags, self.cells("instanceclass")))
        if "instancelabel" in self.sheet.keys:
            return [["positive"] if flag else [] for flag in self.flags("instancelabel")]
        return [[] for _ in self.rows]

    def features(self) -> Floats:
        sheet = self.sheet
        # A column with no name is the row index that pandas and R write.
        columns = [k for k, name in enumerate(sheet.names) if name and sheet.keys[k] not in NOT_FEATURES]
        if not (columns and self.rows):
            raise bad_file(
                sheet.path, cause="it has no features", fix="Give a row of numbers for each region"
            )
        for line, row in zip(self.numbers, self.rows, strict=True):
            if any(map(str.strip, row[len(sheet.names) :])):
                raise bad_row(sheet.path, line, cause="it is longer than the header", fix="Name every column")
        vectors = np.empty((len(self.rows), len(columns)), np.float32)
        for values, column in zip(vectors.T, columns, strict=True):
            for position, cell in enumerate(sheet.column(column, rows=self.rows)):
                value = number(cell)
                # Where commas separate the cells, one inside a cell may mark thousands or decimals.
                if not abs(value) < 1e38 or (sheet.delimiter == "," and "," in cell):
                    cause = f"the feature {sheet.names[column]} is {cell!r}, not a plain number"
                    raise bad_row(
                        sheet.path, self.numbers[position], cause=cause, fix="Mend it, or delete the column"
                    )
                values[position] = value
        return vectors
