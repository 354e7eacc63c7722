"""Tags from a table: several in a cell, one to a row, or one column per word."""

import re
from pathlib import Path

from bagwise.core.errors import BagwiseError, bad_row
from bagwise.formats.claims import Claims, Source
from bagwise.formats.listing import Listing
from bagwise.formats.tables import headers
from bagwise.formats.tables.cells import NO, YES
from bagwise.formats.tables.layout import Layout, NotTagsError, read_layout
from bagwise.formats.tables.manifest import read_manifest
from bagwise.formats.tables.sheet import SUFFIXES
from bagwise.formats.tables.words import read_words

_LIKELY_NAME = re.compile("tag|label|annotation|manifest|metadata|keyword|class|train", re.IGNORECASE)
_NEVER = re.compile(
    r"(^|/)(~\$|sample_?submission)[^/]*$", re.IGNORECASE
)  # Excel's lock file; Kaggle's dummy.


def find(listing: Listing) -> list[Source]:
    found: dict[bool, list[str]] = {True: [], False: []}
    for name in listing.whole_files(*SUFFIXES, ".json"):
        path = listing.root / name
        if _NEVER.search(name) or (name.lower().endswith(".json") and not _LIKELY_NAME.search(path.name)):
            continue
        try:
            layout = read_layout(path, listing.names, listing.options, head=True)
            if not any(key.startswith("predictedprob") for key in layout.sheet.keys):  # Else it is an export.
                found[layout.sure].append(name)
        except NotTagsError:
            continue
        except BagwiseError as error:
            if _LIKELY_NAME.search(path.name) or "--" in str(error):
                found[False].append(name)  # If nothing else turns up, reading it reports the error.
            else:
                listing.warnings.append(f"Not read as tags: {error}")
    return [
        source for sure, names in found.items() for source in listing.split_sources("table", names, sure=sure)
    ]


def read(source: Source, claims: Claims) -> str:
    return "; ".join(dict.fromkeys(_read_table(path, claims) for path in source.files))


def _read_table(path: Path, claims: Claims) -> str:
    layout = read_layout(path, claims.names, claims.options)
    sheet = layout.sheet
    if layout.kind == "manifest":
        return read_manifest(layout, claims)
    names = sheet.column(layout.image)
    for at, name in enumerate(names):
        if name and headers.header_key(name) == sheet.keys[layout.image or 0] if len(name) < 12 else False:
            names[at] = name if name in claims.names else ""  # The header again, where files were joined.
    found = claims.match(names, path, first_row=sheet.first_row)
    images = list(map(found.get, names))
    if (split := sheet.find(headers.SPLIT)) is not None:
        claims.splits |= {
            image: cell for image, cell in zip(images, sheet.column(split), strict=True) if image and cell
        }
    nameless = (at for at, name in enumerate(names) if not name)
    orphans = [at for at in nameless if sheet.cell(at, layout.tags[0])]
    claims.warn(path, "rows with tags but no image name", [f"row {sheet.first_row + at}" for at in orphans])
    how = (
        _read_one_hot(layout, images, claims)
        if layout.kind == "one-hot"
        else read_words(layout, images, claims)
    )
    kind = f"{sheet.kind}, sheet {sheet.title!r}" if sheet.title else sheet.kind
    return f"{kind} (images in column {sheet.names[layout.image or 0]!r}, {how})"


def _read_one_hot(layout: Layout, images: list[str | None], claims: Claims) -> str:
    sheet = layout.sheet
    for column in layout.tags:
        word = (sheet.names[column],)
        for at, (image, cell) in enumerate(zip(images, sheet.column(column), strict=True)):
            if not (image and cell):
                continue
            if cell.lower() in YES:
                claims.add(image, word)
            elif cell.lower() not in NO:
                cause = f"column {word[0]!r} holds {cell[:40]!r}, where 0 or 1 is expected"
                raise bad_row(
                    sheet.path, sheet.first_row + at, cause=cause, fix="Mend it, or pass --tag-column"
                )
            elif image not in claims.words:
                claims.add(image)
    return f"{len(layout.tags):,} one-hot columns"
