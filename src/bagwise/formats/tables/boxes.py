"""The boxes of a table: in four columns of corners, or in Hugging Face's `objects.bbox`."""

from collections.abc import Sequence

from bagwise.core.tags import Box
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_json
from bagwise.formats.tables import headers
from bagwise.formats.tables.layout import Layout
from bagwise.formats.values import Size, box_at, number


def corner_columns(layout: Layout) -> list[int]:
    keys = layout.sheet.keys
    return next(([keys.index(key) for key in four] for four in headers.CORNERS if set(four) <= set(keys)), [])


class TableBoxes:
    def __init__(self, layout: Layout, names: ImageNames) -> None:
        self._sheet, self._names = layout.sheet, names
        self.columns = corner_columns(layout)
        nested = [at for at in layout.tags if layout.sheet.keys[at] in headers.NESTED_TAGS]
        self._corners = self._read()
        self.classes = (nested or layout.tags) if self._corners else nested
        """The columns whose words are objects, each in one place."""
        self._in_shares = not any(value > 1.01 for boxes in self._corners for box in boxes for value in box)
        self._size_columns = [layout.sheet.find([key]) for key in headers.SIZE]

    def __bool__(self) -> bool:
        return bool(self._corners)

    def of(self, row: int, image: str, count: int) -> list[Box | None]:
        """A box for each of a row's `count` words, or none if it has another number of them."""
        if not self._corners or len(self._corners[row]) != count:
            return [None] * count
        size = self._size(row, image)
        return [box_at(left, top, right, bottom, size) for left, top, right, bottom in self._corners[row]]

    def numbers(self, box: Box, row: int | None, image: str) -> list[float]:
        """A box as the table writes it, for an image whose size `row` may state."""
        left, top, right, bottom = (
            share * side for share, side in zip(box, self._size(row, image) * 2, strict=True)
        )
        values = (left, top, right, bottom) if self.columns else (left, top, right - left, bottom - top)
        return [round(value, 6) if self._in_shares else round(value) for value in values]

    def _size(self, row: int | None, image: str) -> Size:
        if self._in_shares:
            return 1, 1
        width, height = (
            None if row is None else number(self._sheet.cell(row, at)) for at in self._size_columns
        )
        return self._names.stated_size(image, width, height)

    def _read(self) -> list[list[Sequence[float]]]:
        sheet = self._sheet
        if self.columns:
            return [
                [box] for box in zip(*(map(number, sheet.column(at)) for at in self.columns), strict=True)
            ]
        if (column := sheet.find(headers.NESTED_BOXES)) is None:
            return []
        shape = list[tuple[float, float, float, float]]
        rows = (parse_json(cell or "[]", shape, sheet.path, "as boxes") for cell in sheet.column(column))
        return [[(x, y, x + width, y + height) for x, y, width, height in boxes] for boxes in rows]
