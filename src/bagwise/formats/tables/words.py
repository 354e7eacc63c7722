"""Tables whose cells hold words: a list of them, or one to a row, perhaps with a box."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from bagwise.core.errors import InputError, bad_row
from bagwise.core.tags import Box, Vocabulary
from bagwise.formats.claims import Claims, box_around, number
from bagwise.formats.listing import spread
from bagwise.formats.options import ReadOptions
from bagwise.formats.parsing import parse_json
from bagwise.formats.tables import headers
from bagwise.formats.tables.layout import Layout
from bagwise.formats.tables.separators import (
    LIST,
    NONE,
    describe,
    find_separator,
    named_separator,
    split_cell,
)

_MACHINE_ID = re.compile(r"/[mg]/\w+")


def read_words(layout: Layout, images: list[str | None], claims: Claims) -> str:
    sheet = layout.sheet
    separator = separator_of(layout, claims.options)
    name = naming(claims.vocabulary)
    spellings: dict[str, str] = {}  # So that a word is in memory once.

    def words_in(cell: str) -> tuple[str, ...]:
        return tuple(
            [spellings.get(w) or spellings.setdefault(w, name(w)) for w in split_cell(cell, separator)]
        )

    confidences = sheet.column(sheet.find(headers.CONFIDENCE))
    for column in layout.tags:
        cells = sheet.column(column)
        for image, cell, confidence in zip(images, cells, confidences, strict=True):
            if image and cell and (words := words_in(cell)):
                if confidence and number(confidence) == 0:
                    claims.absent.setdefault(image, []).extend(words)
                else:
                    claims.add(image, words)
    for at, cell in _overflow(layout):
        if image := images[at]:
            claims.add(image, words_in(cell))
    cells = sheet.column(layout.tags[0])
    for at, image, boxes in _boxes(layout, images, claims):
        with suppress(ValueError):  # The lists of words and boxes differ in length.
            for word, box in list(zip(words_in(cells[at]), boxes, strict=True)):
                claims.add_object(image, word, box)
    if separator in (";", NONE) and not claims.options.separator:
        _doubt_separator(layout, spellings, claims)
    return (
        f"tags in {', '.join(repr(sheet.names[column]) for column in layout.tags[:5])}, {describe(separator)}"
    )


def separator_of(layout: Layout, options: ReadOptions) -> str:
    """What stands between the tags in a cell of this table."""
    sheet = layout.sheet
    key = sheet.keys[layout.tags[0]]
    if options.separator is not None:
        return named_separator(options.separator)
    ours = [name for name in sheet.keys if name and name not in headers.PREDICTED] == ["image", "tags"]
    if ours and not sheet.keyed and sheet.names[:2] == ["image", "tags"]:
        return ";"
    cells = list(dict.fromkeys(cell for column in layout.tags for cell in sheet.column(column) if cell))
    if key in headers.CAPTION:
        return LIST if cells and all(cell[0] + cell[-1] == "[]" for cell in cells) else NONE
    if ours and any(";" in cell and cell[0] != "[" for cell in cells):
        return ";"
    one = ours or key in headers.ONE_TAG or len(layout.tags) > 1 or has_row_per_tag(layout)
    if ours and any("," in cell or "|" in cell for cell in cells):
        one = False
    separator = find_separator(spread(cells, 100_000), sheet.path, expect_one=one)
    return ";" if ours and separator == NONE and not any(";" in cell for cell in cells) else separator


def has_row_per_tag(layout: Layout) -> bool:
    images = list(filter(None, layout.sheet.column(layout.image)))
    described = corner_columns(layout) or layout.sheet.find(headers.CONFIDENCE) is not None
    return bool(described) or len(set(images)) < 0.9 * len(images)


def corner_columns(layout: Layout) -> list[int]:
    keys = layout.sheet.keys
    return next(([keys.index(key) for key in four] for four in headers.CORNERS if set(four) <= set(keys)), [])


def naming(vocabulary: Vocabulary) -> Callable[[str], str]:
    """Open Images labels are machine ids, which nobody could review, so their names stand in for them."""
    return lambda word: (_MACHINE_ID.fullmatch(word) and vocabulary.descriptions.get(word.lower())) or word


def _doubt_separator(layout: Layout, words: dict[str, str], claims: Claims) -> None:
    """The header `image,tags` settles the separator, also when the cells suggest another."""
    if layout.sheet.keys[layout.tags[0]] in headers.SEVERAL_TAGS:
        with suppress(InputError):
            other = find_separator(
                [word for word in spread(list(words), 2000) if ";" not in word], layout.sheet.path
            )
            if other != NONE and not any(";" in cell for cell in layout.sheet.column(layout.tags[0])):
                advice = f"If the tags are {describe(other)}, pass --separator {other!r}"
                claims.warnings.append(f"{layout.sheet.path.name}: each cell was read as one tag. {advice}.")


def _overflow(layout: Layout) -> Iterator[tuple[int, str]]:
    """Cells to the right of the last named column: tags that were typed without quotes around them."""
    sheet = layout.sheet
    width = max(column + 1 for column, name in enumerate(sheet.names) if name)
    for at, row in enumerate(sheet.body):
        if len(row) > width and (extra := [cell.strip() for cell in row[width:] if cell.strip()]):
            if layout.tags[-1] == width - 1 and (sheet.delimiter == ";" or sheet.header < 0):
                yield from ((at, cell) for cell in extra)
            elif sheet.delimiter and len(row) > len(sheet.names):
                cause = f"it has more cells than the header ({extra[0][:40]!r} is left over)"
                fix = "Separate tags with ; or put quotes around the cell"
                raise bad_row(sheet.path, sheet.first_row + at, cause=cause, fix=fix)


def _boxes(
    layout: Layout, images: list[str | None], claims: Claims
) -> Iterator[tuple[int, str, list[Box | None]]]:
    """Each row's boxes: four columns of corners, or Hugging Face's list of [x, y, width, height]."""
    sheet = layout.sheet
    corners, nested = corner_columns(layout), sheet.find(headers.NESTED_BOXES)
    if not corners and nested is None:
        return
    sizes = zip(*(sheet.column(sheet.find([key])) for key in headers.SIZE), strict=True)
    rows: list[Any]
    if corners:
        rows = [
            [four] for four in zip(*(map(number, sheet.column(column)) for column in corners), strict=True)
        ]
    else:
        lists = (
            parse_json(cell or "[]", list[list[float]], sheet.path, "boxes") for cell in sheet.column(nested)
        )
        rows = [[(b[0], b[1], b[0] + b[2], b[1] + b[3]) for b in boxes if len(b) == 4] for boxes in lists]
    in_shares = not any(value > 1.01 for boxes in rows for four in boxes for value in four)
    for at, (image, boxes, (width, height)) in enumerate(zip(images, rows, sizes, strict=True)):
        if image:
            size = (1, 1) if in_shares else claims.size(image, number(width or "0"), number(height or "0"))
            yield at, image, [box_around(four[::2], four[1::2], size) for four in boxes]
