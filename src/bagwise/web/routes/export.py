"""Exports. They go into the project's own folder under fixed names, so no request chooses a path."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import FileResponse

from bagwise.core.errors import InputError
from bagwise.formats.options import EXPORT_FORMATS, ReadOptions
from bagwise.project.export import export
from bagwise.web.routes.common import Json, State, Word
from bagwise.web.state import AppState

router = APIRouter()

NAMES = {
    "csv": "tags.csv",
    "xlsx": "tags.xlsx",
    "jsonl": "tags.jsonl",
    "coco": "coco.json",
    "label-studio": "label-studio.json",
    "answers": "answers.jsonl",
}
"""The other formats write a folder, named after the format."""


@router.post("/export")
def write(state: State, format: Annotated[str, Body()], predictions: Annotated[bool, Body()] = False) -> Json:
    """The tag file is read afresh, so that an export never undoes an edit of it."""
    if format not in EXPORT_FORMATS:
        raise InputError(f"There is no export format {format!r}. Choose from: {', '.join(EXPORT_FORMATS)}.")
    if format == "yolo" and _folder(state).resolve().is_relative_to(state.workspace.folder.resolve()):
        raise InputError(
            "A YOLO export holds copies of the images, so it cannot lie among them. "
            "Run: bagwise export FOLDER --format yolo --out DIR"
        )
    out = _folder(state) / (NAMES.get(format, format) if format == "answers" else _name(state, format))
    written = export(state.workspace, out, format=format, predictions=predictions, options=ReadOptions())
    files = [path.name for path in (written.path, written.to_annotate) if path and path.is_file()]
    return {"message": str(written), "files": files}


@router.post("/concept/save")
def save_concept(state: State, name: Annotated[Word, Body(embed=True)]) -> Json:
    state.concept(name).save(out := _folder(state) / "latest.concept")
    return {"files": [out.name]}


@router.get("/download")
def download(state: State, file: str) -> FileResponse:
    for path in _folder(state).glob("*"):
        if path.name == file and path.is_file() and not path.is_symlink():
            return FileResponse(path, media_type="application/octet-stream", filename=path.name)
    raise InputError(f"There is no export {file!r}. Export it first.")


def _folder(state: AppState) -> Path:
    return state.workspace.home / "exports"


def _name(state: AppState, format: str) -> str:
    state.need_index()
    tagging = state.workspace.tagging
    if format == "table" and tagging.source:
        return f"corrected{tagging.source.suffix}"
    return (
        "coco" if format == tagging.format == "coco" and len(tagging.files) > 1 else NAMES.get(format, format)
    )
