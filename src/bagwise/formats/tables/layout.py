"""Which columns of a table name the images, and which hold the tags."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bagwise.core.errors import InputError, bad_row
from bagwise.formats.limits import MAX_CELLS, MAX_COLUMNS, refuse_over
from bagwise.formats.listing import spaced
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.tables import headers
from bagwise.formats.tables.columns import (
    NotTagsError,
    find_image_column,
    find_tag_columns,
    named_column,
    needs_option,
    not_tags,
)
from bagwise.formats.tables.file_types import read_sheets
from bagwise.formats.tables.sheet import HEADER_ROWS, Sheet
from bagwise.formats.values import some
from bagwise.images.find import is_image
from bagwise.words.codes import canonical_codes


@dataclass(frozen=True, kw_only=True)
class Layout:
    sheet: Sheet
    kind: Literal["words", "one-hot", "manifest"]
    image: int | None
    """Only a manifest can do without."""
    tags: tuple[int, ...]
    """For a manifest, its column of codes, if it has one."""
    consignment: int | None = None
    goods: int | None = None
    sure: bool = True
    """False if the tag column is only the one that is left over, or no name was seen to fit an image."""


def read_layout(path: Path, names: ImageNames, options: ReadOptions, *, head: bool = False) -> Layout:
    """Read a table, or the one sheet of a workbook that holds tags, and work out its columns."""
    sheets = read_sheets(path, options.encoding, head=head)
    if options.sheet:
        fix = f"Its sheets are: {some(sheet.title for sheet in sheets) or 'none'}"
        if not (sheets := [sheet for sheet in sheets if sheet.title.casefold() == options.sheet.casefold()]):
            raise not_tags(path, cause=f"it has no sheet {options.sheet!r}", fix=fix)
    layouts, errors = [], []
    for sheet in sheets:
        try:
            layouts.append(_layout(sheet, names, options))
        except InputError as error:
            errors.append(error)
    layouts = [layout for layout in layouts if layout.sure] or layouts
    if len(layouts) > 1:
        titles = some(layout.sheet.title for layout in layouts)
        raise needs_option(path, cause=f"several sheets hold tags ({titles})", fix="Choose one with --sheet")
    if not layouts:
        errors.sort(key=lambda error: isinstance(error, NotTagsError))
        raise errors[0] if errors else not_tags(path, cause="it has no visible sheet", fix="Check the file")
    if not head:
        _settle_long_rows(layouts[0])
    return layouts[0]


def table_columns(path: Path, options: ReadOptions) -> list[str]:
    """The names that `--image-column` and `--tag-column` take for this table."""
    sheets = read_sheets(path, options.encoding, head=True)
    chosen = [sheet for sheet in sheets if sheet.title.casefold() == (options.sheet or "").casefold()]
    for sheet in (sheets := chosen or sheets):
        _settle_header(sheet, ImageNames(path.parent, []))
    return list(dict.fromkeys(name for sheet in sheets for name in sheet.names if name))


def _layout(sheet: Sheet, names: ImageNames, options: ReadOptions) -> Layout:
    if not any(map(any, sheet.rows)):
        raise not_tags(sheet.path, cause="it is empty", fix="Fill it in, with the header image,tags")
    _settle_header(sheet, names)
    refuse_over(sheet.path, len(sheet.names), MAX_COLUMNS, "columns")
    if {*headers.FINDINGS, "probability"} <= set(sheet.keys) or "bagwiseanswers" in sheet.keys:
        fix = "Pass it to bagwise answer --from"
        raise not_tags(sheet.path, cause="it holds findings or answers, not tags", fix=fix)
    sample = [*sheet.body[:HEADER_ROWS], *spaced(sheet.body[HEADER_ROWS:], 200)]
    if options.image_column:
        image: int | None = named_column(sheet, options.image_column, "--image-column")
    else:
        image = find_image_column(sheet, sample, names)
    chosen = named_column(sheet, options.tag_column, "--tag-column") if options.tag_column else None
    if manifest := _manifest(sheet, image, chosen):
        return manifest
    if image is None:
        fix = f"Name one of its columns ({some(sheet.names)}) with --image-column"
        raise not_tags(sheet.path, cause=f"no column names the images in {names.folder}", fix=fix)
    # Totals and notes under the data would make a column of 0 and 1 look like something else.
    matched = [
        row for row, name in zip(sample, sheet.column(image, rows=sample), strict=True) if name in names
    ]
    if chosen is not None:
        return Layout(sheet=sheet, kind="words", image=image, tags=(chosen,), sure=bool(matched))
    found = find_tag_columns(sheet, matched or sample, image, about_images=bool(matched))
    refuse_over(sheet.path, len(sheet.body) * len(found.columns), MAX_CELLS, "cells of tags")
    sure = bool(matched) and found.sure
    return Layout(sheet=sheet, kind=found.kind, image=image, tags=tuple(found.columns), sure=sure)


def _settle_header(sheet: Sheet, names: ImageNames) -> None:
    """Without well-known names, the header is the last row above the first that names an image."""
    if sheet.keyed or len(headers.KNOWN.intersection(sheet.keys)) > 1:
        return
    top = [[cell.strip() for cell in row[:20] if cell.strip()] for row in sheet.rows[:HEADER_ROWS]]
    first = next(
        (at for at, row in enumerate(top) if any(is_image(own) or own in names for own in row)), None
    )
    if first is None or 0 <= sheet.header < first:
        return
    # A one-hot column may be called 1 or cat, as an image is. A file name with its suffix is data.
    if sheet.header != first or any(map(is_image, top[first])):
        sheet.move_header(max((at for at in range(first) if len(top[at]) > 1), default=-1))


def _manifest(sheet: Sheet, image: int | None, chosen: int | None) -> Layout | None:
    consignment, goods = sheet.find(headers.CONSIGNMENT), sheet.find(headers.GOODS)
    is_cargo = consignment is not None or (image is not None and sheet.keys[image].startswith("scan"))
    code = sheet.find(headers.CODE)
    if code is None and (plain := sheet.find(["code"])) is not None:
        cells = set(sheet.column(plain, rows=sheet.body[:HEADER_ROWS])) - {""}
        full_codes = sum(len(own) >= 4 for own in canonical_codes(cells).values()) * 2 > len(cells)
        code = plain if is_cargo or (goods is not None and full_codes) else None
    if chosen is not None and chosen != code:
        if not is_cargo or sheet.keys[chosen] in headers.TAGS:
            return None
        code = None if chosen == goods else chosen
    elif code is None and not (is_cargo and goods is not None and sheet.find(headers.TAGS) is None):
        return None
    if consignment is None and image is None and (consignment := sheet.find(["id", "reference"])) is None:
        return None
    tags = () if code is None else (code,)
    return Layout(sheet=sheet, kind="manifest", image=image, tags=tags, consignment=consignment, goods=goods)


def _settle_long_rows(layout: Layout) -> None:
    """Under `image;tags`, the row `a.jpg;cat;dog` has two tags. Any other row that is too long is refused."""
    sheet = layout.sheet
    if not sheet.delimiter or max(map(len, sheet.body), default=0) <= len(sheet.names):
        return
    last = len(sheet.names) - 1
    for at, row in enumerate(sheet.body):
        if extra := next((cell for cell in row[last + 1 :] if cell.strip()), None):
            if not (sheet.delimiter == ";" and layout.kind == "words" and layout.tags == (last,)):
                cause = f"it has more cells than the header ({extra[:40]!r} is left over)"
                fix = f"Separate tags with ; and put quotes around a cell that holds {sheet.delimiter!r}"
                raise bad_row(sheet.path, sheet.first_row + at, cause=cause, fix=fix)
            sheet.body[at] = (*row[:last], ";".join(row[last:]))
