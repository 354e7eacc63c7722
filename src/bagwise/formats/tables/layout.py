"""Which columns of a table name the images, and which hold the tags."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bagwise.core.errors import InputError, bad_file
from bagwise.formats.claims import number, some
from bagwise.formats.listing import spread
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.tables import headers
from bagwise.formats.tables.cells import NO, YES
from bagwise.formats.tables.sheet import HEADER_ROWS, Sheet, read_sheets
from bagwise.images.find import is_image

_SAMPLE = 200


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


class NotTagsError(InputError):
    """The table is about something else."""


def read_layout(path: Path, names: ImageNames, options: ReadOptions, *, head: bool = False) -> Layout:
    """Read a table, or the one sheet of a workbook that holds tags, and work out its columns."""
    sheets = read_sheets(path, options.encoding, head=head)
    if options.sheet:
        titles = some(sheet.title for sheet in sheets)
        if not (sheets := [sheet for sheet in sheets if sheet.title.casefold() == options.sheet.casefold()]):
            raise _not_tags(path, f"it has no sheet {options.sheet!r}", f"Its sheets are: {titles or 'none'}")
    layouts, errors = [], []
    for sheet in sheets:
        try:
            layouts.append(_layout(sheet, names, options))
        except InputError as error:
            errors.append(error)
    layouts = [layout for layout in layouts if layout.sure] or layouts
    if len(layouts) > 1:
        titles = some(layout.sheet.title for layout in layouts)
        raise bad_file(path, cause=f"several sheets hold tags ({titles})", fix="Choose one with --sheet")
    if not layouts:
        errors.sort(key=lambda error: isinstance(error, NotTagsError))
        raise errors[0] if errors else _not_tags(path, "it has no visible sheet", "Check the file")
    return layouts[0]


def _layout(sheet: Sheet, names: ImageNames, options: ReadOptions) -> Layout:
    if not any(map(any, sheet.rows)):
        raise _not_tags(sheet.path, "it is empty", "Fill it in, with the header image,tags")
    _settle_header(sheet, names)
    if {*headers.FINDINGS, "probability"} <= set(sheet.keys) or "bagwiseanswers" in sheet.keys:
        raise _not_tags(
            sheet.path, "it holds findings or answers, not tags", "Pass it to bagwise answer --from"
        )
    rows = [*sheet.body[:HEADER_ROWS], *spread(sheet.body, _SAMPLE)]
    cells = [set(sheet.column(column, rows=rows)) - {""} for column in range(len(sheet.names))]
    image, seen = _image_column(sheet, cells, names, options)
    chosen = _named(sheet, options.tag_column, "--tag-column") if options.tag_column else None
    if manifest := _manifest(sheet, image, chosen):
        return manifest
    if image is None:
        fix = f"Name one of its columns ({some(sheet.names)}) with --image-column"
        raise _not_tags(sheet.path, f"no column names the images in {names.folder}", fix)
    if chosen is not None:
        return Layout(sheet=sheet, kind="words", image=image, tags=(chosen,), sure=seen)
    return _tag_columns(sheet, cells, image, seen)


def _settle_header(sheet: Sheet, names: ImageNames) -> None:
    """Without well-known names, the header is the last row above the first that names an image."""
    top = sheet.rows[:HEADER_ROWS]
    data = (
        at for at, row in enumerate(top) if any(is_image(cell.strip()) or cell in names for cell in row[:20])
    )
    first = next(data, None)
    if sheet.keyed or first is None or 0 <= sheet.header < first:
        return
    above = [at for at in range(first) if sum(bool(cell.strip()) for cell in top[at]) > 1]
    if sheet.header != first or not any(cell.isdigit() for cell in top[first]):
        sheet.header = above[-1] if above else -1


def _image_column(
    sheet: Sheet, cells: list[set[str]], names: ImageNames, options: ReadOptions
) -> tuple[int | None, bool]:
    """The column, and whether its names were seen to fit images."""
    if options.image_column:
        return _named(sheet, options.image_column, "--image-column"), True
    named = sheet.find(headers.IMAGE)
    if named is not None and sum(cell in names for cell in cells[named]) * 2 > len(cells[named]):
        return named, True
    # A column of counts or classes may hold a few numbers that are also the names of images.
    open_to = [column for column, key in enumerate(sheet.keys) if key not in headers.TAGS and cells[column]]
    hits = {column: sum(cell in names for cell in cells[column]) for column in open_to}
    best = max(hits, key=lambda column: (hits[column], column == named), default=None)
    if best is None or not hits[best]:
        return named, False
    return best, True


def _manifest(sheet: Sheet, image: int | None, chosen: int | None) -> Layout | None:
    consignment, goods = sheet.find(headers.CONSIGNMENT), sheet.find(headers.GOODS)
    by_scan = image is not None and sheet.keys[image].startswith("scan")
    code = sheet.find((*headers.CODE, "code") if consignment is not None or by_scan else headers.CODE)
    if chosen is not None and (consignment is not None or by_scan):
        code, goods = (None, goods) if chosen == goods else (chosen, goods)
    elif chosen not in (None, code):
        return None
    if code is None:
        if sheet.find(headers.TAGS) is not None or goods is None or (consignment is None and not by_scan):
            return None
    elif consignment is None and image is None:
        return None
    tags = () if code is None else (code,)
    return Layout(sheet=sheet, kind="manifest", image=image, tags=tags, consignment=consignment, goods=goods)


def _tag_columns(sheet: Sheet, cells: list[set[str]], image: int, seen: bool) -> Layout:
    def layout(
        columns: list[int], *, kind: Literal["words", "one-hot"] = "words", sure: bool = True
    ) -> Layout:
        return Layout(sheet=sheet, kind=kind, image=image, tags=tuple(columns), sure=seen and sure)

    keys = sheet.keys
    others = [column for column, key in enumerate(keys) if column != image and key not in headers.NEVER_TAGS]
    others = [column for column in others if not sheet.names[column].startswith("predicted.")]
    if sheet.header < 0:
        return layout(others, sure=False)
    others = [column for column in others if sheet.names[column]]
    flags = [column for column in others if {cell.lower() for cell in cells[column]} <= YES | NO]
    wordy = [column for column in others if any(number(cell) != number(cell) for cell in cells[column])]
    named = [column for column in others if keys[column] in headers.TAGS]
    if sum(bool(cells[column]) for column in flags) > 1 and len(flags) == len(others):
        return layout(flags, kind="one-hot")
    if len(named := [column for column in named if column in wordy] or named) > 1:
        named = [column for column in named if keys[column] in ("tags", "keywords")] or named
    if len(named) == 1:
        return layout(named)
    if numbered := [column for column in others if re.sub(r"\d+$", "", keys[column]) in headers.ONE_TAG]:
        if not named:
            return layout(numbered)
    elif not named and sum(bool(cells[column]) for column in flags) > 1:
        return layout(_whole_flags(sheet, flags, others), kind="one-hot")
    if not named and (caption := sheet.find(headers.CAPTION)) is not None:
        return layout([caption])
    if len(others) == 1 and not any("." in cell for cell in cells[others[0]] if others != wordy):
        return layout(others, kind="one-hot" if flags and cells[flags[0]] else "words", sure=False)
    fix = f"Name one of its columns ({some(sheet.names)}) with --tag-column"
    if not named and not (seen and wordy):
        raise _not_tags(sheet.path, "no column holds tags", fix)
    raise bad_file(sheet.path, cause="it is unclear which column holds the tags", fix=fix)


def _whole_flags(sheet: Sheet, flags: list[int], others: list[int]) -> list[int]:
    """Also the columns of 0 and 1 with a stray value, so that reading reports it and no word is lost."""

    def mostly_flags(column: int) -> bool:
        cells = [cell.lower() for cell in sheet.column(column, rows=spread(sheet.body, _SAMPLE)) if cell]
        return sum(cell in YES or cell in NO for cell in cells) >= 0.75 * len(cells)

    return [column for column in others if column in flags or mostly_flags(column)]


def _named(sheet: Sheet, name: str, option: str) -> int:
    column = sheet.find([headers.header_key(name)])
    if column is None:
        fix = f"Give {option} one of its columns: {some(sheet.names, 30)}"
        raise bad_file(sheet.path, cause=f"it has no column {name!r}", fix=fix)
    return column


def _not_tags(path: Path, cause: str, fix: str) -> NotTagsError:
    return NotTagsError(*bad_file(path, cause=cause, fix=fix).args)
