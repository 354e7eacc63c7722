"""From the shapes of a drawing tool, such as CVAT or LabelMe, to objects."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bagwise.core.tags import Polygon
from bagwise.formats.annotations.geometry import bounds, is_rectangle, outlines
from bagwise.formats.tagging_builder import TaggingBuilder
from bagwise.formats.values import Size


class Shape(NamedTuple):
    word: str
    polygon: Polygon = ()
    """In pixels; empty for what encloses nothing, such as a point or a tag of the whole image."""
    group: object = None
    difficult: bool = False
    crowd: bool = False


def grouped(shapes: Sequence[Shape]) -> Iterable[list[int]]:
    """The places of each object's shapes. Polygons of one class and group are the parts of one object."""
    objects: dict[object, list[int]] = {}
    for at, shape in enumerate(shapes):
        is_part = shape.group is not None and shape.polygon and not is_rectangle(shape.polygon)
        if shape.word or shape.polygon:
            objects.setdefault((shape.word, shape.group) if is_part else at, []).append(at)
    return objects.values()


def add_shapes(claims: TaggingBuilder, image: str, shapes: Sequence[Shape], size: Size) -> None:
    if not any(shape.polygon for shape in shapes):
        claims.add(image)
    for places in grouped(shapes):
        first, polygons = shapes[places[0]], [shapes[at].polygon for at in places]
        box, outline = bounds(polygons, size), outlines(polygons, size)
        claims.add_object(
            image, first.word, box, crowd=first.crowd, difficult=first.difficult, polygons=outline
        )
