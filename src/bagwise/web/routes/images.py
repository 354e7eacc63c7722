"""Pictures. A name is looked up in the index, and only decoded pixels are sent, never a file's bytes."""

from typing import Literal

from fastapi import APIRouter, Response

from bagwise.core.errors import InputError
from bagwise.core.tags import Box
from bagwise.indexing.recipe import THUMBNAIL_SIDE
from bagwise.project.pictures import picture
from bagwise.web.routes.common import Json, State, tile

router = APIRouter()

Size = Literal["small", "large", "full"]
SIDES: dict[Size, int] = {"small": THUMBNAIL_SIDE, "large": 1400, "full": 16_384}
"""The longest side of each size. Browsers draw nothing much larger than `full`."""


@router.get("/picture")
def jpeg(state: State, image: str, size: Size = "small", reference: bool = False, crop: str = "") -> Response:
    collection = state.queue.findings.result.basis.collection if reference else state.collection
    if size == "small" and not crop:
        content = collection.thumbnail(collection.position(image))
    else:
        content = picture(collection, image, side=SIDES[size], crop=_box(crop) if crop else None)
    return Response(content, media_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})


@router.get("/image")
def details(state: State, image: str) -> Json:
    state.collection.position(image)
    now = state.now
    objects = [{"box": each.box, "word": each.word} for each in now.objects.get(image, ())]
    return tile(state, now, image) | {"objects": objects}


def _box(text: str) -> Box:
    try:
        box = Box(*map(float, text.split(",")))
        if 0 <= box.left < box.right <= 1 and 0 <= box.top < box.bottom <= 1:
            return box
    except (TypeError, ValueError):
        pass
    raise InputError("A crop is left, top, right and bottom, each from 0 to 1, and is not empty.")
