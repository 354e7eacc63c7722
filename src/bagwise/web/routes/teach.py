"""Concepts, their questions, their answers and their progress."""

import re
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import Base64Bytes

from bagwise.core.errors import InputError
from bagwise.core.questions import Kinds, Question
from bagwise.project.teach import concept_names, find_concept, is_taught, refuse_taken
from bagwise.regions.pieces import contours
from bagwise.web.routes.common import BOXES_SHOWN, Json, Part, State, Word, heat_map

router = APIRouter()

MATCHES_SHOWN = 12
"""Four rows of three fit beside a question."""
MAX_UPLOAD = 256 << 20
"""At 50 KB an image, a concept of 5,000 answers."""
LONGEST_STEM = 60
"""At four bytes a letter, it still fits the 255 of a file's name."""

Name = Annotated[Word, Body(embed=True)]
Description = Annotated[str, Body(max_length=1000)]
Point = Annotated[tuple[float, float] | None, Body()]
Corners = Annotated[tuple[float, float, float, float] | None, Body()]


@router.get("/concepts")
def concepts(state: State) -> Json:
    names = concept_names(state.workspace)
    return {"items": [state.term(name) | {"taught": is_taught(state.workspace, name)} for name in names]}


@router.post("/concept/start")
def start(
    state: State,
    name: Name,
    description: Description = "",
    example: Annotated[str | None, Body()] = None,
    point: Point = None,
    box: Corners = None,
    from_tags: Annotated[bool | None, Body()] = None,
) -> Json:
    """If the name is taken, nothing changes, and the reply says so."""
    collection = state.collection
    if example is not None:
        collection.position(example)  # Python takes any file as an example; the page only the project's.
    if known := find_concept(state.workspace, name):
        return {"name": known, "existed": True}
    state.put_away(name)
    state.project.concept(name, description, example=example, point=point, box=box, from_tags=from_tags)
    return {"name": name, "existed": False}


@router.post("/concept/describe")
def describe(state: State, name: Name, description: Description) -> Json:
    known = state.concept(name).name
    state.project.concept(known, description.strip() or known)
    return {}


@router.post("/concept/rename")
def rename(state: State, name: Name, to: Annotated[Word, Body()]) -> Json:
    state.concept(name).rename(to)
    state.put_away(name)
    state.put_away(to)
    return {"name": to}


@router.post("/concept/forget")
def forget(state: State, name: Name) -> Json:
    state.concept(name).forget()
    state.put_away(name)
    return {}


@router.post("/concept/save")
def save(state: State, name: Name) -> Json:
    state.concept(name).save(out := state.exports / _file_name(name))
    return {"files": [out.name]}


@router.post("/concept/load")
def load(state: State, name: Name, content: Annotated[Base64Bytes, Body(max_length=MAX_UPLOAD)]) -> Json:
    state.need_index()
    refuse_taken(state.workspace, name)
    with TemporaryDirectory() as scratch:
        (upload := Path(scratch, "upload")).write_bytes(content)
        try:
            state.project.concept(name, load=upload)
        except InputError as error:  # The person never saw that path.
            raise InputError(str(error).replace(str(upload), "This file")) from error
    state.put_away(name)
    return {"name": name}


@router.post("/concept/ask")
def ask(
    state: State,
    name: Name,
    without: Annotated[tuple[Question, ...], Body(max_length=10_000)] = (),
    kinds: Annotated[Kinds, Body()] = "mixed",
    count: Annotated[int, Body(ge=1, le=50)] = 5,
) -> Json:
    return {"items": list(map(_item, state.concept(name).ask(count, kinds=kinds, without=without)))}


@router.post("/concept/answer")
def answer(
    state: State,
    name: Name,
    question: Question,
    yes: Annotated[bool, Body()],
    point: Point = None,
    box: Corners = None,
) -> Json:
    return {"action": state.concept(name).answer(question, yes, point=point, box=box)}


@router.post("/concept/retract")
def retract(state: State, name: Name, question: Question) -> Json:
    state.concept(name).retract(question)
    return {}


@router.get("/concept/answers")
def answers(state: State, name: str, part: Part) -> Json:
    """The latest first."""
    given = state.concept(name).answers()[::-1]
    items = [each._asdict() | _item(each.question) for each in given[part]]
    return {"items": items, "total": len(given)}


@router.get("/concept/progress")
def progress(state: State, name: str) -> Json:
    """With the best matches among the images that nobody has answered, since those are no news."""
    concept = state.concept(name)
    known = {each.question.image for each in concept.answers() if each.yes or not each.question.region}
    known |= state.now.excluded
    best = [match for match in concept.best(MATCHES_SHOWN + len(known)) if match.image not in known]
    return asdict(concept.progress()) | {
        "description": concept.description,
        "best": [match._asdict() | {"boxes": match.boxes[:BOXES_SHOWN]} for match in best[:MATCHES_SHOWN]],
    }


@router.get("/concept/untagged")
def untagged(state: State, name: str) -> Json:
    """How many matches `tag` would give the word, for each of the cut-offs on offer."""
    found = [match.probability for match in state.concept(name).untagged_matches()]
    return {"counts": {above: sum(each > above for each in found) for above in (0.5, 0.75, 0.9)}}


@router.post("/concept/tag")
def tag(state: State, name: Name, above: Annotated[float, Body()]) -> Json:
    return {"action": state.concept(name).tag_matches(above)}


@router.get("/concept/heat")
def heat(state: State, name: str, image: str) -> Json:
    return heat_map(state.concept(name).locate(image))


def _item(question: Question) -> Json:
    mask = question.mask
    outline = None if mask is None else [loop.round(4).tolist() for loop in contours(mask)]
    return {"question": asdict(question), "outline": outline}


def _file_name(concept: str) -> str:
    stem = re.sub(r"[^\w.-]+", "-", concept).strip("-.")[:LONGEST_STEM]
    return f"{stem or 'saved'}.concept"
