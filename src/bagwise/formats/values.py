"""Numbers and boxes as tag files give them, and lists for messages."""

import math
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from bagwise.core.errors import BagwiseError
from bagwise.core.tags import Box
from bagwise.formats.tables.cells import NO, YES
from bagwise.images.decode import image_size

Size = tuple[float, float]
"""Width and height."""


def number(text: str | None) -> float:
    """A number with a decimal point or comma; NaN for anything else."""
    try:
        return float((text or "").replace(",", "."))
    except ValueError:
        return math.nan


def flag(text: str) -> bool | None:
    """Yes or no, as spreadsheets and data sets write them; `None` for anything else."""
    if (word := text.lower()) in YES or word in NO:
        return word in YES
    return {1.0: True, 0.0: False, -1.0: False}.get(number(text))


def box_at(left: float, top: float, right: float, bottom: float, size: Size = (1, 1)) -> Box | None:
    """The box as claimed, be it empty or off the image of `size`; `None` if a number is missing."""
    width, height = size
    if not (width > 0 and height > 0 and math.isfinite(left + top + right + bottom + width + height)):
        return None
    return Box(left / width, top / height, right / width, bottom / height)


def box_around(xs: Sequence[float], ys: Sequence[float], size: Size = (1, 1)) -> Box | None:
    """The box around some points on an image of `size`."""
    if not (xs and ys and math.isfinite(sum(xs) + sum(ys))):
        return None
    return box_at(min(xs), min(ys), max(xs), max(ys), size)


def pixels(box: Box, size: Size, digits: int = 2) -> list[float]:
    """Left, top, right and bottom on an image of this size."""
    return [round(share * side, digits) for share, side in zip(box, size * 2, strict=True)]


def size_or_zero(path: Path) -> tuple[int, int]:
    """The upright size of an image, or (0, 0) if it cannot be read. Indexing names such an image."""
    try:
        return image_size(path)
    except BagwiseError:
        return 0, 0


def some(items: Iterable[str], count: int = 10) -> str:
    """The first few items, for a message, with their control characters escaped."""
    first = [item[:120] if item.isprintable() else repr(item[:120]) for item in islice(items, count + 1)]
    return ", ".join(first[:count]) + (", ..." if len(first) > count else "")
