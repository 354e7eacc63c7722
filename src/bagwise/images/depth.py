"""From samples of more than eight bits to what a screen can show."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

STRAY_SHARE = 0.001
"""At most this share of the values, at each end, may be hot or dead pixels."""
SAMPLE = 2**20
"""Values that are looked at to find the usual range. A scan may have a hundred times as many."""


def stretched(samples: NDArray[Any], *, invert: bool = False, strays: bool = True) -> Image.Image:
    """Grey (height, width) or colour (height, width, 3) over 0 to 255, with one range for all channels.

    With `strays`, the range leaves out the values that lie far outside the usual ones.
    """
    values = np.array(samples, np.float32)  # One copy, changed in place: a scan may take a gigabyte.
    low, high = value_range(values, strays=strays)
    if not low < high:
        return Image.new("L", values.shape[1::-1])
    np.fmin(np.fmax(values, low, out=values), high, out=values)
    values -= low
    values *= 255 / (high - low)
    levels = values.round(out=values).astype(np.uint8)
    return Image.fromarray(255 - levels if invert else levels)


def value_range(values: NDArray[np.float32], *, strays: bool = True) -> tuple[np.float32, np.float32]:
    """The least and greatest value that is no further from the usual range than that range is wide."""
    counted = np.isfinite(values)
    if strays:
        counted &= np.abs(values) < 1e38  # Maps mark what was not measured with the largest float.
        step = values.size // SAMPLE | 1
        step += 2 * (step % 3 == 0)  # So that it meets all three colours.
        sample = np.sort(values.ravel()[::step][counted.ravel()[::step]])
        ends = max(int(len(sample) * STRAY_SHARE), values[0, 0].size)
        if len(usual := sample[ends:-ends]) and (width := usual[-1] - usual[0]):
            counted &= (values >= usual[0] - width) & (values <= usual[-1] + width)
    return values.min(where=counted, initial=np.inf), values.max(where=counted, initial=-np.inf)


def has_deep_colour(image: Image.Image) -> bool:
    """Whether an image that is not yet loaded has 16 bits a colour, of which Pillow keeps the high eight."""
    modes = map(_raw_mode, getattr(image, "tile", ())[:1])
    return any(mode.startswith("RGB") and mode[-4:-1] == ";16" for mode in modes)


def keep_low_bytes(image: Any) -> None:
    """Make Pillow keep the low eight, by telling it that the bytes are in the other order."""
    mode = _raw_mode(image.tile[0])
    is_little = mode[-1] == "L" or (mode[-1] == "N" and sys.byteorder == "little")
    mode = mode[:-1] + ("B" if is_little else "L")
    image.tile = [
        tile._replace(args=mode if isinstance(tile.args, str) else (mode, *tile.args[1:]))
        for tile in image.tile
    ]


def _raw_mode(tile: Any) -> str:
    return str(tile.args[0] if isinstance(tile.args, tuple) and tile.args else tile.args)
