"""Pascal VOC: one XML file per image."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from bagwise.core.errors import bad_file
from bagwise.core.tags import Box
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_xml, read_text
from bagwise.formats.splits import split_of_file, usual_name
from bagwise.formats.tables.cells import stripped
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.formats.values import Size, box_at, flag, number

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_LIST = re.compile(r"(?i)(.*/|)imagesets/(?:(\w+)/)?([^/]+)\.txt")
"""The folder of one data set, the task, and the split."""
_RANKS = {"trainval": 1, "train": 2, "val": 3, "test": 4}
"""For an image on several lists, the highest wins: it must not be trained on if it is evaluated on."""


def find(listing: Listing) -> list[Source]:
    files = listing.sidecars(".xml")
    if not any(_is_voc(listing, name) for name in spaced(files, 20)):
        files = []
    named = set(files)
    files += [name for name in listing.ending(".xml") if name not in named and _is_voc(listing, name)]
    lists = filter(_LIST.fullmatch, listing.ending(".txt"))
    return [listing.sidecar_source("voc", [*files, *lists])] if files else []


def read(source: Source, claims: TaggingBuilder) -> str:
    names = image_names(source, claims.names, claims.options.encoding)
    images = claims.match(list(names.values()), source.path)
    for path, name in names.items():
        if image := images.get(name):
            root = parse(path, claims.options.encoding)
            if root.find("object") is None:
                claims.add(image)
            size = size_of(root, image, claims.names)
            for element in objects(root):
                claims.add_object(
                    image, word_of(element), box_of(element, size), difficult=is_difficult(element)
                )
    claims.list_splits(_splits(source, claims.names))
    return f"Pascal VOC ({len(names):,} files)"


class ImageSet(NamedTuple):
    """One of the lists in `ImageSets`."""

    path: Path
    task: str
    lines: list[tuple[str, str | None]]
    """Each with the image that it names."""
    is_of_class: bool
    """Whether each line also says, with 1, 0 or -1, if the image shows one class."""


def image_sets(source: Source, names: ImageNames) -> Iterator[ImageSet]:
    for path in sidecar_names(source, ".txt"):
        if parts := _LIST.fullmatch(source.name_of(path)):
            lines = stripped(read_text(path).splitlines())
            is_of_class = "_" in parts[3] and all(re.search(r"\s(-?1|0)$", line) for line in lines)
            stems = [line.rsplit(None, 1)[0] if is_of_class else line for line in lines]
            found = names.match(stems, source.path / parts[1]).images
            pairs = [(line, found.get(stem)) for line, stem in zip(lines, stems, strict=True)]
            yield ImageSet(path, (parts[2] or "main").lower(), pairs, is_of_class)


def _splits(source: Source, names: ImageNames) -> dict[str, str]:
    """Those of the task Main if it has any, since the other tasks split the same images in other ways."""
    lists = [own for own in image_sets(source, names) if not own.is_of_class]
    by_rank = []
    for own in [own for own in lists if own.task == "main"] or lists:
        name = own.path.stem.lower()
        split = "trainval" if re.search("train.?val", name) else usual_name(split_of_file(own.path)) or name
        by_rank.append((_RANKS.get(split, 0), split, [image for _, image in own.lines if image]))
    return {image: split for _, split, images in sorted(by_rank) for image in images}


def size_of(root: Element, image: str, names: ImageNames) -> Size:
    return names.stated_size(image, *(number(root.findtext(f"size/{side}")) for side in ("width", "height")))


def box_of(element: Element, size: Size) -> Box | None:
    """VOC counts pixels from 1, and a box holds its last one. A 0 is from a tool that counts from 0."""
    x0, y0, x1, y1 = (number(element.findtext(f"bndbox/{corner}")) for corner in CORNERS)
    left, top = (
        max(start - 1, min(start, 0)) if start < end else start for start, end in ((x0, x1), (y0, y1))
    )
    return box_at(left, top, x1, y1, size)


def _is_voc(listing: Listing, name: str) -> bool:
    return re.search(r"<annotation[\s>/]", listing.head(name)) is not None


def image_names(source: Source, images: ImageNames, encoding: str | None) -> dict[Path, str]:
    """A file's own name says most, since `<filename>` goes stale when images are renamed."""
    names = sidecar_names(source, ".xml")
    found = images.match(names.values(), source.path).images
    for path, name in names.items():
        if name not in found and (stated := parse(path, encoding).findtext("filename", "").strip()):
            names[path] = f"{name.rpartition('/')[0] or '.'}/{stated}"
    return names


def parse(path: Path, encoding: str | None) -> Element:
    root = parse_xml(read_text(path, encoding, limit=MAX_SIDECAR_BYTES), path)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "annotation":
        raise bad_file(path, cause="it is XML, but not a Pascal VOC <annotation>", fix="Move it elsewhere")
    return root


def objects(root: Element) -> list[Element]:
    """Not the parts of an object, such as a person's head, and not bagwise's own predictions."""
    return [element for element in root.findall("object") if element.findtext("predicted") != "1"]


def is_difficult(element: Element) -> bool:
    return bool(flag(element.findtext("difficult", "").strip()))


def word_of(element: Element) -> str:
    return element.findtext("name", "").strip()
