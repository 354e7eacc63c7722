"""Tags from a table: several in a cell, one to a row, or one column per word."""

import re
from collections.abc import Iterable
from pathlib import Path

from bagwise.core.errors import BagwiseError, bad_row
from bagwise.formats.listing import Listing
from bagwise.formats.tables import headers
from bagwise.formats.tables.columns import NeedsOptionError, NotTagsError
from bagwise.formats.tables.file_types import SUFFIXES
from bagwise.formats.tables.layout import Layout, read_layout
from bagwise.formats.tables.manifest import read_manifest
from bagwise.formats.tables.separators import split_cell
from bagwise.formats.tables.words import caption_columns, read_words
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.formats.values import flag

_LIKELY_NAME = re.compile("(?i)tag|label|annot|manifest|meta|keyword|class|train|coco|instances|caption")
_NEVER = re.compile(r"(?i)~\$|sample_?submission|.*to-annotate")
"""Excel's lock file, Kaggle's dummy answers, and bagwise's list of tags that need a box."""


def find(listing: Listing) -> list[Source]:
    sure: list[str] = []
    unsure: list[str] = []
    for name in listing.whole_files(*SUFFIXES, ".json"):
        path = listing.root / name
        likely, is_json = _LIKELY_NAME.search(path.name), path.suffix.lower() == ".json"
        if _NEVER.match(path.name) or (is_json and not likely):
            continue
        try:
            layout = read_layout(path, listing.names, listing.options, head=True)
        except BagwiseError as error:
            is_other = isinstance(error, NotTagsError)
            if not (is_other or is_json) and (likely or isinstance(error, NeedsOptionError)):
                unsure.append(name)  # If nothing else turns up, reading it reports the error.
            elif likely or not is_other:
                listing.passed_over.append(str(error))
            continue
        is_export = any(key.startswith("predictedprob") for key in layout.sheet.keys)
        if not is_export and (layout.sure or not is_json):  # Any JSON object looks like a map of names.
            (sure if layout.sure else unsure).append(name)
    return listing.split_sources("table", sure) + listing.split_sources("table", unsure, sure=False)


def read(source: Source, claims: TaggingBuilder) -> str:
    how = "; ".join(dict.fromkeys(_read_table(path, claims) for path in source.files))
    if claims.consignments:
        undeclared = [image for image in claims.names.images if image not in claims.consignments]
        claims.warn(source.path, "scans with no manifest", undeclared)
    return how


def _read_table(path: Path, claims: TaggingBuilder) -> str:
    layout = read_layout(path, claims.names, claims.options)
    if layout.kind == "manifest":
        return read_manifest(layout, claims)
    sheet = layout.sheet
    heading = sheet.names[layout.image or 0]
    names = sheet.column(layout.image)
    nameless = [at for at, name in enumerate(names) if not name and sheet.cell(at, layout.tags[0])]
    claims.warn(path, "rows with tags but no image name", [f"row {sheet.first_row + at}" for at in nameless])
    # The header may come again where files were joined.
    if no_names := {
        name for name in (heading, "Total", "TOTAL") if name in names and name not in claims.names
    }:
        names = ["" if name in no_names else name for name in names]
    images = list(map(claims.match(names, path, first_row=sheet.first_row).get, names))
    if (column := sheet.find(headers.SPLIT)) is not None:
        splits = zip(images, sheet.column(column), strict=True)
        claims.splits |= {image: split.lower() for image, split in splits if image and split}
    captions = caption_columns(layout, claims.options)
    hows = [_read_captions(layout, captions, images, claims)] if captions else []
    if layout.tags[0] not in captions:
        hows.insert(0, (_read_one_hot if layout.kind == "one-hot" else read_words)(layout, images, claims))
    claims.warn(path, "columns that were not read as tags", _unread_columns(layout, captions))
    kind = f"{sheet.kind}, sheet {sheet.title!r}" if sheet.title else sheet.kind
    return f"{kind} (images in column {heading!r}, {', '.join(hows)})"


def _read_captions(
    layout: Layout, columns: dict[int, str], images: list[str | None], claims: TaggingBuilder
) -> str:
    for column, separator in columns.items():
        for image, cell in zip(images, layout.sheet.column(column), strict=True):
            if image:
                for caption in split_cell(cell, separator):
                    claims.add_caption(image, caption)
    return f"captions in {', '.join(repr(layout.sheet.names[at]) for at in columns)}"


def _read_one_hot(layout: Layout, images: list[str | None], claims: TaggingBuilder) -> str:
    sheet = layout.sheet
    for column in layout.tags:
        word, cells = sheet.names[column], sheet.column(column)
        flags = {cell: flag(cell) for cell in set(cells)}
        for at, (image, cell) in enumerate(zip(images, cells, strict=True)):
            if not (image and cell):
                continue
            if flags[cell] is None:
                cause = f"column {word!r} holds {cell[:40]!r}, where 0 or 1 is expected"
                raise bad_row(sheet.path, sheet.first_row + at, cause=cause, fix="Mend the cell")
            if flags[cell] or image not in claims.words:
                claims.add(image, (word,) if flags[cell] else ())
    return f"{len(layout.tags):,} one-hot columns"


def _unread_columns(layout: Layout, captions: Iterable[int]) -> list[str]:
    """Those that a person may have meant as tags: among one-hot columns, or unnamed just after the tags."""
    sheet, after = layout.sheet, layout.tags[-1] + 1
    if layout.kind == "one-hot":
        used = {layout.image, *layout.tags, *captions}
        unused = (at for at, key in enumerate(sheet.keys) if at not in used and key not in headers.NEVER_TAGS)
        return [sheet.names[at] for at in unused if sheet.names[at]]
    unnamed = not any(sheet.names[after : after + 1])
    filled = unnamed and any(len(row) > after and row[after].strip() for row in sheet.body)
    return [f"column {after + 1}, which has no name"] if filled else []
