"""Lists of images: all of them, or those found by a phrase, a tag, an image or a concept."""

from typing import Literal

import numpy as np
from fastapi import APIRouter

from bagwise.images.find import is_image
from bagwise.web.routes.common import Json, Part, State, tile
from bagwise.web.state import AppState

router = APIRouter()

MOST_MATCHES = 600
"""A ranking has no end, so only its top is listed."""

By = Literal["all", "phrase", "similar", "tag", "concept", "excluded"]


@router.get("/images")
def images(state: State, part: Part, by: By = "all", query: str = "") -> Json:
    standing = state.standing
    if by == "tag":
        checked = state.queue.checked
        carriers = np.unique(checked.claims.image[checked.claims.word == checked.claims.column(query)])
        names = [checked.collection.names[at] for at in carriers[part]]
        return {"items": [tile(state, standing, name) for name in names], "total": len(carriers)}
    if by == "concept":
        best = state.concept(query).best(MOST_MATCHES)
        items = [
            tile(state, standing, match.image) | {"probability": match.probability} for match in best[part]
        ]
        return {"items": items, "total": len(best)}
    if by == "all":
        names = state.collection.names
    elif by == "excluded":
        names = sorted(standing.corrections.excluded)
    else:
        names = _nearest(state, query, is_name=by == "similar" or is_image(query))
    return {"items": [tile(state, standing, name) for name in names[part]], "total": len(names)}


def _nearest(state: AppState, query: str, *, is_name: bool) -> list[str]:
    if is_name:
        state.collection.position(query)  # Python searches by any file; the page only by the project's.
    return [match.image for match in state.search(query, top=MOST_MATCHES)]
