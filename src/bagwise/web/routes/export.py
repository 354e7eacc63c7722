"""Exports. They go into the project's own folder under fixed names, so no request chooses a path."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Body
from fastapi.responses import FileResponse

from bagwise.core.errors import InputError
from bagwise.formats.options import EXPORT_FORMATS
from bagwise.project.project import Project
from bagwise.project.workspace import Workspace
from bagwise.web.routes.common import Json, State, Word

router = APIRouter()

NAMES = {
    "csv": "tags.csv",
    "xlsx": "tags.xlsx",
    "jsonl": "tags.jsonl",
    "coco": "coco.json",
    "label-studio": "label-studio.json",
    "answers": "answers.jsonl",
    "log": "log.csv",
}
"""The other formats write a folder, named after the format."""
WITH_IMAGES = ("yolo", "folders")
"""These hold copies of the images, which must not lie among the originals, so only their archive is kept."""
COPIES = ("table", "cvat", "labelme")
"""These are corrected copies of a source in the same format."""
WITHOUT_TAGS = ("answers", "log")
"""These can be written even while the tag source cannot be read."""


@router.get("/export/formats")
def formats(state: State) -> Json:
    """Those that can be written from this source."""
    if state.error and not state.is_indexed:
        return {"formats": WITHOUT_TAGS}
    own = state.workspace.tagging.format if state.is_indexed else ""
    return {"formats": [format for format in EXPORT_FORMATS if format not in COPIES or format == own]}


@router.post("/export")
def write(
    state: State,
    format: Annotated[str, Body()],
    concepts: Annotated[list[Word] | None, Body(max_length=1000)] = None,
    overwrite: Annotated[bool, Body()] = False,
) -> Json:
    """The folder and the tag file are read afresh, so that an export never undoes a change to either."""
    if format not in EXPORT_FORMATS:
        raise InputError(f"There is no export format {format!r}. Choose from: {', '.join(EXPORT_FORMATS)}.")
    state.exports.mkdir(exist_ok=True)
    before = _files(state.exports)
    with (
        Project.open(state.workspace.folder, state.workspace.home) as afresh,
        TemporaryDirectory() as scratch,
    ):
        out = (Path(scratch) if format in WITH_IMAGES else state.exports) / _name(afresh.workspace, format)
        message = str(
            afresh.export(
                out, format=format, predictions=bool(concepts), concepts=concepts or None, overwrite=overwrite
            )
        )
        if out.is_dir():
            shutil.make_archive(str(state.exports / out.name), "zip", out)
        if format in WITH_IMAGES:
            message = message.replace(f"{out}:", f"{out}.zip:").replace(scratch, str(state.exports))
            for name in _files(out.parent):
                shutil.move(out.parent / name, state.exports / name)
        if state.is_indexed and format not in WITHOUT_TAGS:
            state.catch_up(afresh.workspace)
    return {
        "message": message,
        "files": sorted(name for name, _ in _files(state.exports).items() - before.items()),
    }


@router.get("/download")
def download(state: State, file: str) -> FileResponse:
    for path in state.exports.glob("*"):
        if path.name == file and path.is_file() and not path.is_symlink():
            return FileResponse(path, media_type="application/octet-stream", filename=path.name)
    raise InputError(f"There is no export {file!r}. Export it first.")


def _files(folder: Path) -> dict[str, int]:
    """When each was written, by name."""
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("[!.]*") if path.is_file()}


def _name(workspace: Workspace, format: str) -> str:
    source = workspace.tagging.source if format in (*COPIES, "coco") else None
    if source and format == workspace.tagging.format and source.is_dir():
        return format
    return NAMES.get(format) or (f"corrected{source.suffix}" if source else format)
