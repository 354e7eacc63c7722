"""Pascal VOC: one XML file per image."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from bagwise.core.errors import bad_file
from bagwise.core.tags import Box
from bagwise.formats.claims import Claims, Source
from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spread
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_xml, read_text, xml_text
from bagwise.formats.tables.cells import stripped
from bagwise.formats.values import box_around, number, pixels

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SPLIT_LISTS = tuple(f"imagesets/main/{split}.txt" for split in ("train", "val", "test"))


def find(listing: Listing) -> list[Source]:
    files = listing.ending(".xml")
    folders: dict[str, list[str]] = {}
    for name in files:
        folders.setdefault(name.rpartition("/")[0], []).append(name)
    named = set(listing.sidecars(".xml"))
    found = []
    for names in folders.values():
        looks_right = [
            name for name in spread(names, 10) if "<annotation>" in listing.head(name).replace("n ", "n>")
        ]
        if looks_right:
            found += (
                names if named.isdisjoint(names) else [n for n in names if n in named or _is_voc(listing, n)]
            )
    return [listing.sidecar_source("voc", [*found, *listing.ending(*_SPLIT_LISTS)])] if found else []


def read(source: Source, claims: Claims) -> str:
    names = _image_names(source, claims.names, claims.options.encoding)
    images = claims.match(list(names.values()), source.path)
    for path, name in names.items():
        if image := images.get(name):
            root = _parse(path, claims.options.encoding)
            if root.find("object") is None:
                claims.add(image)
            for element in _objects(root):
                x0, y0, x1, y1 = (number(element.findtext(f"bndbox/{corner}")) for corner in _CORNERS)
                stated = (number(root.findtext(f"size/{side}") or "0") for side in ("width", "height"))
                claims.add_object(
                    image, _word(element), box_around((x0, x1), (y0, y1), claims.size(image, *stated))
                )
    for path in sidecar_names(source, ".txt"):
        listed = claims.names.match(stripped(read_text(path).splitlines()), source.path).images
        claims.splits |= dict.fromkeys(listed.values(), path.stem.lower())
    return f"Pascal VOC ({len(names):,} files)"


def write(export: Export, out: Path) -> None:
    source = export.source("voc")
    files: dict[str, Path] = {}
    if source:
        names = _image_names(source, export.names, export.options.encoding)
        images = export.names.match(names.values(), source.path).images
        files = {images[name]: path for path, name in names.items() if name in images}
    with export_folder(out, export.tagging) as place:
        for image in export.known_images:
            root = _parse(files[image], export.options.encoding) if image in files else _blank(export, image)
            _correct(root, export, image, in_copy=source is not None)
            name = (
                source.name_of(files[image])
                if source and image in files
                else f"Annotations/{_stem(image)}.xml"
            )
            indent(root)
            ElementTree(root).write(place(name), "utf-8", xml_declaration=True)
        for split in {"train", "val", "test"}.intersection(export.tagging.splits.values()):
            listed = (image for image in export.known_images if export.tagging.splits.get(image) == split)
            place(f"ImageSets/Main/{split}.txt").write_text(
                "".join(f"{_stem(image)}\n" for image in listed), "utf-8"
            )


def _is_voc(listing: Listing, name: str) -> bool:
    return "<annotation" in listing.head(name)


def _image_names(source: Source, images: ImageNames, encoding: str | None) -> dict[Path, str]:
    """A file's own name says most, since `<filename>` goes stale when images are renamed."""
    names = sidecar_names(source, ".xml")
    found = images.match(names.values(), source.path).images
    for path, name in names.items():
        if name not in found and (stated := _parse(path, encoding).findtext("filename", "").strip()):
            names[path] = f"{name.rpartition('/')[0] or '.'}/{stated}"
    return names


def _parse(path: Path, encoding: str | None) -> Element:
    root = parse_xml(read_text(path, encoding, limit=MAX_SIDECAR_BYTES), path)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "annotation":
        raise bad_file(path, cause="it is XML, but not a Pascal VOC <annotation>", fix="Move it elsewhere")
    return root


def _objects(root: Element) -> list[Element]:
    """Not the parts of an object, such as a person's head, and not bagwise's own predictions."""
    return [element for element in root.findall("object") if element.findtext("predicted") != "1"]


def _word(element: Element) -> str:
    return element.findtext("name", "").strip()


def _stem(image: str) -> str:
    return image.rpartition(".")[0].removeprefix("JPEGImages/")


def _blank(export: Export, image: str) -> Element:
    root = _fill(Element("annotation"), folder=image.rpartition("/")[0], filename=image.rpartition("/")[2])
    width, height = export.size(image)
    _fill(SubElement(root, "size"), width=width, height=height, depth=3)
    return root


def _correct(root: Element, export: Export, image: str, *, in_copy: bool) -> None:
    for element in _objects(root):
        word = _word(element)
        if (fate := export.fate(image, word)) != word:
            if fate:
                element.findall("name")[0].text = xml_text(fate)
            else:
                root.remove(element)
    for word, box in export.new_objects(image, in_copy=in_copy, needs_box=bool(export.tagging.boxes)):
        _add_object(root, word, box, export.size(image))
    for prediction, box in export.predicted_boxes(image):
        element = _add_object(root, prediction.word, box, export.size(image))
        _fill(element, predicted=1, score=round(prediction.probability, 4))


def _add_object(root: Element, word: str, box: Box | None, size: tuple[int, int]) -> Element:
    element = _fill(SubElement(root, "object"), name=word, pose="Unspecified", truncated=0, difficult=0)
    if box:
        _fill(
            SubElement(element, "bndbox"), **dict(zip(_CORNERS, map(round, pixels(box, size)), strict=True))
        )
    return element


def _fill(parent: Element, **children: object) -> Element:
    for tag, value in children.items():
        SubElement(parent, tag).text = xml_text(str(value))
    return parent
