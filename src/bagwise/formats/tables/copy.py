"""A copy of the user's own table, in which only the corrected cells differ."""

from collections import defaultdict
from pathlib import Path

from bagwise.core.errors import InputError, bad_file
from bagwise.formats.export import Export
from bagwise.formats.export_folder import write_copies
from bagwise.formats.tables.editor import Editor
from bagwise.formats.tables.file_types import file_type
from bagwise.formats.tables.layout import Layout, read_layout
from bagwise.formats.tables.manifest_copy import edit_manifest


def write(export: Export, out: Path) -> None:
    source = export.source("table")
    if source is None:
        raise InputError("The tags do not come from a table, so there is none to copy. Use --format csv.")
    suffix = source.files[0].suffix
    if out.suffix and out.suffix.lower() != suffix.lower() and not out.is_dir():
        raise bad_file(out, cause="a copy has the file type of its source", fix=f"End the name in {suffix}")
    layouts = {file: read_layout(file, export.names, export.options) for file in source.files}
    rows = {file: _rows_by_image(layout, export) for file, layout in layouts.items()}
    for file, images in export.unlisted(source, set().union(*rows.values())).items():
        rows[file] |= {image: [] for image in images}

    def copy(file: Path, target: Path) -> None:
        layout = layouts[file]
        if layout.kind == "manifest":
            edits = edit_manifest(layout, export)
        else:
            edits = Editor(layout, export).edit(rows[file])
        file_type(file).write_edited(layout.sheet, edits, target, export.options.encoding)

    write_copies(source, out, export, copy)


def _rows_by_image(layout: Layout, export: Export) -> dict[str, list[int]]:
    names = layout.sheet.column(layout.image)
    found = export.names.match(filter(None, names), layout.sheet.path).images
    rows = defaultdict(list)
    for row, name in enumerate(names):
        if name in found:
            rows[found[name]].append(row)
    return dict(rows)
