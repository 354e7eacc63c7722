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
    "cvat": "annotations.shapes_export:write_cvat",
    "labelme": "annotations.shapes_export:write_labelme",
    "folders": "class_folders_export:write",
    "text": "word_files:write",
    "xmp": "keywords.write:write",
}
_KEPT_BY = {
    "boxes": "The formats coco, yolo, voc, label-studio and jsonl do.",
    "answers about single boxes": "The formats coco, yolo, voc, label-studio and jsonl do.",
    "splits": "The formats csv, jsonl, coco, yolo, voc and folders do.",
    "captions": "The formats csv, jsonl and text do.",
    "amounts": "The format table does.",
}
_WITHOUT_BOXES = ("csv", "xlsx", "folders", "text", "xmp")
_WITHOUT_SPLITS = ("text", "xmp")
_WITHOUT_CAPTIONS = ("voc", "yolo", "label-studio", "folders", "xmp")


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
    """Say what the source or the answers have that the format has no place for."""
    tagging = export.tagging
    losses = {
        "boxes": format in _WITHOUT_BOXES and tagging.objects,
        "answers about single boxes": format == "table" and export.box_edits,
        "splits": format in _WITHOUT_SPLITS and tagging.splits,
        "captions": format in _WITHOUT_CAPTIONS and tagging.captions,
        "amounts": format != "table" and (tagging.amounts or export.amounts),
    }
    export.lost.update(what for what, is_lost in losses.items() if is_lost)
    export.notes += [f"It holds no {what}. {_KEPT_BY[what]}" for what in losses if what in export.lost]
