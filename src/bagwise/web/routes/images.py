"""Pictures. A name is looked up in the index, and only decoded pixels are sent, never a file's bytes."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Response
from PIL import Image

from bagwise.core.errors import InputError
from bagwise.images.decode import read_image
from bagwise.web.routes.common import Json, State, tile

router = APIRouter()

SIDES = {"large": 1400, "full": 16_384}
"""The longest side of each size. Browsers draw nothing much larger than `full`."""


@router.get("/picture")
def picture(
    state: State, image: str, size: Literal["small", "large", "full"] = "small", reference: bool = False
) -> Response:
    collection = state.queue.findings.result.basis.collection if reference else state.collection
    position, jpeg = collection.position(image), b""
    if size in SIDES:
        with suppress(
            InputError
        ):  # The file may be gone, or never have been there for the user's own vectors.
            jpeg = _jpeg(collection.folder / image, SIDES[size])
    headers = {"Cache-Control": "private, max-age=3600"}
    return Response(jpeg or collection.thumbnail(position), media_type="image/jpeg", headers=headers)


@router.get("/image")
def details(state: State, image: str) -> Json:
    state.collection.position(image)
    return tile(state, state.standing, image)


def _jpeg(path: Path, side: int) -> bytes:
    image = Image.fromarray(read_image(path, at_least=side))
    image.thumbnail((side, side))
    image.save(encoded := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return encoded.getvalue()
