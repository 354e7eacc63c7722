"""The tag source and how it is read, the remembered options, and the images that are left out."""

import os
from typing import Annotated

from fastapi import APIRouter, Body

from bagwise.core.errors import BagwiseError, InputError
from bagwise.formats.discover import list_sources
from bagwise.formats.options import ReadOptions
from bagwise.formats.tables.layout import table_columns
from bagwise.formats.tagging_builder import Source
from bagwise.images.decode import read_image
from bagwise.indexing.recipe import THUMBNAIL_SIDE
from bagwise.web.routes.common import Json, Part, State, Word
from bagwise.web.state import AppState

router = APIRouter()

Choice = Annotated[str, Body(max_length=1000)]


@router.get("/source")
def source(state: State) -> Json:
    tagging = state.workspace.tagging if state.is_indexed else None
    sources = _sources(state)
    chosen = (
        name for name, each in sources.items() if tagging and each[:2] == (tagging.format, tagging.source)
    )
    return {
        "summary": tagging.summary if tagging else "",
        "warnings": [tagging.in_full.get(each, each) for each in tagging.warnings] if tagging else (),
        "sources": list(sources),
        "chosen": next(chosen, None),
        "options": tagging.options if tagging else {},
    }


@router.get("/source/columns")
def columns(state: State, source: str) -> Json:
    chosen = _source(state, source)
    return {"columns": table_columns(chosen.path, ReadOptions()) if chosen.format == "table" else []}


@router.post("/source")
def choose(
    state: State, source: Choice, image_column: Choice = "", tag_column: Choice = "", separator: Choice = ""
) -> Json:
    """What is left empty is worked out from the file."""
    chosen = _source(state, source)
    how = {"image_column": image_column, "tag_column": tag_column, "separator": separator}
    options = {name: value for name, value in how.items() if value}
    state.load(
        ReadOptions(tags=str(chosen.path), tags_format=chosen.format, **options), without=how.keys() - options
    )
    return {}


@router.post("/forget")
def forget(state: State, option: Annotated[Word, Body(embed=True)]) -> Json:
    state.load(ReadOptions(), without=[option])
    return {}


@router.get("/unreadable")
def unreadable(state: State, part: Part) -> Json:
    def cause(image: str) -> str:
        try:
            read_image(path := state.workspace.folder / image, at_least=THUMBNAIL_SIDE)
        except BagwiseError as error:
            return str(error).removeprefix(f"{path}: ")
        return "it has changed since the folder was read. Press Rescan."

    items = [{"image": image, "cause": cause(image)} for image in state.unreadable[part]]
    return {"items": items, "total": len(state.unreadable)}


def _sources(state: AppState) -> dict[str, Source]:
    """Those in the folder, and the one that the command named. The page can choose no other file."""
    workspace = state.workspace
    found = list_sources(workspace.folder, workspace.names, skip=workspace.home)
    if state.named_source and all(each.path != state.named_source.path for each in found):
        found.insert(0, state.named_source)

    def name(source: Source) -> str:
        is_inside = source.path.is_relative_to(workspace.folder) and source.path != workspace.folder
        place = source.path.relative_to(workspace.folder) if is_inside else source.path
        return f"{os.fspath(place)} ({source.format})"

    return {name(each): each for each in found}


def _source(state: AppState, name: str) -> Source:
    if source := _sources(state).get(name):
        return source
    raise InputError(f"The folder has no tag source {name!r}. Reload the page.")
