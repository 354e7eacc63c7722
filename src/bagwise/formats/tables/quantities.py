"""A manifest's quantities, as people type them: `12`, `1,200 pcs`, `2,5 t`, `1.234,5`."""

import re
from collections.abc import Collection
from typing import NamedTuple

from bagwise.core.tags import Amount
from bagwise.core.words import word_key
from bagwise.formats.tables import headers
from bagwise.formats.tables.sheet import Sheet

_NUMBER = r"\d(?:[\d.,'’ ]{0,24}\d)?|[.,]\d+|\d(?:[.,]\d+)?e[-+]?\d\d?"
_CELL = re.compile(rf"(?:x ?)?(?P<number>{_NUMBER}) ?(?P<unit>[^\W\d_]\D*(?:(?<=m)[23])?)?")
_NUMBERS = {
    ".": re.compile(
        r"(?:[1-9]\d{0,2}(?:(?:,\d\d)*(?:[,'’ ]\d{3})+)|\d*)(?:\.\d+)?"
    ),  # Also India's 1,00,000.
    ",": re.compile(r"(?:[1-9]\d{0,2}(?:[.'’ ]\d{3})+|\d*)(?:,\d+)?"),
}
"""What a number may look like, by its decimal mark."""
_SPELLINGS = {
    "": "x pc pcs pce piece pieces ea each u unit units no nos nr item items p/st st stk stück c62 h87",
    "kg": "kgs kgm kilo kilos kilogram kilograms",
    "g": "gr gram grams",
    "t": "mt tne tonne tonnes",
    "lb": "lbs pound pounds",
    "l": "ltr litre litres liter liters",
    "m": "mtr metre metres meter meters",
    "m2": "m² sqm",
    "m3": "m³ cbm",
    "cartons": "carton ctn ctns ct",
    "boxes": "box bx",
    "packages": "package pkg pkgs pk",
    "pallets": "pallet plt plts",
    "pairs": "pair pr prs",
    "sets": "set",
    "dozen": "doz dz dozens",
}
_UNITS = {spelling: unit for unit, others in _SPELLINGS.items() for spelling in (unit, *others.split())}
_COUNTED = frozenset(("", "cartons", "boxes", "packages", "pallets", "pairs", "sets"))
"""Units that come only in whole numbers."""


class Quantities(NamedTuple):
    column: int | None
    amounts: list[Amount | None]
    """One for every row of the sheet's body; `None` where it is empty or unclear."""
    decimal_mark: str = ""
    """Empty if no cell shows it."""


def read_quantities(sheet: Sheet) -> Quantities:
    """The unit is the one in the cell, else in a column of units, else in the header; else it is a count."""
    column = sheet.find(headers.QUANTITY)
    if column is None and not any(headers.MONEY.search(key) for key in sheet.keys):
        column = sheet.find(["amount"])  # On an invoice it is the price.
    if column is None and (column := sheet.find(headers.WEIGHT)) is None:
        return Quantities(None, [None] * len(sheet.body))
    is_weight = sheet.keys[column] in headers.WEIGHT
    named = (_UNITS[word] for word in re.findall(r"\w+", word_key(sheet.names[column])) if _UNITS.get(word))
    usual = next(named, "by weight" if is_weight else "")
    cells = [_CELL.fullmatch(word_key(cell)) for cell in sheet.column(column)]
    # In a workbook or in records a number is no text, and reaches us with a point.
    mark = _decimal_mark({cell["number"] for cell in cells if cell}) or ("" if sheet.delimiter else ".")
    stated = sheet.column(sheet.find(headers.WEIGHT_UNIT if is_weight else headers.UNIT))
    units = [(cell and cell["unit"]) or unit or usual for cell, unit in zip(cells, stated, strict=True)]
    amounts = [cell and _amount(cell["number"], unit, mark) for cell, unit in zip(cells, units, strict=True)]
    return Quantities(column, amounts, mark)


def retyped(cell: str, quantity: float, decimal_mark: str) -> str:
    """The cell with another number in it. Its unit stays."""
    number = f"{quantity:.6f}".rstrip("0").rstrip(".").replace(".", decimal_mark or ".")
    found = _CELL.fullmatch(cell.lower())
    return cell[: found.start("number")] + number + cell[found.end("number") :] if found else number


def _readings(number: str) -> dict[str, float]:
    """Its value under each decimal mark that fits it."""
    if "e" in number:
        return dict.fromkeys(_NUMBERS, float(number.replace(",", ".")))
    return {
        mark: float(re.sub(rf"[^\d{mark}]", "", number).replace(",", "."))
        for mark, shape in _NUMBERS.items()
        if shape.fullmatch(number)
    }


def _decimal_mark(numbers: Collection[str]) -> str:
    """The one that numbers such as `2,5` or `1,200.5` show, if they agree."""
    marks = {mark for readings in map(_readings, numbers) if len(readings) == 1 for mark in readings}
    if not marks and all(re.search(r"[.,]000$", number) for number in numbers):
        marks = {number[-4] for number in numbers}  # Stock systems print every quantity to three decimals.
        return marks.pop() if len(marks) == 1 and len(numbers) > 2 else ""
    return marks.pop() if len(marks) == 1 else ""


def _amount(number: str, unit: str, mark: str) -> Amount | None:
    unit = word_key(unit).rstrip(".")
    unit = _UNITS.get(unit, unit)
    readings = _readings(number)
    values = set(readings.values())
    if len(values) > 1 and unit in _COUNTED and not (mark and readings[mark].is_integer()):
        values = {max(values)}  # Nobody declares 1.2 pieces, or writes 1.000 among other whole numbers.
    elif len(values) > 1 and mark:
        values = {readings[mark]}
    return Amount(values.pop(), unit) if len(values) == 1 else None
