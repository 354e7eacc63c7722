"""Lists of images: all of them, or those found by a phrase, a tag, an image or a concept."""

from typing import Literal

import numpy as np
from fastapi import APIRouter

from bagwise.images.find import is_image
from bagwise.web.desk import Desk
from bagwise.web.routes.common import Json, Part, TheDesk, tile

router = APIRouter()

MOST_MATCHES = 600
"""A ranking has no end, so only its top is listed."""

By = Literal["all", "phrase", "similar", "tag", "concept", "excluded"]


@router.get("/images")
def images(desk: TheDesk, part: Part, by: By = "all", query: str = "") -> Json:
    standing = desk.standing
    if by == "tag":
        checked = desk.worklist.checked
        carriers = np.unique(checked.claims.image[checked.claims.word == checked.claims.column(query)])
        names = [checked.collection.names[at] for at in carriers[part]]
        return {"items": [tile(desk, standing, name) for name in names], "total": len(carriers)}
    if by == "concept":
        best = desk.concept(query).best(MOST_MATCHES)
        items = [
            tile(desk, standing, match.image) | {"probability": match.probability} for match in best[part]
        ]
        return {"items": items, "total": len(best)}
    if by == "all":
        names = desk.collection.names
    elif by == "excluded":
        names = sorted(standing.corrections.excluded)
    else:
        names = _nearest(desk, query, is_name=by == "similar" or is_image(query))
    return {"items": [tile(desk, standing, name) for name in names[part]], "total": len(names)}


def _nearest(desk: Desk, query: str, *, is_name: bool) -> list[str]:
    if is_name:
        desk.collection.position(query)  # Python searches by any file; the page only by the project's.
    return [match.image for match in desk.search(query, top=MOST_MATCHES)]
