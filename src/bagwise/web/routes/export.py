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
    "log": "log.csv",
}
"""The other formats write a folder, named after the format."""
WITH_IMAGES = ("yolo", "folders")
"""These hold copies of the images, which must not lie among the originals, so only their archive is kept."""


@router.get("/export/formats")
def formats(state: State) -> Json:
    """Those that can be written from this source."""
    tagging = state.workspace.tagging if state.is_indexed else None
    if tagging is None:
        return {"formats": [format for format in EXPORT_FORMATS if format in ("answers", "log")]}
    return {
        "formats": [format for format in EXPORT_FORMATS if format != "table" or tagging.format == "table"]
    }


@router.post("/export")
def write(state: State, format: Annotated[str, Body()], predictions: Annotated[bool, Body()] = False) -> Json:
    """The folder and the tag file are read afresh, so that an export never undoes a change to either."""
    if format not in (offered := formats(state)["formats"]):
        raise InputError(f"There is no export format {format!r} here. Choose from: {', '.join(offered)}.")
    exports = state.exports
    exports.mkdir(exist_ok=True)
    with (
        Project.open(state.workspace.folder, state.workspace.home) as afresh,
        TemporaryDirectory() as scratch,
    ):
        folder = Path(scratch) if format in WITH_IMAGES else exports
        written = afresh.export(folder / _name(state, format), format=format, predictions=predictions)
        message, files = str(written), [path for path in (written.path, written.to_annotate) if path]
        if written.path.is_dir():
            files[0] = Path(shutil.make_archive(str(exports / written.path.name), "zip", written.path))
        if folder != exports:
            message = message.replace(str(written.path), str(files[0])).replace(str(folder), str(exports))
            for path in filter(Path.is_file, folder.iterdir()):
                shutil.move(path, exports / path.name)
        if state.is_indexed and format not in ("answers", "log"):
            state.catch_up(afresh.workspace)
    return {"message": message, "files": [path.name for path in files]}


@router.post("/concept/save")
def save_concept(state: State, name: Annotated[Word, Body(embed=True)]) -> Json:
    state.concept(name).save(out := state.exports / "latest.concept")
    return {"files": [out.name]}


@router.get("/download")
def download(state: State, file: str) -> FileResponse:
    for path in state.exports.glob("*"):
        if path.name == file and path.is_file() and not path.is_symlink():
            return FileResponse(path, media_type="application/octet-stream", filename=path.name)
    raise InputError(f"There is no export {file!r}. Export it first.")


def _name(state: AppState, format: str) -> str:
    if format not in ("table", "coco"):
        return NAMES.get(format, format)
    tagging = state.workspace.tagging
    if format == "table" and tagging.source:
        return f"corrected{tagging.source.suffix}"
    return "coco" if tagging.format == "coco" and len(tagging.files) > 1 else NAMES["coco"]
