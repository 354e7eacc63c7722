"""Writing Pascal VOC: corrected copies of a VOC source, or new files."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.formats.annotations import voc
from bagwise.formats.annotations.objects import Objects
from bagwise.formats.export import Export
from bagwise.formats.export_folder import Place, export_folder
from bagwise.formats.parsing import xml_text
from bagwise.formats.splits import SPLITS
from bagwise.formats.tagging_builder import Source
from bagwise.formats.values import Size, pixels


def write(export: Export, out: Path) -> None:
    source, encoding = export.source("voc"), export.options.encoding
    files = export.files_by_image(source, voc.image_names(source, export.names, encoding)) if source else {}
    objects = Objects(export, in_copy=source is not None)
    roots: dict[str, Element] = {}
    images = objects.complete(export.known_images, needs_box=objects.has_boxes)
    with export_folder(out, "voc", export) as place:
        for image in images:
            if source and image in files:
                root, name = voc.parse(files[image], encoding), source.name_of(files[image])
            else:
                root, name = _blank(export, image), f"Annotations/{_stem(image)}.xml"
            _correct(root, objects, image)
            indent(root)
            ElementTree(root).write(place(name), "utf-8", xml_declaration=True)
            if source and export.changed(image):
                roots[image] = root
        if not (source and _copy_lists(source, export, roots, place)):
            _write_lists(export, images, place)
    objects.note_losses(keeps_polygons=False)


def _stem(image: str) -> str:
    return image.rpartition(".")[0].removeprefix("JPEGImages/")


def _copy_lists(source: Source, export: Export, changed: dict[str, Element], place: Place) -> bool:
    """Copy `ImageSets`, less the images that are not written. Returns whether there is any list."""
    lists = list(voc.image_sets(source, export.names))
    for own in lists:
        lines = []
        for line, image in own.lines:
            if own.is_of_class and image in changed and own.task == "main":
                mark = _mark(changed[image], own.path.stem.rpartition("_")[0])
                lines.append(f"{line.rsplit(None, 1)[0]} {mark:2}\n")
            elif image not in export.excluded and image not in export.left_out:
                lines.append(f"{line}\n")
        place(source.name_of(own.path)).write_text("".join(lines), "utf-8", newline="\n")
    return bool(lists)


def _mark(root: Element, word: str) -> int:
    """On the list of a class: 1 if the image shows it, 0 if only as difficult objects, else -1."""
    own = [element for element in voc.objects(root) if word_key(voc.word_of(element)) == word_key(word)]
    return max((int(not voc.is_difficult(element)) for element in own), default=-1)


def _write_lists(export: Export, images: list[str], place: Place) -> None:
    lists = {split: [image for image in images if export.split(image) == split] for split in SPLITS}
    for split, members in (lists | {"trainval": lists["train"] + lists["val"]}).items():
        if members:
            text = "".join(f"{_stem(image)}\n" for image in members)
            place(f"ImageSets/Main/{split}.txt").write_text(text, "utf-8", newline="\n")


def _blank(export: Export, image: str) -> Element:
    root = _fill(Element("annotation"), folder=image.rpartition("/")[0], filename=image.rpartition("/")[2])
    width, height = export.size(image)
    _fill(SubElement(root, "size"), width=width, height=height, depth=3)
    return root


def _correct(root: Element, objects: Objects, image: str) -> None:
    size = voc.size_of(root, image, objects.export.names)
    for element in voc.objects(root):
        if not (word := voc.word_of(element)):
            continue
        fate, box = objects.correction(image, word, voc.box_of(element, size))
        if not fate:
            root.remove(element)
        elif fate != word:
            element.findall("name")[0].text = xml_text(fate)
        if box:
            for corner, value in _corners(box, size).items():
                element.findall(f"bndbox/{corner}")[0].text = str(value)
    for own in objects.new(image):  # VOC has no crowds, but it ignores difficult objects as COCO does those.
        _add_object(root, own.word, own.box, size, difficult=own.crowd or own.difficult)
    for word in () if objects.has_boxes else objects.boxless(image):
        _add_object(root, word, None, size)
    for prediction, box in objects.predicted(image):
        element = _add_object(root, prediction.word, box, size)
        _fill(element, predicted=1, score=round(prediction.probability, 4))


def _add_object(root: Element, word: str, box: Box | None, size: Size, *, difficult: bool = False) -> Element:
    element = SubElement(root, "object")
    _fill(element, name=word, pose="Unspecified", truncated=0, difficult=int(difficult))
    if box:
        _fill(SubElement(element, "bndbox"), **_corners(box, size))
    return element


def _corners(box: Box, size: Size) -> dict[str, int]:
    """The first and the last pixel, counted from 1. Trainers refuse a box in which they are the same."""
    left, top, right, bottom = map(round, pixels(box, size))
    right, bottom = max(right, 2), max(bottom, 2)
    corners = (min(left + 1, right - 1), min(top + 1, bottom - 1), right, bottom)
    return dict(zip(voc.CORNERS, corners, strict=True))


def _fill(parent: Element, **children: object) -> Element:
    for tag, value in children.items():
        SubElement(parent, tag).text = xml_text(str(value))
    return parent
