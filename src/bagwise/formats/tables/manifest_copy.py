"""The corrections to a cargo manifest. An answer about one view counts for its whole consignment."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bagwise.formats.export import Export
from bagwise.formats.tables.layout import Layout
from bagwise.formats.tables.manifest import ManifestRow, declared_amounts, parse_manifest
from bagwise.formats.tables.quantities import Quantities, read_quantities, retyped
from bagwise.formats.tables.sheet import Edits
from bagwise.formats.tables.write import PREDICTION_COLUMNS, prediction_cells
from bagwise.words.codes import canonical_codes


def edit_manifest(layout: Layout, export: Export) -> Edits:
    items, views, _ = parse_manifest(layout, export.names)
    sheet = layout.sheet
    quantities = read_quantities(sheet)
    quantity = quantities.column
    rows = defaultdict(list)
    for row, item in enumerate(items):
        rows[item.consignment].append(row)
    ids = {
        column: sheet.column(column) for column in (layout.consignment, layout.image) if column is not None
    }
    edits = Edits(columns=dict.fromkeys(PREDICTION_COLUMNS if export.predictions is not None else (), ""))
    for consignment, scans in views.items():
        own = rows[consignment]
        if not (scans := [scan for scan in scans if scan not in export.excluded]):
            continue  # Nothing is known against what it declares.
        label = {column: cells[own[0]] for column, cells in ids.items()}
        for row in own:
            fates = [_fate(export, scans, word) for word in items[row].words]
            if any(fates) and fates != items[row].words:
                edits.cells[row] = _cells(layout, export, list(filter(None, fates)), items[row])
            elif fates and not any(fates):
                edits.dropped.add(row)
        for row, amount in _corrected_amounts(export, scans, {row: items[row] for row in own}, quantities):
            cell = retyped(sheet.cell(row, quantity), amount, quantities.decimal_mark)
            edits.cells[row] = edits.cells.get(row, {}) | {quantity or 0: cell}
        kept = [row for row in own if row not in edits.dropped]
        added = list(dict.fromkeys(word for scan in scans for word in export.added(scan)))
        if not kept and not added:  # The container is still there, with nothing declared.
            edits.dropped.remove(own[0])
            edits.cells[own[0]] = {at: "" for at in (*layout.tags, layout.goods, quantity) if at is not None}
            kept = own[:1]
        if kept and kept[0] != own[0] and not any(cells[kept[0]] for cells in ids.values()):
            edits.cells[kept[0]] = (
                edits.cells.get(kept[0], {}) | label
            )  # The dropped row named the container.
        edits.added += [label | _cells(layout, export, [word], None) for word in added]
        if kept and edits.columns:
            predicted = enumerate(prediction_cells(export, *scans), len(sheet.names))
            edits.cells[kept[0]] = edits.cells.get(kept[0], {}) | dict(predicted)
    return edits


def _corrected_amounts(
    export: Export, scans: list[str], items: dict[int, ManifestRow], quantities: Quantities
) -> Iterator[tuple[int, float]]:
    """The rows whose quantity changes. An item on several rows gets the difference from the last one up."""
    vocabulary = export.tagging.vocabulary
    for word, old, groups in declared_amounts(items, quantities.amounts, vocabulary):
        answers = (export.amounts.get((scan, vocabulary.canonical(word))) for scan in scans)
        new = next(filter(None, answers), old)
        for rows in groups:
            difference = new.quantity - old.quantity
            for row in reversed(rows):
                quantity = (quantities.amounts[row] or old).quantity
                if step := max(difference, -quantity):
                    yield row, quantity + step
                    difference -= step


def _fate(export: Export, scans: list[str], word: str) -> str:
    return next((fate for scan in scans if (fate := export.fate(scan, word)) != word), word)


def _cells(layout: Layout, export: Export, words: list[str], old: ManifestRow | None) -> dict[int, Any]:
    """The code and description of a row. The old description goes with the last of the old codes."""
    are_codes = bool(layout.tags) and (layout.goods is None or len(canonical_codes(words)) == len(words))
    cells = {column: "; ".join(words) if are_codes else "" for column in layout.tags}
    if layout.goods is not None and not (old and set(old.codes) & set(words)):
        cells[layout.goods] = "; ".join(map(export.tagging.vocabulary.meaning, words) if are_codes else words)
    return cells
