"""Telling the image column and the tag columns by their names and by a sample of their cells."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from bagwise.core.errors import InputError, bad_file
from bagwise.formats.names import ImageNames
from bagwise.formats.tables import headers
from bagwise.formats.tables.sheet import Sheet
from bagwise.formats.values import flag, number, some
from bagwise.images.find import is_image

Rows = Sequence[Sequence[str]]


class NotTagsError(InputError):
    """The table is about something else."""


class NeedsOptionError(InputError):
    """The table may well hold tags, but an option must say where."""


class TagColumns(NamedTuple):
    columns: list[int]
    kind: Literal["words", "one-hot"] = "words"
    sure: bool = True


def not_tags(path: Path, *, cause: str, fix: str) -> NotTagsError:
    return NotTagsError(*bad_file(path, cause=cause, fix=fix).args)


def needs_option(path: Path, *, cause: str, fix: str) -> NeedsOptionError:
    return NeedsOptionError(*bad_file(path, cause=cause, fix=fix).args)


def named_column(sheet: Sheet, name: str, option: str) -> int:
    column = sheet.names.index(name) if name in sheet.names else sheet.find([headers.header_key(name)])
    if column is None:
        fix = f"Give {option} one of its columns: {some(sheet.names, 30)}"
        raise needs_option(sheet.path, cause=f"it has no column {name!r}", fix=fix)
    return column


def find_image_column(sheet: Sheet, sample: Rows, names: ImageNames) -> int | None:
    """The column in which most cells name an image, else the one with a name such as `image`."""
    named = sheet.find(headers.IMAGE)
    is_manifest = sheet.find(headers.CONSIGNMENT) is not None

    def hits(column: int) -> int:
        cells = set(sheet.column(column, rows=sample)) - {""}
        found = [cell for cell in cells if cell in names]
        if sheet.keys[column] in headers.IMAGE or any(map(is_image, found)):
            return len(found)
        # Quantities and classes may hold a few numbers that are also the names of images.
        if is_manifest or sheet.keys[column] in headers.TAGS:
            return 0
        is_id = column == 0 or sheet.keys[column] in ("id", "name")
        return len(found) if is_id or len(found) * 2 > max(len(cells), len(sample) / 2) else 0

    if named is not None and hits(named) * 2 > len(set(sheet.column(named, rows=sample))):
        return named
    counts = [hits(column) for column in range(len(sheet.names))]
    best = max(range(len(counts)), key=lambda column: (counts[column], column == named), default=None)
    return best if best is not None and counts[best] else named


def find_tag_columns(sheet: Sheet, sample: Rows, image: int, *, about_images: bool) -> TagColumns:
    """A column with a name such as `tags`, else `tag1`, `tag2`..., else one-hot columns, else a caption."""
    keys = sheet.keys
    others = [at for at, name in enumerate(sheet.names) if at != image and _may_hold_tags(name, keys[at])]
    if sheet.header < 0 and others:
        return TagColumns(others, sure=False)
    cells = {at: list(filter(None, sheet.column(at, rows=sample))) for at in others}
    # A stray value does not disqualify a column: reading reports it, and no word is lost unnoticed.
    flags = [
        at for at in others if sum(flag(cell) is not None for cell in cells[at]) >= 0.75 * len(cells[at])
    ]
    one_hot = sum(bool(cells[at]) for at in flags) > 1
    worded = [at for at in others if any(math.isnan(number(cell)) for cell in cells[at])]
    named = [at for at in others if keys[at] in headers.TAGS and not (one_hot and at in flags and cells[at])]
    named = [at for at in named if at in worded] or named
    named = [at for at in named if keys[at] in ("tags", "keywords")] or named
    fix = f"Name one of its columns ({some(sheet.names)}) with --tag-column"
    unclear = needs_option(sheet.path, cause="it is unclear which column holds the tags", fix=fix)
    numbered = [
        at for at in others if keys[at].rstrip("0123456789") in headers.ONE_TAG and keys[at][-1].isdigit()
    ]
    if len(named) > 1:
        raise unclear
    if numbered and not one_hot:
        return TagColumns([at for at in named if keys[at] in headers.ONE_TAG] + numbered)
    if named and sheet.names[named[0]] == "tags" and "".join(cells[named[0]][:1]).startswith("["):
        named += [at for at in others if keys[at] == "objectscategory"]  # As bagwise writes JSON Lines.
    if named:
        return TagColumns(named)
    if one_hot:
        return TagColumns(flags, "one-hot")
    if (caption := sheet.find([*headers.CAPTION, "caption0", "caption1"])) is not None:
        return TagColumns([caption])
    if len(others) == 1 and cells[others[0]] and (worded or all(map(str.isdigit, cells[others[0]]))):
        return TagColumns(others, "one-hot" if flags else "words", sure=False)
    if about_images and worded:
        raise unclear
    raise not_tags(sheet.path, cause="no column holds tags", fix=fix)


def _may_hold_tags(name: str, key: str) -> bool:
    return bool(name) and key not in headers.NEVER_TAGS and not name.startswith("predicted.")
