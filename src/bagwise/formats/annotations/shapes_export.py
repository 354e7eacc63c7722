"""Corrected copies of the files of CVAT and LabelMe, to take back into those tools.

No image is left out of them, since these tools are where a missing box is drawn.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from bagwise.core.errors import InputError, bad_file
from bagwise.core.tags import Box, Polygon
from bagwise.formats.annotations import cvat, labelme
from bagwise.formats.annotations.geometry import bounds, fitted, is_rectangle, points, rectangle
from bagwise.formats.annotations.objects import Objects
from bagwise.formats.annotations.shapes import Shape, grouped
from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder, write_copies
from bagwise.formats.parsing import parse_json, read_text, xml_text
from bagwise.formats.tagging_builder import Source
from bagwise.formats.values import Size, pixels

_CVAT_GEOMETRY = ("xtl", "ytl", "xbr", "ybr", "rotation", "cx", "cy", "rx", "ry", "points")
_CVAT_MASK = ("rle", "left", "top", "width", "height")


def write_cvat(export: Export, out: Path) -> None:
    source, objects = _source(export, "cvat", "CVAT"), Objects(export, in_copy=True)
    roots = {path: cvat.parse(path, export.options.encoding) for path in source.files}
    frames: dict[Path, list[tuple[Element, str]]] = {}
    for path, root in roots.items():
        if root.find("track") is not None:
            cause = "it holds the tracks of a video, whose frames cannot be corrected one by one"
            raise bad_file(path, cause=cause, fix="Export coco, which CVAT imports too")
        elements = root.findall("image")
        names = cvat.image_names(elements, export.names)
        found = export.names.match(names, path).images
        frames[path] = [
            (own, found[name]) for own, name in zip(elements, names, strict=True) if name in found
        ]
    listed = {image for own in frames.values() for _, image in own}
    for image in (image for image in export.known_images if image not in listed and export.words(image)):
        export.left_out.add(image)  # CVAT refuses a frame that is not in its task.
        export.to_annotate += [(image, word) for word in export.words(image)]

    def copy(path: Path, target: Path) -> None:
        for frame, image in frames[path]:
            if image in export.excluded:
                roots[path].remove(frame)
            elif export.changed(image):
                _correct_frame(frame, objects, image)
        _declare_labels(roots[path])
        indent(roots[path])
        ElementTree(roots[path]).write(target, "utf-8", xml_declaration=True)

    write_copies(source, out, export, copy)


def _correct_frame(frame: Element, objects: Objects, image: str) -> None:
    elements, size = list(frame), cvat.size_of(frame, image, objects.export.names)
    for at, word, polygon in _corrections(objects, image, cvat.shapes_of(frame), size):
        if at is None:
            element = SubElement(frame, "tag", source="manual")
        elif word:
            element = elements[at]
        else:
            frame.remove(elements[at])
            continue
        element.set("label", xml_text(word))
        if polygon:
            others = {key: own for key, own in element.items() if key not in (*_CVAT_GEOMETRY, *_CVAT_MASK)}
            element.tag, element.attrib = "polygon", {"occluded": "0"} | others
            if is_rectangle(polygon):
                element.tag = "box"
                element.attrib |= dict(zip(_CVAT_GEOMETRY, map(str, bounds([polygon]) or ()), strict=False))
            else:
                element.set("points", ";".join(f"{x},{y}" for x, y in points(polygon)))


def _declare_labels(root: Element) -> None:
    for labels in root.findall("meta//labels")[:1]:
        used = {shape.get("label", "") for shape in root.iterfind("image/*")}
        for word in sorted(used - {label.findtext("name") for label in labels} - {""}):
            SubElement(SubElement(labels, "label"), "name").text = word


def write_labelme(export: Export, out: Path) -> None:
    source, objects = _source(export, "labelme", "LabelMe"), Objects(export, in_copy=True)
    parsed = {path: labelme.parse(path, export.options.encoding) for path in source.files}
    files = export.files_by_image(source, labelme.image_names(source, parsed, export.names))
    with export_folder(out, "labelme", export) as place:
        for image in export.images:
            if path := files.get(image):
                name, file = source.name_of(path), parsed[path]
                document = parse_json(read_text(path, export.options.encoding), dict[str, Any], path)
            elif export.words(image):
                name, file = f"{image.rpartition('.')[0]}.json", labelme.File([])
                document = _blank_labelme(export, image)
            else:
                continue
            if export.changed(image):
                _correct_labelme(document, file, objects, image)
            place(name).write_text(json.dumps(document, ensure_ascii=False, indent=2), "utf-8", "replace")


def _blank_labelme(export: Export, image: str) -> dict[str, Any]:
    width, height = export.size(image)
    about_image = {
        "imagePath": image.rpartition("/")[2],
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
    }
    return {"version": "5.0.1", "flags": {}, "shapes": [], **about_image}


def _correct_labelme(document: dict[str, Any], file: labelme.File, objects: Objects, image: str) -> None:
    size = objects.export.names.stated_size(image, file.image_width, file.image_height)
    flags, drawings, gone = list(file.flags or ()), document["shapes"], set()
    for at, word, polygon in _corrections(objects, image, labelme.shapes_of(file), size):
        if at is None and polygon:
            at = len(flags) + len(drawings)
            drawings.append({"group_id": None, "flags": {}})
        if at is None or at < len(flags):
            unset = {} if at is None else {flags[at]: False}
            document["flags"] = (document.get("flags") or {}) | unset | ({word: True} if word else {})
        elif not word:
            gone.add(at - len(flags))
        else:
            drawing = drawings[at - len(flags)]
            drawing["label"] = word
            if polygon and is_rectangle(polygon):
                drawing |= {"shape_type": "rectangle", "points": points(bounds([polygon]) or ())}
            elif polygon:
                drawing |= {"shape_type": "polygon", "points": points(polygon)}
    document["shapes"] = [drawing for at, drawing in enumerate(drawings) if at not in gone]


def _source(export: Export, format: str, tool: str) -> Source:
    if (source := export.source(format)) is None:
        raise InputError(f"The tags do not come from {tool}, so there is nothing to copy. Use --format coco.")
    if export.predictions:
        export.notes.append(f"{tool}'s files have no place for predictions.")
    return source


def _corrections(
    objects: Objects, image: str, shapes: Sequence[Shape], size: Size
) -> Iterator[tuple[int | None, str, Polygon]]:
    """Each shape that changes: its place (`None` if new), its class ("" if it goes), any new outline."""

    def in_pixels(polygon: Sequence[float]) -> Polygon:
        return tuple(round(value, 2) for value in polygon)

    for places in grouped(shapes):
        old, polygons = shapes[places[0]].word, [shapes[at].polygon for at in places]
        word, box = objects.correction(image, old, bounds(polygons, size))
        for at, polygon in zip(places, polygons, strict=True):
            if box and (around := bounds(polygons)):
                yield at, word, in_pixels(fitted(polygon, around, Box(*pixels(box, size))))
            elif word != old:
                yield at, word, ()
    for own in objects.new(image):
        yield None, own.word, rectangle(pixels(own.box, size))
    for word in objects.boxless(image):
        if objects.needs_box(word):
            objects.export.to_annotate.append((image, word))
        else:
            yield None, word, ()
    if objects.export.emptied(image):
        objects.export.to_annotate.append((image, ""))
