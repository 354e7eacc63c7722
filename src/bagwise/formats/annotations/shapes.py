"""From the shapes of a drawing tool, such as CVAT or LabelMe, to objects."""

from collections.abc import Iterable
from typing import NamedTuple

from bagwise.core.tags import Polygon
from bagwise.formats.annotations.geometry import bounds, is_rectangle, outlines
from bagwise.formats.claims import Claims


class Shape(NamedTuple):
    word: str
    polygon: Polygon = ()
    """In pixels; empty for what encloses nothing, such as a point or a tag of the whole image."""
    group: object = None
    difficult: bool = False
    crowd: bool = False


def add_shapes(
    claims: Claims, image: str, shapes: Iterable[Shape], width: float | None, height: float | None
) -> None:
    """Polygons of one class and group are the parts of one object, as in both tools' own exports to COCO."""
    objects: dict[object, list[Shape]] = {}
    for at, shape in enumerate(shapes):
        is_part = shape.group is not None and shape.polygon and not is_rectangle(shape.polygon)
        objects.setdefault((shape.word, shape.group) if is_part else at, []).append(shape)
    claims.add(image)
    size = claims.size(image, width, height)
    for parts in objects.values():
        first, polygons = parts[0], [part.polygon for part in parts]
        box, outline = bounds(polygons, size), outlines(polygons, size)
        claims.add_object(
            image, first.word, box, crowd=first.crowd, difficult=first.difficult, polygons=outline
        )
