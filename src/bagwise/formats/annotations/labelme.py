"""LabelMe and the tools that write its files, such as X-AnyLabeling: one JSON file per image."""

import math
import re
from pathlib import Path

from msgspec import Struct

from bagwise.core.tags import Polygon
from bagwise.formats.annotations.geometry import bounds, ellipse, flat, rectangle
from bagwise.formats.annotations.shapes import Shape, add_shapes
from bagwise.formats.claims import Claims, Source
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.parsing import parse_json, read_text

_NO_CLASS = ("__ignore__", "_background_")
"""The labels that LabelMe's own converters keep for what is no object."""


class _Drawing(Struct):
    label: str | int
    points: list[tuple[float, float]] = []
    shape_type: str | None = None
    group_id: int | str | None = None
    difficult: bool | None = None


class _File(Struct, rename="camel"):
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


def read(source: Source, claims: Claims) -> str:
    names = sidecar_names(source, ".json")
    files = {path: _parse(path, claims.options.encoding) for path in names}
    # A file's own name says most, since `imagePath` goes stale when images are renamed.
    found = claims.names.match(names.values(), source.path).images
    for path, name in names.items():
        if name not in found and (stated := files[path].image_path):
            names[path] = stated.replace("\\", "/").rpartition("/")[2]
    images = claims.match(list(names.values()), source.path)
    for path, file in files.items():
        if image := images.get(names[path]):
            shapes = [Shape(word.strip()) for word, is_set in (file.flags or {}).items() if is_set]
            shapes += [
                Shape(str(own.label).strip(), _polygon(own), own.group_id, bool(own.difficult))
                for own in file.shapes
            ]
            kept = [shape for shape in shapes if shape.word not in _NO_CLASS]
            if kept or not shapes:
                add_shapes(claims, image, kept, file.image_width, file.image_height)
    return f"LabelMe ({len(names):,} files)"


def _parse(path: Path, encoding: str | None) -> _File:
    file: _File = parse_json(read_text(path, encoding), _File, path, "LabelMe JSON")
    return file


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
