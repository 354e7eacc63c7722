"""Writing Pascal VOC: corrected copies of a VOC source, or new files."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from bagwise.core.tags import Box
from bagwise.formats.annotations.voc import CORNERS, image_names, objects, parse, word_of
from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder
from bagwise.formats.parsing import xml_text
from bagwise.formats.splits import usual_name
from bagwise.formats.values import pixels


def write(export: Export, out: Path) -> None:
    source, encoding = export.source("voc"), export.options.encoding
    files = export.files_by_image(source, image_names(source, export.names, encoding)) if source else {}
    splits: dict[str, list[str]] = {}
    with export_folder(out, "voc", export.tagging) as place:
        for image in export.known_images:
            if source and image in files:
                root, name = parse(files[image], encoding), source.name_of(files[image])
            else:
                root, name = _blank(export, image), f"Annotations/{_stem(image)}.xml"
            _correct(root, export, image, in_copy=source is not None)
            indent(root)
            ElementTree(root).write(place(name), "utf-8", xml_declaration=True)
            splits.setdefault(usual_name(export.tagging.splits.get(image, "")), []).append(_stem(image))
        for split in splits.keys() & {"train", "val", "test"}:
            place(f"ImageSets/Main/{split}.txt").write_text("\n".join([*splits[split], ""]), "utf-8")


def _stem(image: str) -> str:
    return image.rpartition(".")[0].removeprefix("JPEGImages/")


def _blank(export: Export, image: str) -> Element:
    root = _fill(Element("annotation"), folder=image.rpartition("/")[0], filename=image.rpartition("/")[2])
    width, height = export.size(image)
    _fill(SubElement(root, "size"), width=width, height=height, depth=3)
    return root


def _correct(root: Element, export: Export, image: str, *, in_copy: bool) -> None:
    for element in objects(root):
        word = word_of(element)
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
        corners = map(round, pixels(box, size))
        _fill(SubElement(element, "bndbox"), **dict(zip(CORNERS, corners, strict=True)))
    return element


def _fill(parent: Element, **children: object) -> Element:
    for tag, value in children.items():
        SubElement(parent, tag).text = xml_text(str(value))
    return parent
