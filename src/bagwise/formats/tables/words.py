"""Tables whose cells hold words: a list of them, or one to a row, perhaps with a box."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from bagwise.core.errors import InputError
from bagwise.core.tags import Vocabulary
from bagwise.formats.claims import Claims
from bagwise.formats.listing import spaced
from bagwise.formats.options import ReadOptions
from bagwise.formats.parsing import parse_json
from bagwise.formats.tables import headers, separators
from bagwise.formats.tables.layout import Layout
from bagwise.formats.tables.separators import LIST, NONE, describe, find_separator, split_cell
from bagwise.formats.values import box_around, number

_MACHINE_ID = re.compile(r"/[mg]/\w+")


def read_words(layout: Layout, images: list[str | None], claims: Claims) -> str:
    sheet = layout.sheet
    separator = separator_of(layout, claims.options)
    name = cache(naming(claims.vocabulary))  # It also keeps each word in memory only once.
    denied = [cell and number(cell) == 0 for cell in sheet.column(sheet.find(headers.CONFIDENCE))]
    corners = _corners(layout)
    in_shares = not any(value > 1.01 for boxes in corners for box in boxes for value in box)
    size_columns = [sheet.find([key]) for key in headers.SIZE]
    for column in layout.tags:
        for at, (image, cell) in enumerate(zip(images, sheet.column(column), strict=True)):
            if not (image and (words := tuple(map(name, split_cell(cell, separator))))):
                continue
            if denied[at]:
                claims.absent.setdefault(image, []).extend(words)
            elif corners and len(corners[at]) == len(words):
                stated = (number(sheet.cell(at, own) or "0") for own in size_columns)
                size = (1, 1) if in_shares else claims.size(image, *stated)
                for word, box in zip(words, corners[at], strict=True):
                    claims.add_object(image, word, box_around(box[::2], box[1::2], size))
            else:
                claims.add(image, words)
    if claims.options.separator is None and (doubt := _doubt(layout, separator)):
        claims.warnings.append(f"{sheet.path.name}: {doubt}")
    return f"tags in {', '.join(repr(sheet.names[at]) for at in layout.tags[:5])}, {describe(separator)}"


def separator_of(layout: Layout, options: ReadOptions) -> str:
    """What stands between the tags in a cell of this table."""
    sheet = layout.sheet
    key = sheet.keys[layout.tags[0]]
    if options.separator is not None:
        return separators.named_separator(options.separator)
    ours = [own for own in sheet.keys if own and own not in headers.PREDICTED] == ["image", "tags"]
    if ours and not sheet.keyed and sheet.names[:2] == ["image", "tags"]:
        return ";"
    cells = list(dict.fromkeys(cell for column in layout.tags for cell in sheet.column(column) if cell))
    if separators.are_lists(cells):
        return LIST
    if key in headers.CAPTION or corner_columns(layout):
        return NONE
    if ours and (any(";" in cell for cell in cells) or not any("," in cell or "|" in cell for cell in cells)):
        return ";"  # The same header in another letter case, as a spreadsheet's user retypes it.
    expect_one = key in headers.ONE_TAG or len(layout.tags) > 1 or has_row_per_tag(layout)
    return find_separator(spaced(cells, 100_000), sheet.path, expect_one=expect_one)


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


def _corners(layout: Layout) -> list[list[Sequence[float]]]:
    """Each row's boxes as (left, top, right, bottom), from four columns or Hugging Face's `objects.bbox`."""
    sheet = layout.sheet
    if columns := corner_columns(layout):
        return [[box] for box in zip(*(map(number, sheet.column(at)) for at in columns), strict=True)]
    if (column := sheet.find(headers.NESTED_BOXES)) is None:
        return []
    shape = list[tuple[float, float, float, float]]
    rows = (parse_json(cell or "[]", shape, sheet.path, "as boxes") for cell in sheet.column(column))
    return [[(x, y, x + width, y + height) for x, y, width, height in boxes] for boxes in rows]


def _doubt(layout: Layout, separator: str) -> str:
    """A warning where the header promises several tags, and each cell was read as one."""
    sheet = layout.sheet
    cells = sorted(set(sheet.column(layout.tags[0], rows=spaced(sheet.body, 2000))) - {""})
    if separator == NONE and sheet.keys[layout.tags[0]] in headers.SEVERAL_TAGS:
        return separators.doubt_about_spaces(cells)
    if separator == ";" and not any(";" in cell for cell in cells):
        with suppress(InputError):
            if (other := find_separator(cells, sheet.path)) != NONE:
                advice = f"If they are {describe(other)}, pass --separator {other!r}."
                return f"only ; separates tags under this header. {advice}"
    return ""
