"""A question as a picture, where there is no page to draw it."""

from pathlib import Path

from PIL import Image, ImageEnhance

from bagwise.core.arrays import Bools
from bagwise.images.decode import read_image

SIDE = 640
DIMMED = 0.3


def illustrated(path: Path, mask: Bools | None) -> Image.Image:
    """The upright image, at most `SIDE` pixels a side, dimmed outside the mask."""
    image = Image.fromarray(read_image(path, at_least=SIDE))
    image.thumbnail((SIDE, SIDE))
    if mask is None:
        return image
    region = Image.fromarray(mask).resize(image.size, Image.Resampling.NEAREST)
    return Image.composite(image, ImageEnhance.Brightness(image).enhance(DIMMED), region)
