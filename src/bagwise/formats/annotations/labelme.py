"""LabelMe and the tools that write its files, such as X-AnyLabeling: one JSON file per image."""

import math
import re
from pathlib import Path

from msgspec import Struct

from bagwise.core.tags import Polygon
from bagwise.core.words import counted
from bagwise.formats.annotations.geometry import bounds, ellipse, flat, rectangle
from bagwise.formats.annotations.shapes import Shape, add_shapes
from bagwise.formats.listing import Listing, spaced
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_json, read_text
from bagwise.formats.tagging_builder import Source, TaggingBuilder

_NO_CLASS = ("__ignore__", "_background_")
"""The labels that LabelMe's own converters keep for what is no object."""


class _Drawing(Struct):
    label: str | int
    points: list[tuple[float, float]] = []
    shape_type: str | None = None
    group_id: int | str | None = None
    difficult: bool | None = None


class File(Struct, rename="camel"):
    """The copy of the image in `imageData` is not listed, so the parser skips it."""

    shapes: list[_Drawing]
    flags: dict[str, bool | None] | None = None
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def find(listing: Listing) -> list[Source]:
    def is_labelme(name: str) -> bool:
        keys = set(re.findall(r'"(shapes|imagePath|imageData|points|flags)"\s*:', listing.head(name)))
        return len(keys) > 1 and not keys.isdisjoint({"shapes", "imageData"})

    files = listing.sidecars(".json")
    if not any(map(is_labelme, spaced(files, 20))):
        files = []
    named = set(files)
    files += [name for name in listing.ending(".json") if name not in named and is_labelme(name)]
    return [listing.sidecar_source("labelme", files)] if files else []


def read(source: Source, claims: TaggingBuilder) -> str:
    files = {path: parse(path, claims.options.encoding) for path in source.files}
    names = image_names(source, files, claims.names)
    images = claims.match(list(names.values()), source.path)
    for path, file in files.items():
        shapes = shapes_of(file)
        is_all_ignored = file.shapes and not any(shape.word or shape.polygon for shape in shapes)
        if (image := images.get(names[path])) and not is_all_ignored:
            add_shapes(claims, image, shapes, claims.size(image, file.image_width, file.image_height))
    return f"LabelMe ({counted(len(files), 'file')})"


def parse(path: Path, encoding: str | None) -> File:
    file: File = parse_json(read_text(path, encoding), File, path, "LabelMe JSON")
    return file


def image_names(source: Source, files: dict[Path, File], images: ImageNames) -> dict[Path, str]:
    """A file's own name says most, since `imagePath` goes stale when images are renamed."""
    names = {path: source.name_of(path).removesuffix(path.suffix) for path in files}
    found = images.match(names.values(), source.path).images
    for path, name in names.items():
        if name not in found and (stated := files[path].image_path):
            names[path] = stated.replace("\\", "/").rpartition("/")[2]
    return names


def shapes_of(file: File) -> list[Shape]:
    """One for each flag, and then one for each drawing. Those that claim nothing have no word."""
    shapes = [Shape(word.strip() if is_set else "") for word, is_set in (file.flags or {}).items()]
    shapes += [
        Shape(str(own.label).strip(), _polygon(own), own.group_id, bool(own.difficult)) for own in file.shapes
    ]
    return [Shape("") if shape.word in _NO_CLASS else shape for shape in shapes]


def _polygon(drawing: _Drawing) -> Polygon:
    """A rectangle or a mask has two opposite corners, and a circle its centre and a point on its edge."""
    corners = drawing.points
    if drawing.shape_type in ("point", "points", "line", "linestrip"):
        return ()
    if len(corners) == 2 and drawing.shape_type == "circle":
        radius = math.dist(*corners)
        return ellipse(*corners[0], radius, radius)
    if len(corners) == 2 and (box := bounds([flat(corners)])):
        return rectangle(box)
    return flat(corners)
