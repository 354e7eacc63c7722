"""One `.txt` file of words per image."""

from bagwise.formats.claims import Claims, Source
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.parsing import read_text
from bagwise.formats.tables.cells import stripped
from bagwise.formats.tables.separators import (
    NONE,
    describe,
    doubt_about_spaces,
    find_separator,
    named_separator,
    split_cell,
)


def find(listing: Listing) -> list[Source]:
    files = listing.sidecars(".txt")
    return [listing.sidecar_source("text", files)] if files else []


def read(source: Source, claims: Claims) -> str:
    names = sidecar_names(source, ".txt")
    images = claims.match(list(names.values()), source.path)
    lines = {
        path: stripped(read_text(path, claims.options.encoding, limit=MAX_SIDECAR_BYTES).splitlines())
        for path, name in names.items()
        if name in images
    }
    if claims.options.separator is None:
        distinct = list(dict.fromkeys(line for own in lines.values() for line in own))
        one_per_line = any(len(own) > 1 for own in lines.values())
        separator = find_separator(spaced(distinct, 100_000), source.path, expect_one=one_per_line)
        if separator == NONE and not one_per_line and (doubt := doubt_about_spaces(spaced(distinct, 2000))):
            claims.warnings.append(doubt)
    else:
        separator = named_separator(claims.options.separator)
    for path, own in lines.items():
        if words := tuple(word for line in own for word in split_cell(line, separator)):
            claims.add(images[names[path]], words)
    return f"text files (lines of tags, {describe(separator)})"
