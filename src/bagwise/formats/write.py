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
    "folders": "class_folders_export:write",
    "xmp": "keywords.write:write",
}
_WITHOUT_BOXES = ("csv", "xlsx", "folders", "text", "xmp")
_WITHOUT_SPLITS = ("text", "xmp")


def write_tags(export: Export, format: str, out: Path) -> Path | None:
    """Write the export. Returns the list of tags that need a box, if there are any; it lies beside `out`."""
    if format not in _WRITERS:
        raise InputError(
            f"There is no export format {format!r}. Choose from: {', '.join(_WRITERS)}, answers, log."
        )
    refuse_overwrite([out], export.tagging)
    module, function = _WRITERS[format].split(":")
    getattr(import_module(f"bagwise.formats.{module}"), function)(export, out)
    _note_losses(export, format)
    for ending, text in export.beside.items():
        with write_atomically(_beside(export, out, ending)) as draft:
            draft.write_text(text, "utf-8", "replace")
    if not export.to_annotate:
        return None
    with write_atomically(to_annotate := _beside(export, out, "to-annotate.csv")) as draft:
        write_rows(draft, [("image", "needs_a_box"), *sorted(set(export.to_annotate))])
    return to_annotate


def _beside(export: Export, out: Path, ending: str) -> Path:
    path = out.resolve().parent / f"{out.resolve().stem}.{ending}"
    refuse_overwrite([path], export.tagging)
    export.claim(path)
    return path


def _note_losses(export: Export, format: str) -> None:
    export.holds_boxes &= format not in (*_WITHOUT_BOXES, "table")
    if format in _WITHOUT_BOXES and export.tagging.objects:
        export.notes.append("It holds no boxes. The formats coco, yolo, voc, label-studio and jsonl do.")
    if format == "table" and export.box_edits:
        export.notes.append(
            "Answers about single boxes are not in it. Export coco, yolo, voc or jsonl for those."
        )
    export.holds_amounts = format == "table"
    if export.amounts and not export.holds_amounts:
        export.notes.append("Corrected quantities are not in it. The format table holds them.")
    if format in _WITHOUT_SPLITS and export.tagging.splits:
        export.notes.append("It holds no splits.")
