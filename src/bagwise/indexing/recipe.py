"""The step from image files to what is kept of them. It knows no store, so it can run on any machine."""

import io
import os
import platform
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from PIL import Image

from bagwise.core.encoded import SKETCH_SIDE, Encoded, Encoder
from bagwise.core.errors import BagwiseError, InputError
from bagwise.core.parallel import one_blas_thread
from bagwise.images.decode import as_seen, open_image
from bagwise.images.resize import shrunk

THUMBNAIL_SIDE = 320


class Recipe(Protocol):
    """One way to represent images. It must pickle, and hold no model."""

    @property
    def key(self) -> str:
        """Names the cached arrays. Whatever changes them must change it."""

    @property
    def encoder(self) -> Encoder: ...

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
        with one_blas_thread():  # More would round differently, and a vector must not depend on who made it.
            results.update(zip(images, recipe.encode(list(images.values())), strict=True))
    return results


def encode_shared_files(
    recipe: Recipe, key: str, folder: str, names: Sequence[str]
) -> dict[str, Encoded | BagwiseError]:
    """`encode_files` for another machine, which knows the recipe as `key` and the images under `folder`."""
    worker = f"The Dask worker on {platform.node()}"
    if recipe.key != key:
        raise InputError(f"{worker} has another version of bagwise. Install the same one everywhere.")
    if not _has_entries(folder):
        raise InputError(f"{worker} cannot see {folder}. Mount it under that path on every worker.")
    return encode_files(recipe, Path(folder), names)


def thumbnail(image: Image.Image) -> bytes:
    """A small JPEG. A long scan keeps the area of an ordinary photo's, so that it stays legible."""
    longest = THUMBNAIL_SIDE * min(max(max(image.size) / min(image.size) / 2, 1) ** 0.5, 4)
    shrunk(image, longest, Image.Resampling.HAMMING).save(jpeg := io.BytesIO(), "JPEG", quality=75)
    return jpeg.getvalue()


def sketch(image: Image.Image) -> bytes:
    return image.convert("L").resize((SKETCH_SIDE, SKETCH_SIDE), Image.Resampling.BOX).tobytes()


def _has_entries(folder: str) -> bool:
    """A share that is not mounted leaves an empty folder."""
    with suppress(OSError), os.scandir(folder) as entries:
        return any(entries)
    return False
