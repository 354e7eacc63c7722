"""COCO: objects, panoptic segments or captions. A caption is one tag."""

import re
from pathlib import Path

from msgspec import Struct

from bagwise.core.errors import bad_file
from bagwise.formats.claims import Claims, Source
from bagwise.formats.listing import Listing
from bagwise.formats.parsing import parse_json, read_text
from bagwise.formats.values import box_at

Id = int | str | None


class Picture(Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None
    width: float | None = None
    height: float | None = None
    neg_category_ids: tuple[Id, ...] | None = None
    not_exhaustive_category_ids: tuple[Id, ...] = ()

    @property
    def name(self) -> str:
        return self.file_name or self.coco_url or ""


class Segment(Struct, gc=False):
    category_id: Id = None
    bbox: tuple[float, ...] | None = None
    iscrowd: bool | None = None


class Annotation(Segment, gc=False):
    """Polygons are most of a file's bytes. They are not listed here, so the parser skips them."""

    id: Id = None
    image_id: Id = None
    caption: str | None = None
    segments_info: tuple[Segment, ...] = ()
    predicted: bool = False


class Category(Struct):
    id: Id
    name: str | int


class Document(Struct):
    images: list[Picture]
    annotations: list[Annotation] = []
    categories: list[Category] = []


def find(listing: Listing) -> list[Source]:
    def is_coco(head: str) -> bool:
        keys = set(re.findall(r'"(images|annotations|categories|licenses)"\s*:\s*\[', head))
        fields = re.search(r'"(file_name|image_id|coco_url|supercategory)"', head)
        return head.startswith("{") and bool(keys) and (len(keys) > 1 or bool(fields))

    return listing.split_sources(
        "coco", [name for name in listing.whole_files(".json") if is_coco(listing.head(name))]
    )


def read(source: Source, claims: Claims) -> str:
    kinds = {_read_file(path, claims) for path in source.files}
    files = f", {len(source.files)} files" if len(source.files) > 1 else ""
    return f"COCO ({' and '.join(sorted(kinds))}{files})"


def _read_file(path: Path, claims: Claims) -> str:
    document: Document = parse_json(read_text(path, claims.options.encoding), Document, path, "COCO")
    found = claims.match([picture.name for picture in document.images], path)
    pictures = {str(picture.id): picture for picture in document.images}
    if len(pictures) < len({(str(picture.id), picture.name) for picture in document.images}):
        raise bad_file(path, cause="two images have the same id", fix="Give each its own")
    words = {str(category.id): str(category.name).strip() for category in document.categories}
    captions = False
    strays = []
    for annotation in document.annotations:
        if (picture := pictures.get(str(annotation.image_id))) is None:
            strays.append(f"annotation {annotation.id}")
        elif annotation.predicted or (image := found.get(picture.name)) is None:
            continue
        elif annotation.caption is not None and annotation.category_id is None:
            captions = True
            claims.add_object(image, annotation.caption.strip(), None)
        else:
            for segment in annotation.segments_info or (annotation,):
                if (word := words.get(str(segment.category_id))) is None:
                    strays.append(f"annotation {annotation.id}")
                elif segment.bbox and len(segment.bbox) >= 4:
                    x, y, width, height = segment.bbox[:4]
                    size = claims.size(image, picture.width, picture.height)
                    box = box_at(x, y, x + width, y + height, size)
                    claims.add_object(image, word, box, crowd=bool(segment.iscrowd))
                else:
                    claims.add_object(image, word, None)
    claims.warn(path, "annotations of an image or category that is not listed", strays)
    if document.annotations and not captions:  # A test split lists its images but withholds what they show.
        predicted = {str(annotation.image_id) for annotation in document.annotations if annotation.predicted}
        for id, picture in pictures.items():
            if picture.name in found and id not in predicted:
                claims.add(found[picture.name])
    return "captions" if captions else "objects"
