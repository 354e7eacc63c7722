"""COCO and LVIS: objects, panoptic segments or captions."""

import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from bagwise.core.errors import bad_file
from bagwise.core.tags import Box, Polygon
from bagwise.formats.annotations.geometry import bounds, outlines
from bagwise.formats.listing import Listing
from bagwise.formats.parsing import parse_json, read_text
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.formats.values import Size, box_at

Id = int | str | None


class CocoImage(Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None
    width: float | None = None
    height: float | None = None
    split: str | int | None = None
    neg_category_ids: tuple[Id, ...] | None = None
    not_exhaustive_category_ids: tuple[Id, ...] = ()

    @property
    def name(self) -> str:
        return self.file_name or self.coco_url or ""


Picture = CocoImage


class Segment(Struct, gc=False):
    category_id: Id = None
    bbox: tuple[float, ...] | None = None
    iscrowd: bool | None = None
    segmentation: Raw = Raw()
    """Most of a file's bytes, so it is parsed only where it is needed."""

    def box(self, size: Size) -> Box | None:
        if self.bbox and len(self.bbox) >= 4:
            x, y, width, height = self.bbox[:4]
            return box_at(x, y, x + width, y + height, size)
        return bounds(self.polygons(), size)

    def polygons(self) -> list[list[float]]:
        """None for a mask. Some tools write one polygon without the list around it."""
        try:
            parts = msgspec.json.decode(self.segmentation, type=list[list[float] | float], strict=False)
        except msgspec.DecodeError:
            return []
        lone = [value for value in parts if isinstance(value, float)]
        return [lone] if lone else [part for part in parts if isinstance(part, list)]

    def outlines(self, size: Size) -> Iterator[Polygon]:
        yield from outlines(self.polygons(), size)


class CocoAnnotation(Segment, gc=False):
    id: Id = None
    image_id: Id = None
    caption: str | None = None
    segments_info: tuple[Segment, ...] = ()
    predicted: bool = False

    @property
    def is_caption(self) -> bool:
        return self.caption is not None and self.category_id is None


class Category(Struct):
    id: Id
    name: str | int

    @property
    def word(self) -> str:
        return str(self.name).strip()


class Document(Struct):
    images: list[CocoImage]
    annotations: list[CocoAnnotation] = []
    categories: list[Category] = []


def find(listing: Listing) -> list[Source]:
    def is_coco(head: str) -> bool:
        keys = set(re.findall(r'"(images|annotations|categories|licenses)"\s*:\s*\[', head))
        fields = re.search(r'"(file_name|image_id|coco_url|supercategory)"', head)
        return head.startswith("{") and bool(keys) and (len(keys) > 1 or bool(fields))

    return listing.split_sources(
        "coco", [name for name in listing.whole_files(".json") if is_coco(listing.head(name))]
    )


def read(source: Source, claims: TaggingBuilder) -> str:
    kinds = {_read_file(path, claims) for path in source.files}
    files = f", {len(source.files)} files" if len(source.files) > 1 else ""
    return f"COCO ({' and '.join(sorted(kinds))}{files})"


def _read_file(path: Path, claims: TaggingBuilder) -> str:
    document: Document = parse_json(read_text(path, claims.options.encoding), Document, path, "COCO")
    found = claims.match([picture.name for picture in document.images], path)
    pictures = {str(picture.id): picture for picture in document.images}
    if len(pictures) < len({(str(picture.id), picture.name) for picture in document.images}):
        raise bad_file(path, cause="two images have the same id", fix="Give each its own")
    words = {str(category.id): category.word for category in _in_order(document.categories)}
    claims.add_classes(words.values())
    claims.warn(
        path,
        "annotations of an image or category that is not listed",
        _read_entries(document, found, words, claims),
    )
    captions = any(entry.is_caption for entry in document.annotations)
    predicted = {str(entry.image_id) for entry in document.annotations if entry.predicted}
    for id, picture in pictures.items():
        if (image := found.get(picture.name)) is None:
            continue
        # A test split lists its images but withholds what they show, and LVIS looks only for some classes.
        if document.annotations and not captions and id not in predicted and picture.neg_category_ids is None:
            claims.add(image)
        if isinstance(picture.split, str) and picture.split:
            claims.splits[image] = picture.split.lower()
        claims.federated |= picture.neg_category_ids is not None
        for ids, lists in (
            (picture.neg_category_ids, claims.absent),
            (picture.not_exhaustive_category_ids, claims.partly_boxed),
        ):
            if ids:
                lists.setdefault(image, []).extend(words[str(id)] for id in ids if str(id) in words)
    return "captions" if captions else "objects"


def _read_entries(
    document: Document, found: dict[str, str], words: dict[str, str], claims: TaggingBuilder
) -> list[str]:
    """Returns those that belong to no image or category."""
    pictures = {str(picture.id): picture for picture in document.images}
    # In a file without any `bbox`, the polygons stand in for the boxes.
    outlined = claims.with_polygons and any(entry.bbox for entry in document.annotations)
    strays = []
    for entry in document.annotations:
        if (picture := pictures.get(str(entry.image_id))) is None:
            strays.append(f"annotation {entry.id}")
        elif entry.predicted or (image := found.get(picture.name)) is None:
            continue
        elif entry.is_caption:
            claims.add_caption(image, (entry.caption or "").strip())
        else:
            for segment in entry.segments_info or (entry,):
                if (word := words.get(str(segment.category_id))) is None:
                    strays.append(f"annotation {entry.id}")
                    continue
                size = claims.size(image, picture.width, picture.height)
                polygons = segment.outlines(size) if outlined else ()
                claims.add_object(
                    image, word, segment.box(size), crowd=bool(segment.iscrowd), polygons=polygons
                )
    return strays


def _in_order(categories: list[Category]) -> list[Category]:
    """By id, as the trainers that read COCO number them."""
    if all(isinstance(category.id, int) for category in categories):
        return sorted(categories, key=lambda category: category.id or 0)
    return categories
