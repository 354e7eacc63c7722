"""Writing corrected tags in the format that the user names."""

from importlib import import_module
from pathlib import Path

from bagwise.core.errors import InputError
from bagwise.formats.atomic import write_atomically
from bagwise.formats.export import Export
from bagwise.formats.guard import refuse_overwrite
from bagwise.formats.tables.delimited import write_rows

_WRITERS = {
    "csv": "tables.write:write_csv",
    "xlsx": "tables.write:write_xlsx",
    "jsonl": "tables.write:write_jsonl",
    "table": "tables.copy:write",
    "coco": "annotations.coco_export:write",
    "voc": "annotations.voc_export:write",
    "yolo": "annotations.yolo_export:write",
    "label-studio": "annotations.label_studio_export:write",
    "xmp": "keywords.write:write",
}


def write_tags(export: Export, format: str, out: Path) -> Path | None:
    """Write the export. Returns the list of tags that need a box, if there are any; it lies beside `out`."""
    if format not in _WRITERS:
        raise InputError(
            f"There is no export format {format!r}. Choose from: {', '.join(_WRITERS)}, answers."
        )
    beside = out.resolve()
    to_annotate = beside.parent / f"{beside.stem}.to-annotate.csv"
    refuse_overwrite([out, to_annotate], export.tagging)
    module, function = _WRITERS[format].split(":")
    getattr(import_module(f"bagwise.formats.{module}"), function)(export, out)
    if not export.to_annotate:
        return None
    with write_atomically(to_annotate) as draft:
        write_rows(draft, [("image", "needs_a_box"), *sorted(set(export.to_annotate))])
    return to_annotate
