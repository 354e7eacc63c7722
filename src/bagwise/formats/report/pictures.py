"""The pictures that the cards show, made small enough to mail."""

import base64
import io
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from PIL import Image

from bagwise.core.findings import Example
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress
from bagwise.core.tags import Box
from bagwise.findings.cards import Card, surroundings
from bagwise.images.resize import shrunk

LARGE_AREA, SMALL_AREA = 400 * 300, 150 * 112
"""The most pixels kept of a doubted image and of an example. An area is fair to wide scans too."""


class Cutout(NamedTuple):
    """An image, or the part of it in `crop`."""

    image: str
    reference: bool = False
    crop: Box | None = None


class Picture(NamedTuple):
    id: str
    width: int
    height: int
    url: str


def cutout(example: Example, crop: Box | None = None) -> Cutout:
    """An example that has a box is shown by the surroundings of that."""
    return Cutout(example.image, example.reference, surroundings(example.box) if example.box else crop)


def embed_pictures(cards: Sequence[Card], jpeg: Callable[[Cutout, bool], bytes]) -> dict[Cutout, Picture]:
    """Each picture once, at the largest size that any card needs."""
    small = [cutout(example) for card in cards for strip in card.strips for example in strip.examples]
    is_large = dict.fromkeys(small, False) | {own: True for card in cards for own in _doubted(card)}

    def embedded(numbered: tuple[int, Cutout]) -> tuple[Cutout, Picture]:
        number, own = numbered
        return own, _picture(f"picture-{number}", jpeg(own, is_large[own]), is_large=is_large[own])

    done = map_on_threads(embedded, enumerate(is_large))
    return dict(progress(done, "Writing the report", total=len(is_large)))


def _doubted(card: Card) -> Iterator[Cutout]:
    if card.subject:
        yield cutout(card.subject)
        yield cutout(card.subject, card.crop)
    if card.twin:
        yield cutout(card.twin)


def _picture(id: str, jpeg: bytes, *, is_large: bool) -> Picture:
    with Image.open(io.BytesIO(jpeg)) as image:
        scale = math.sqrt((LARGE_AREA if is_large else SMALL_AREA) / (image.width * image.height))
        small = shrunk(image, scale * max(image.size))
        small.save(webp := io.BytesIO(), "WEBP", quality=82 if is_large else 55, method=2)
        url = f"data:image/webp;base64,{base64.b64encode(webp.getvalue()).decode()}"
        return Picture(id, *small.size, url)
