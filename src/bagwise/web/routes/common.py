"""The arguments and replies that several routes share."""

from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import Depends, Header, Query, Request
from pydantic import StringConstraints

from bagwise.core.arrays import Floats
from bagwise.project.answer import Answering
from bagwise.project.corrections import Corrections
from bagwise.regions.boxes import heat_boxes
from bagwise.web.state import AppState

MAX_PAGE = 200
"""No route sends a whole list."""
MAX_TAGS_SHOWN = 100
"""More than a person reads beside one picture."""
BOXES_SHOWN = 3
"""More would hide the picture."""

Json = dict[str, Any]
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


async def _state(request: Request) -> AppState:
    return request.app.state.bagwise


async def _part(
    skip: Annotated[int, Query(ge=0, le=2**31)] = 0, count: Annotated[int, Query(ge=0, le=MAX_PAGE)] = 60
) -> slice:
    return slice(skip, skip + count)


State = Annotated[AppState, Depends(_state)]
Part = Annotated[slice, Depends(_part)]


def _answering(
    state: State,
    x_bagwise_seen: Annotated[int | None, Header()] = None,
    x_bagwise_tab: Annotated[str, Header(max_length=64)] = "",
) -> Answering:
    """A tab says which revision it shows, so that its answer cannot undo one that the person has not seen."""
    state.need_index()
    return Answering(state.workspace, since=x_bagwise_seen, client=x_bagwise_tab)


Answerer = Annotated[Answering, Depends(_answering)]


def tile(state: AppState, now: Corrections, image: str) -> Json:
    """An image with its tags and captions as they stand."""
    canonical = now.tagging.vocabulary.canonical

    def tag(word: str) -> Json:
        amount = now.amounts.get((image, word))
        return state.term(word) | {
            "confirmed": now.verdicts.get((image, canonical(word)), False),
            "amount": amount and amount._asdict(),
        }

    return {
        "image": image,
        "tags": list(map(tag, now.tags(image)[:MAX_TAGS_SHOWN])),
        "captions": now.captions.get(image, ())[:MAX_TAGS_SHOWN],
        "consignment": now.tagging.consignments.get(image),
        "excluded": image in now.excluded,
    }


def position(keys: Iterable[str], keep: str) -> int | None:
    """Where a table's highlighted row now is, so that a new ranking does not move the highlight off it."""
    return next((at for at, key in enumerate(keys) if key == keep), None)


def heat_map(heat: Floats) -> Json:
    """It has boxes only if the word is probably there."""
    boxes = heat_boxes(heat)[:BOXES_SHOWN] if heat.max() >= 0.5 else ()
    return {"heat": heat.astype(float).round(2).tolist(), "boxes": boxes}
