"""The eleven basic colours of Berlin and Kay.

Boyd and Griffin use Griffin's partition of the RGB cube. This one stands in for it: a colour takes the name
of the nearest, in CIELAB, of 48 colours from the xkcd colour survey (CC0), unless it is nearly neutral.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from bagwise.core.arrays import Floats, Ints, Pixels

EXAMPLES = {
    "red": "e50000 ff474c 840000 d9544d ff000d",
    "orange": "f97306 fdaa48 c65102 ffa756 ff5b00",
    "yellow": "ffff14 fffe7a d5b60a ffff84 fffd01",
    "green": "15b01a 96f97b 033500 c7fdb5 01ff07 677a04 789b73 53fca1",
    "blue": "0343df 95d0fc 00035b d0fefe 0165fc 0203e2 6b8ba4 49759c",
    "purple": "7e1e9c bf77f6 35063e b790d4 be03fd 84597e",
    "pink": "ff81c0 ffd1df cb416b ffcfdc fe01b1 d58a94",
    "brown": "653700 ad8150 341c02 b1916e 7f5112",
}
COLOURS = (*EXAMPLES, "black", "grey", "white")
NEUTRAL_CHROMA = 10
GREY_LIGHTNESS = (25, 90)
CELL = 4
"""Histograms look colours up in a table whose cells are this many levels wide."""

RGB_TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def colour_labels(rgb: ArrayLike) -> Ints:
    """The position in `COLOURS` of each sRGB colour, from shape (..., 3) and levels 0 to 255."""
    lab = _cielab(rgb)
    groups = [np.frombuffer(bytes.fromhex(codes), np.uint8).reshape(-1, 3) for codes in EXAMPLES.values()]
    names = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    examples = _cielab(np.concatenate(groups))
    nearest = ((examples**2).sum(axis=1) - 2 * lab @ examples.T).argmin(axis=-1)
    neutral = COLOURS.index("black") + np.digitize(lab[..., 0], GREY_LIGHTNESS)
    return np.where(np.hypot(lab[..., 1], lab[..., 2]) < NEUTRAL_CHROMA, neutral, names[nearest])


def colour_histogram(pixels: Pixels) -> Floats:
    """The share of pixels in each of the `COLOURS`. Shape (11,)."""
    labels = _cube()[*(pixels.reshape(-1, 3) // CELL).T]
    return np.bincount(labels, minlength=len(COLOURS)) / len(labels)


@cache
def _cube() -> Ints:
    centres = np.arange(0, 256, CELL) + (CELL - 1) / 2
    cube = np.stack(np.meshgrid(centres, centres, centres, indexing="ij"), axis=-1)
    return np.array([colour_labels(plane) for plane in cube], np.uint8)


def _cielab(rgb: ArrayLike) -> Floats:
    levels = np.asarray(rgb) / 255
    linear = np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    xyz = linear @ RGB_TO_XYZ.T / RGB_TO_XYZ.sum(axis=1)
    curved = np.where(xyz > (6 / 29) ** 3, np.cbrt(xyz), xyz / (3 * (6 / 29) ** 2) + 4 / 29)
    x, y, z = np.moveaxis(curved, -1, 0)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], axis=-1)
