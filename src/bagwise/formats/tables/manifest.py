"""Cargo manifests: one row per declared item, with a consignment, and a code, free text or both."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from bagwise.core.tags import Amount, Vocabulary
from bagwise.core.words import word_key
from bagwise.formats.names import ImageNames
from bagwise.formats.tables.cells import stripped
from bagwise.formats.tables.layout import Layout
from bagwise.formats.tables.quantities import read_quantities
from bagwise.formats.tagging_builder import TaggingBuilder
from bagwise.formats.vocabulary import add_codes
from bagwise.words.codes import canonical_codes

_CONTAINER = re.compile(r"(?<![a-z])([a-z]{3}[ujz])[ _-]?(\d{3}) ?(\d{3})[ _/-]?(\d)(?!\d)")  # ISO 6346
_BETWEEN_CODES = re.compile(r"[;|/\n]|, |,(?=\d{4})")
_TOTAL = re.compile(r"(?i)(sub|grand )?-?totals?\b")
_LONGEST_ID = 6
"""In words."""
_NOTES_PER_CODE = 3


class ManifestRow(NamedTuple):
    """One row of a manifest."""

    consignment: str
    codes: list[str]
    goods: str
    scans: str = ""

    @property
    def words(self) -> list[str]:
        return self.codes or stripped([self.goods])


class Manifest(NamedTuple):
    items: list[ManifestRow]
    """One for every row of the sheet's body."""
    views: dict[str, list[str]]
    """The scans of each consignment."""
    not_codes: list[str]


def parse_manifest(layout: Layout, names: ImageNames) -> Manifest:
    sheet = layout.sheet
    cells = sheet.column(layout.tags[0] if layout.tags else None)
    pieces = {cell: stripped(_BETWEEN_CODES.split(cell)) for cell in set(cells)}
    valid = canonical_codes({piece for found in pieces.values() for piece in found})
    ids = sheet.column(layout.image if layout.consignment is None else layout.consignment)
    scans, goods = sheet.column(layout.image), sheet.column(layout.goods)
    headings = {name for name in sheet.names if name}
    spellings: dict[str, str] = {}
    items, named, not_codes, current = [], [], [], ""
    for at, cell in enumerate(cells):
        own = ids[at] or scans[at]
        codes = [piece for piece in pieces[cell] if piece in valid]
        if not codes and (
            not (own or cell or goods[at]) or own in headings or _TOTAL.match(own or goods[at])
        ):
            items.append(ManifestRow("", [], ""))
            continue
        if own:  # Otherwise the row goes with the one above: spreadsheets name a container only once.
            current = spellings.setdefault(_id_key(own), own)
        items.append(ManifestRow(current, codes, goods[at], scans[at]))
        named += [(current, scan) for scan in _scans(scans[at], names)]
        if len(codes) < len(pieces[cell]):
            not_codes.append(f"{cell} (row {sheet.first_row + at})")
    return Manifest(items, _views(named, spellings, layout, names), not_codes)


def read_manifest(layout: Layout, claims: TaggingBuilder) -> str:
    sheet = layout.sheet
    items, views, not_codes = parse_manifest(layout, claims.names)
    unknown = add_codes(claims.vocabulary, {code for item in items for code in item.codes})
    _add_notes(claims.vocabulary, items)
    column, amounts, _ = read_quantities(sheet)
    declared: dict[str, dict[int, ManifestRow]] = defaultdict(dict)
    for row, item in enumerate(items):
        for image in views.get(item.consignment, ()):
            claims.consignments[image] = item.consignment
            if item.words:
                claims.add(image, tuple(item.words))
                declared[image][row] = item
    for image, own in declared.items() if column is not None else ():
        for word, total, _ in declared_amounts(own, amounts, claims.vocabulary):
            claims.amounts[image, word] = total
    cells = enumerate(zip(sheet.column(column), items, amounts, strict=True), sheet.first_row)
    unclear = [
        f"{cell} (row {row})" for row, (cell, item, amount) in cells if cell and item.words and not amount
    ]
    claims.warn(sheet.path, "quantities left unchecked, as each is not plainly one number like 1200", unclear)
    unscanned = list(
        {item.consignment: None for item in items if item.consignment not in views and item.consignment}
    )
    claims.matched += len(views)
    claims.unmatched += unscanned[:3]
    claims.warn(sheet.path, "manifests with no scan", unscanned)
    claims.warn(sheet.path, "entries that are not Harmonised System codes", not_codes)
    claims.warn(sheet.path, "codes that the vocabulary lacks, which borrow from their parents", unknown)
    roles = [("consignments", layout.consignment), ("scans", layout.image)]
    roles += [*(("codes", at) for at in layout.tags), ("goods", layout.goods), ("quantities", column)]
    columns = ", ".join(f"{role} in {sheet.names[at]!r}" for role, at in roles if at is not None)
    return f"a cargo manifest ({sheet.kind}; {columns}; {len(views):,} consignments scanned)"


def declared_amounts(
    items: dict[int, ManifestRow], amounts: list[Amount | None], vocabulary: Vocabulary
) -> Iterator[tuple[str, Amount, list[list[int]]]]:
    """From one consignment's rows: each item's first spelling, its amount, and the rows that add up to it.

    That is one list of rows, or one for each scan where the manifest repeats the item for each.
    An item has no amount unless all its rows count it alone, and in one unit.
    """
    rows, spellings = defaultdict(list), dict[str, str]()
    for row, item in items.items():
        for word in item.words:
            rows[spellings.setdefault(vocabulary.canonical(word), word)].append(row)
    for word, own in rows.items():
        known = {row: amount for row in own if (amount := amounts[row]) and len(items[row].words) == 1}
        if len(known) < len(own) or len({amount.unit for amount in known.values()}) > 1:
            continue
        by_scan = defaultdict(list)
        for row in own:
            by_scan[items[row].scans].append(row)
        totals = {sum(known[row].quantity for row in group) for group in by_scan.values()}
        groups = list(by_scan.values()) if len(totals) == 1 and all(by_scan) else [own]
        yield word, Amount(sum(known[row].quantity for row in groups[0]), known[own[0]].unit), groups


def _add_notes(vocabulary: Vocabulary, items: list[ManifestRow]) -> None:
    """The most frequent descriptions of each code. A rare one may be the false one."""
    texts: dict[str, Counter[str]] = defaultdict(Counter)
    for item in items:
        if item.goods and len(item.codes) == 1:
            texts[vocabulary.canonical(item.codes[0])][item.goods] += 1
    for code, counts in texts.items():
        vocabulary.notes[code] = "; ".join(text for text, _ in counts.most_common(_NOTES_PER_CODE))


def _scans(cell: str, names: ImageNames) -> list[str]:
    return [cell] if cell and cell in names else stripped(re.split("[;|,\n]", cell))


def _views(
    named: list[tuple[str, str]], ids: dict[str, str], layout: Layout, names: ImageNames
) -> dict[str, list[str]]:
    """A scan belongs to each consignment whose row names it, else to the one whose id is in its path."""
    found = names.match((scan for _, scan in named), layout.sheet.path).images
    ids = ids | {_id_key(scan): consignment for consignment, scan in named if scan not in found}
    pairs = dict.fromkeys((consignment, found[scan]) for consignment, scan in named if scan in found)
    taken = set(found.values())
    for image in names.images:
        if image not in taken and (key := next((key for key in _ids_in(image) if key in ids), None)):
            pairs[ids[key], image] = None
    views: dict[str, list[str]] = {}
    for consignment, image in pairs:
        views.setdefault(consignment, []).append(image)
    return views


def _id_key(text: str) -> str:
    """The words of an id. "MSCU 123456-7" is one word, and a number has no leading zeros."""
    words = re.findall(r"[^\W_]+", _CONTAINER.sub(r"\1\2\3\4", word_key(text)))
    return " ".join(word.lstrip("0") or "0" if word.isdigit() else word for word in words)


def _ids_in(image: str) -> Iterator[str]:
    """The ids that an image's path may hold, the likeliest first: `ID/top`, `ID_top`, `0915_ID_top`."""
    parts = [_id_key(part).split() for part in reversed(image.rpartition(".")[0].split("/"))]
    # In `12/1.png` a folder that is an id outranks the number of the view.
    yield from (" ".join(words) for words in [*parts[1:2], parts[0], *parts[2:]])
    for length in range(_LONGEST_ID, 0, -1):
        for words in parts:
            for start in range(len(words) - length + 1):
                key = " ".join(words[start : start + length])
                if start == 0 or not key.replace(" ", "").isdigit() or len(key) > 5:
                    yield key
