"""The arguments and replies that several routes share."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import StringConstraints

from bagwise.core.arrays import Floats
from bagwise.regions.boxes import heat_boxes
from bagwise.web.standing import Standing
from bagwise.web.state import AppState

MAX_PAGE = 200
MAX_TAGS_SHOWN = 100
BOXES_SHOWN = 3

Json = dict[str, Any]
Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=10_000)]


async def _state(request: Request) -> AppState:
    return request.app.state.bagwise


async def _part(
    skip: Annotated[int, Query(ge=0, le=2**31)] = 0, count: Annotated[int, Query(ge=0, le=MAX_PAGE)] = 60
) -> slice:
    return slice(skip, skip + count)


State = Annotated[AppState, Depends(_state)]
TheDesk = State
Part = Annotated[slice, Depends(_part)]
"""No route sends a whole list."""


def tile(state: AppState, standing: Standing, image: str) -> Json:
    """An image with its tags as they stand."""
    return {
        "image": image,
        "tags": [state.term(tag) for tag in standing.tags(image)[:MAX_TAGS_SHOWN]],
        "excluded": image in standing.corrections.excluded,
    }


def heat_map(heat: Floats) -> Json:
    """It has boxes only if the word is probably there."""
    boxes = heat_boxes(heat)[:BOXES_SHOWN] if heat.max() >= 0.5 else ()
    return {"heat": heat.astype(float).round(2).tolist(), "boxes": boxes}
