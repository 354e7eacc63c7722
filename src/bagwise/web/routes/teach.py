"""Concepts, their questions and their progress."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body

from bagwise.core.questions import Kinds, Question
from bagwise.core.words import word_key
from bagwise.project.teach import concept_names
from bagwise.project.teach.answers import is_about
from bagwise.web.routes.common import Json, TheDesk, Word, heat_map

router = APIRouter()

MATCHES_SHOWN = 12

Name = Annotated[Word, Body(embed=True)]


@router.get("/concepts")
def concepts(desk: TheDesk) -> Json:
    return {"items": [desk.term(name) for name in concept_names(desk.workspace)]}


@router.post("/concept/start")
def start(
    desk: TheDesk,
    name: Name,
    description: Annotated[str, Body(max_length=1000)] = "",
    example: Annotated[str | None, Body()] = None,
    from_tags: Annotated[bool | None, Body()] = None,
) -> Json:
    """Start a concept, or describe one anew."""
    collection = desk.collection
    if example is not None:
        collection.position(example)  # Python takes any file as an example; the page only the project's.
    desk.put_away(name)
    desk.project.concept(name, description, example=example, from_tags=from_tags)
    return {
        "name": next(known for known in concept_names(desk.workspace) if word_key(known) == word_key(name))
    }


@router.post("/concept/forget")
def forget(desk: TheDesk, name: Name) -> Json:
    desk.concept(name).forget()
    desk.put_away(name)
    return {}


@router.post("/concept/ask")
def ask(
    desk: TheDesk,
    name: Name,
    without: Annotated[tuple[Question, ...], Body(max_length=10_000)] = (),
    kinds: Annotated[Kinds, Body()] = "mixed",
    count: Annotated[int, Body(ge=1, le=50)] = 5,
) -> Json:
    questions = desk.concept(name).ask(count, kinds=kinds, without=without)
    return {"items": [{"question": asdict(question), "mask": _cells(question)} for question in questions]}


@router.post("/concept/answer")
def answer(
    desk: TheDesk,
    name: Name,
    question: Question,
    yes: Annotated[bool, Body()],
    point: Annotated[tuple[float, float] | None, Body()] = None,
    box: Annotated[tuple[float, float, float, float] | None, Body()] = None,
) -> Json:
    return {"action": desk.concept(name).answer(question, yes, point=point, box=box)}


@router.get("/concept/progress")
def progress(desk: TheDesk, name: str) -> Json:
    """With the best matches among the images that nobody has answered, since those are no news."""
    concept = desk.concept(name)
    own = [answer for answer in desk.standing.answers if answer.about == "concept" and is_about(name, answer)]
    known = {answer.image for answer in own if answer.yes or not answer.mask}
    known |= desk.standing.corrections.excluded
    best = [match for match in concept.best(MATCHES_SHOWN + len(known)) if match.image not in known]
    return asdict(concept.progress()) | {
        "description": concept.description,
        "best": [{"image": match.image, "probability": match.probability} for match in best[:MATCHES_SHOWN]],
    }


@router.get("/concept/heat")
def heat(desk: TheDesk, name: str, image: str) -> Json:
    return heat_map(desk.concept(name).locate(image))


def _cells(question: Question) -> list[list[int]] | None:
    return None if (mask := question.mask) is None else mask.astype(int).tolist()
