"""Polygons, as the annotation formats draw them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, cycle

from bagwise.core.tags import Box, Polygon
from bagwise.formats.values import Size, box_around

ELLIPSE_CORNERS = 32
"""With so many, a polygon strays from its ellipse by under 0.5% of the radius."""


def bounds(polygons: Iterable[Sequence[float]], size: Size = (1, 1)) -> Box | None:
    """The box around some polygons on an image of `size`."""
    values = [value for polygon in polygons for value in polygon[: len(polygon) // 2 * 2]]
    return box_around(values[::2], values[1::2], size)


def outlines(polygons: Sequence[Sequence[float]], size: Size = (1, 1)) -> Iterator[Polygon]:
    """The polygons in shares of the image, if they say more than their box does."""
    if len(polygons) > 1 or not all(map(is_rectangle, polygons)):
        for polygon in polygons:
            if len(polygon) >= 6 and len(polygon) % 2 == 0:
                yield tuple(value / side for value, side in zip(polygon, cycle(size)))


def is_rectangle(polygon: Sequence[float]) -> bool:
    """Whether it is four corners with upright sides."""
    corners = set(zip(polygon[::2], polygon[1::2], strict=False))
    return len(corners) == 4 and len(set(polygon[::2])) == len(set(polygon[1::2])) == 2


def rectangle(corners: Sequence[float]) -> Polygon:
    left, top, right, bottom = corners
    return left, top, right, top, right, bottom, left, bottom


def ellipse(x: float, y: float, radius_x: float, radius_y: float) -> Polygon:
    angles = (math.tau * step / ELLIPSE_CORNERS for step in range(ELLIPSE_CORNERS))
    return flat((x + radius_x * math.cos(angle), y + radius_y * math.sin(angle)) for angle in angles)


def turned(polygon: Polygon, degrees: float, x: float, y: float) -> Polygon:
    """Turned clockwise about (x, y). Both axes must have the same unit."""
    if not degrees or not math.isfinite(degrees):
        return polygon
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    offsets = ((a - x, b - y) for a, b in points(polygon))
    return flat((x + a * cos - b * sin, y + a * sin + b * cos) for a, b in offsets)


def fitted(polygon: Sequence[float], old: Box, new: Box) -> Polygon:
    """Moved and stretched as its box was."""
    if old.left >= old.right or old.top >= old.bottom:
        return rectangle(new)
    across = (new.right - new.left) / (old.right - old.left)
    down = (new.bottom - new.top) / (old.bottom - old.top)
    return flat(
        (new.left + (x - old.left) * across, new.top + (y - old.top) * down) for x, y in points(polygon)
    )


def joined(polygons: Sequence[Polygon]) -> Polygon:
    """One polygon for several. The way from each to the next is walked back too, so that it has no area."""
    if len(polygons) == 1:
        return polygons[0]
    there = (polygon + polygon[:2] for polygon in polygons)
    back = (polygon[:2] for polygon in reversed(polygons[1:-1]))
    return flat(chain(there, back))


def area(polygon: Sequence[float]) -> float:
    corners = points(polygon)
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    return abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in edges)) / 2


def points(polygon: Sequence[float]) -> list[tuple[float, float]]:
    return list(zip(polygon[::2], polygon[1::2], strict=False))


def flat(corners: Iterable[Iterable[float]]) -> Polygon:
    return tuple(chain.from_iterable(corners))
