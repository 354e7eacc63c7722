"""Pascal VOC: one XML file per image."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from bagwise.core.errors import bad_file
from bagwise.formats.claims import Claims, Source
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_xml, read_text
from bagwise.formats.tables.cells import stripped
from bagwise.formats.values import box_around, flag, number

CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SPLIT_LISTS = tuple(f"imagesets/main/{split}.txt" for split in ("train", "val", "test"))


def find(listing: Listing) -> list[Source]:
    files = listing.sidecars(".xml")
    if not any(_is_voc(listing, name) for name in spaced(files, 20)):
        files = []
    named = set(files)
    files += [name for name in listing.ending(".xml") if name not in named and _is_voc(listing, name)]
    return [listing.sidecar_source("voc", [*files, *listing.ending(*_SPLIT_LISTS)])] if files else []


def read(source: Source, claims: Claims) -> str:
    names = image_names(source, claims.names, claims.options.encoding)
    images = claims.match(list(names.values()), source.path)
    for path, name in names.items():
        if image := images.get(name):
            root = parse(path, claims.options.encoding)
            if root.find("object") is None:
                claims.add(image)
            for element in objects(root):
                x0, y0, x1, y1 = (number(element.findtext(f"bndbox/{corner}")) for corner in CORNERS)
                stated = (number(root.findtext(f"size/{side}") or "0") for side in ("width", "height"))
                box = box_around((x0, x1), (y0, y1), claims.size(image, *stated))
                difficult = bool(flag(element.findtext("difficult", "").strip()))
                claims.add_object(image, word_of(element), box, difficult=difficult)
    for path in sidecar_names(source, ".txt"):
        listed = claims.names.match(stripped(read_text(path).splitlines()), source.path).images
        claims.splits |= dict.fromkeys(listed.values(), path.stem.lower())
    return f"Pascal VOC ({len(names):,} files)"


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


def word_of(element: Element) -> str:
    return element.findtext("name", "").strip()
