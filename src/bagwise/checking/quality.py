"""Images that are blank, dark or blurred, in a collection where that is not the rule."""

import io
from collections.abc import Callable
from functools import cache
from typing import Literal

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats, Ints, Rows, blocks, highest, spread
from bagwise.core.encoded import SKETCH_SIDE

Defect = Literal["blank", "dark", "blurred"]

BLANK_RANGE = 6
"""Grey levels between the darkest and the brightest part of an image that the eye sees as one colour."""
DARK_LEVEL = 45
"""Even the brightest parts are under this. A night scene with lamps or a moon is not."""
SOFT = 0.3
"""The share of the collection's usual sharpness under which an image is blurred. Soft focus stays above."""
RARE = 0.25
"""A defect that more of the images have is the nature of the collection, as with the night sky."""
ROUNDING = 2
"""The second difference that whole grey levels give even the smoothest slope."""
USUAL_SAMPLE = 40
"""Enough thumbnails for a steady median."""
SUSPECTS = 40
"""Thumbnails are decoded in batches of this many, the likeliest first, until a batch has no blurred one."""


def find_defects(sketches: Rows, thumbnail: Callable[[int], bytes], lengths: Ints) -> dict[Defect, Ints]:
    """The images with each defect. `sketches` is (images, 32 × 32), and the JPEGs have `lengths`."""
    count = sketches.shape[0]
    brightest, extent, contrast = np.hstack([_levels(sketches[block]) for block in blocks(count, 4096)])
    blank = extent < BLANK_RANGE
    dark = (brightest < DARK_LEVEL) & ~blank
    # Blur keeps the coarse contrast and loses the detail that makes a JPEG long.
    suspects = highest(np.where(blank | dark, -np.inf, np.sqrt(contrast) / lengths), int(RARE * count) + 1)
    sharpness_of = cache(lambda image: sharpness(thumbnail(image)))
    limit = SOFT * np.median(list(map(sharpness_of, spread(count, USUAL_SAMPLE))))
    blurred: list[int] = []
    for batch in blocks(len(suspects), SUSPECTS):
        if not (soft := [image for image in suspects[batch] if sharpness_of(image) < limit]):
            break
        blurred += soft
    found: dict[Defect, Ints] = {
        "blank": np.flatnonzero(blank),
        "dark": np.flatnonzero(dark),
        "blurred": np.setdiff1d(np.array(blurred, int), np.flatnonzero(blank | dark)),
    }
    return {defect: images for defect, images in found.items() if len(images) <= max(RARE * count, 1)}


def sharpness(jpeg: bytes) -> float:
    """How abruptly the steepest edges set in: their second difference over their step across four pixels.

    It is near 1 for a crisp edge whatever its contrast, and falls with the square of the blur's width.
    """
    grey = np.asarray(Image.open(io.BytesIO(jpeg)).convert("L"), np.int16)
    if min(grey.shape) < SKETCH_SIDE:
        return 1.0
    bends = (np.abs(np.diff(grey, 2, axis=axis)) for axis in (0, 1))
    steps = np.abs(grey[4:] - grey[:-4]), np.abs(grey[:, 4:] - grey[:, :-4])
    return max(sum(map(_strongest, bends)) - 2 * ROUNDING, 0) / (sum(map(_strongest, steps)) + 1)


def _strongest(differences: Ints) -> float:
    """The 99.8th percentile, which a thin outline reaches and a few bad pixels do not."""
    counts = np.bincount(differences.ravel()).cumsum()
    return float(np.searchsorted(counts, 0.998 * counts[-1]))


def _levels(sketches: Floats) -> Floats:
    """Per sketch: its brightest level, the range of its levels, and their mean step. Shape (3, images)."""
    brightest = sketches.max(axis=1)
    steps = np.abs(sketches[:, SKETCH_SIDE:] - sketches[:, :-SKETCH_SIDE]).mean(axis=1)
    return np.stack([brightest, brightest - sketches.min(axis=1), steps])
