"""The step from image files to what is kept of them. It knows no store, so it can run on any machine."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from PIL import Image

from bagwise.core.encoded import SKETCH_SIDE, Encoded
from bagwise.core.errors import BagwiseError
from bagwise.images.decode import as_seen, open_image

THUMBNAIL_SIDE = 320


class Recipe(Protocol):
    """One way to represent images. It must pickle, and hold no model."""

    @property
    def key(self) -> str:
        """Names the cached arrays. Whatever changes them must change it."""

    @property
    def text_width(self) -> int:
        """How many of the last columns, of images and regions alike, lie in the space of words."""

    @property
    def resolution(self) -> int:
        """A large image need not be decoded at more pixels a side than this."""

    @property
    def batch(self) -> int:
        """How many images to encode at once."""

    def encode(self, images: Sequence[Image.Image]) -> list[Encoded]: ...


def encode_files(recipe: Recipe, folder: Path, names: Sequence[str]) -> dict[str, Encoded | BagwiseError]:
    """Encode each image, or say why it cannot be read."""
    images: dict[str, Image.Image] = {}
    results: dict[str, Encoded | BagwiseError] = {}
    for name in names:
        try:
            with open_image(folder / name) as image:
                images[name] = as_seen(image, at_least=recipe.resolution)
        except BagwiseError as error:
            results[name] = error
    if images:
        results.update(zip(images, recipe.encode(list(images.values())), strict=True))
    return results


def thumbnail(image: Image.Image) -> bytes:
    """A small JPEG."""
    scale = min(THUMBNAIL_SIDE / max(image.size), 1)
    size = max(round(image.width * scale), 1), max(round(image.height * scale), 1)
    image.resize(size, Image.Resampling.HAMMING, reducing_gap=2).save(
        jpeg := io.BytesIO(), "JPEG", quality=75
    )
    return jpeg.getvalue()


def sketch(image: Image.Image) -> bytes:
    return image.convert("L").resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX).tobytes()
