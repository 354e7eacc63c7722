"""Writing COCO: a corrected copy of a COCO source, or new files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count, cycle
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from bagwise.core.errors import InputError
from bagwise.core.tags import Annotation, Box, Polygon
from bagwise.core.words import word_key
from bagwise.formats.annotations.coco import Category, CocoAnnotation, CocoImage, Id, Segment
from bagwise.formats.annotations.geometry import area, is_rectangle, rectangle
from bagwise.formats.annotations.objects import Objects
from bagwise.formats.atomic import write_atomically
from bagwise.formats.class_folders_export import in_a_split
from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder, write_copies
from bagwise.formats.parsing import parse_json, read_text
from bagwise.formats.splits import SPLITS
from bagwise.formats.values import Size, pixels

Json = dict[str, Any]
_BLANK = '{"info": {"description": "Exported by bagwise"}, "licenses": []}'
_LISTS = {"images": list[CocoImage], "annotations": list[CocoAnnotation], "categories": list[Category]}


def write(export: Export, out: Path) -> None:
    source = export.source("coco")
    objects = Objects(export, in_copy=source is not None)
    if source is None:
        _write_new(objects, out)
        return
    files = {path: _File(read_text(path, export.options.encoding), path, objects) for path in source.files}
    unlisted = export.unlisted(source, {image for file in files.values() for image in file.pictures})
    # One numbering for all splits, so that a new word has the same id in each.
    new_id = _numbering(category for file in files.values() for category in file.parsed["categories"])
    write_copies(source, out, export, lambda path, to: files[path].save(to, unlisted[path], new_id))


def _write_new(objects: Objects, out: Path) -> None:
    """A file for each split if `out` is a folder, since that is how COCO's readers tell them apart."""
    export, new_id = objects.export, _numbering([])
    is_split = any(export.split(image) in SPLITS for image in export.known_images)
    if is_split and (out.is_dir() or not out.suffix):
        images = in_a_split(export, export.known_images)
        with export_folder(out, "coco", export) as place:
            for split in SPLITS:
                if members := [image for image in images if export.split(image) == split]:
                    _File(_BLANK, out, objects).save(place(f"instances_{split}.json"), members, new_id)
    else:
        with write_atomically(out) as draft:
            _File(_BLANK, out, objects).save(draft, export.known_images, new_id)
        if is_split:
            export.notes.append(
                "All splits are in this one file, where trainers do not tell them apart. "
                "For a file per split, name a folder with --out."
            )
    objects.note_losses(keeps_polygons=True)


def _indent_of(text: str) -> int | None:
    """The indent, if the file is laid out as by Python's `json`. A copy then differs only where it must."""
    second_line = text[:100].partition("\n")[2]
    indent = len(second_line) - len(second_line.lstrip(" "))
    return indent if msgspec.json.format(text, indent=indent) == text.rstrip() else None


class _File:
    """One COCO file. Entries that do not change are carried along as their bytes."""

    def __init__(self, text: str, path: Path, objects: Objects) -> None:
        self.objects, self.export = objects, objects.export
        self.document: Json = parse_json(text, dict[str, Raw], path, "COCO")
        self.indent = _indent_of(text) if objects.in_copy else None
        self.raw = {key: parse_json(self.document.get(key, "[]"), list[Raw], path) for key in _LISTS}
        self.parsed = {
            key: parse_json(self.document.get(key, "[]"), kind, path) for key, kind in _LISTS.items()
        }
        found = self.export.names.match((picture.name for picture in self.parsed["images"]), path).images
        self.images = {str(own.id): (found.get(own.name), own) for own in self.parsed["images"]}
        self.pictures = {found[own.name]: own for own in self.parsed["images"] if own.name in found}
        self.words = {str(category.id): category.word for category in self.parsed["categories"]}
        self.ids = {word_key(category.word): category.id for category in self.parsed["categories"]}
        if objects.in_copy:
            self.captions = any(entry.is_caption for entry in self.parsed["annotations"])
        else:  # COCO's readers expect a file of objects or one of captions.
            self.captions = bool(self.export.tagging.captions) and not self.export.tagging.tag_sets
            if self.export.tagging.captions and not self.captions:
                self.export.lost.add("captions")

    def save(self, target: Path, unlisted: list[str], new_id: Callable[[str], int]) -> None:
        export, objects, self.new_id = self.export, self.objects, new_id
        for word in () if objects.in_copy or self.captions else objects.classes():
            self._label(word)
        wanted = [image for image in (*self.pictures, *unlisted) if image not in export.excluded]
        kept = objects.complete(wanted, needs_box=objects.has_boxes)
        self.gone = {*export.excluded, *wanted}.difference(kept)
        listed = map(self._image, self.raw["images"], self.parsed["images"])
        images = [entry for entry in listed if entry is not None]
        new_images = [image for image in unlisted if image not in self.gone]
        images += map(self._new_image, new_images, _ids_after(self.parsed["images"]))
        corrected = map(self._corrected, self.raw["annotations"], self.parsed["annotations"])
        annotations = [annotation for annotation in corrected if annotation is not None]
        ids = _ids_after(self.parsed["annotations"])
        for image in kept:
            owner = self.pictures[image].id
            annotations += [{"id": next(ids), "image_id": owner, **entry} for entry in self._new(image)]
        self.document |= {"images": images, "annotations": annotations}
        if self.raw["categories"] or not self.captions:
            self.document["categories"] = self.raw["categories"]
        try:
            data = msgspec.json.encode(self.document)
            target.write_bytes(data if self.indent is None else msgspec.json.format(data, indent=self.indent))
        except UnicodeEncodeError as error:
            raise InputError(f"The name {error.object!r} is not valid Unicode. Rename that image.") from None

    def _image(self, raw: Raw, picture: CocoImage) -> Raw | Json | None:
        """LVIS says of each image what it lacks and what is not all boxed, which must fit its new tags."""
        image = self.images[str(picture.id)][0]
        if image in self.gone:
            return None
        if image is None or picture.neg_category_ids is None or not self.export.changed(image):
            return raw
        entry: Json = msgspec.json.decode(raw)
        present = {str(self._label(word)["category_id"]) for word in self.export.words(image)}
        entry["neg_category_ids"] = [id for id in entry["neg_category_ids"] if str(id) not in present]
        if partly := entry.get("not_exhaustive_category_ids"):
            fates = (self.export.fate(image, self.words.get(str(id), "")) for id in partly)
            ids = (self._label(word)["category_id"] for word in fates if word)
            entry["not_exhaustive_category_ids"] = list(dict.fromkeys(ids))
        return entry

    def _new_image(self, image: str, id: int) -> Json:
        width, height = self.export.size(image)
        self.pictures[image] = CocoImage(id, image, width=width, height=height)
        entry = {"id": id, "file_name": image, "width": width, "height": height}
        if self.export.tagging.federated:
            entry |= {"neg_category_ids": [], "not_exhaustive_category_ids": []}
        if not self.objects.in_copy and self.export.split(image):
            entry["split"] = self.export.split(image)
        return entry

    def _corrected(self, raw: Raw, annotation: CocoAnnotation) -> Raw | Json | None:
        image, picture = self.images.get(str(annotation.image_id), (None, None))
        if image in self.gone:
            return None
        if image is None or picture is None or annotation.predicted:
            return raw
        if annotation.is_caption:
            new = self.export.recaptioned.get((image, (annotation.caption or "").strip()))
            return raw if new is None else msgspec.json.decode(raw) | {"caption": new} if new else None
        if not self.export.changed(image):
            return raw
        entry: Json = msgspec.json.decode(raw)
        size = self.export.names.stated_size(image, picture.width, picture.height)
        if annotation.segments_info:
            pairs = zip(entry["segments_info"], annotation.segments_info, strict=True)
            segments = (self._corrected_object(own, segment, image, size) for own, segment in pairs)
            return entry | {"segments_info": list(filter(None, segments))}
        return self._corrected_object(entry, annotation, image, size)

    def _corrected_object(self, entry: Json, segment: Segment, image: str, size: Size) -> Json | None:
        if not (word := self.words.get(str(segment.category_id))):
            return entry
        fate, box = self.objects.correction(image, word, segment.box(size))
        if not fate:
            return None
        if box:
            # A true outline stays as it was drawn. One that only repeats the box moves with it.
            polygons = segment.polygons()
            is_plain = not entry.get("segmentation") or (len(polygons) == 1 and is_rectangle(polygons[0]))
            place = _place(box, (), size)
            entry |= {key: place[key] for key in place if key == "bbox" or (is_plain and key in entry)}
        return entry if fate == word else entry | self._label(fate)

    def _new(self, image: str) -> Iterator[Json]:
        if self.captions and not self.objects.in_copy:
            yield from map(self._label, self.export.captions(image))
        for own in self.objects.new(image):
            yield self._object(image, own)
        for word in () if self.objects.has_boxes else self.objects.boxless(image):
            yield self._label(word) if self.captions else self._label(word) | {"iscrowd": 0}
        for prediction, box in self.objects.predicted(image):
            marks = {"score": round(prediction.probability, 4), "predicted": True}
            yield self._object(image, Annotation(prediction.word, box)) | marks

    def _object(self, image: str, own: Annotation) -> Json:
        """COCO has no difficult objects, but it ignores crowds as VOC does those."""
        picture = self.pictures[image]
        size = self.export.names.stated_size(image, picture.width, picture.height)
        ignored = int(own.crowd or own.difficult)
        return self._label(own.word) | _place(own.box, own.polygons, size) | {"iscrowd": ignored}

    def _label(self, word: str) -> dict[str, Id]:
        if self.captions:
            return {"caption": word}
        key = word_key(word)
        if key not in self.ids:
            self.ids[key] = self.new_id(key)
            self.raw["categories"].append({"id": self.ids[key], "name": word, "supercategory": ""})
        return {"category_id": self.ids[key]}


def _place(box: Box, polygons: Sequence[Polygon], size: Size) -> Json:
    """A plain box is its own outline, because pycocotools cannot make a mask of none."""
    left, top, right, bottom = pixels(box, size)
    parts = [
        [round(share * side, 2) for share, side in zip(polygon, cycle(size))]
        for polygon in polygons or [rectangle(box)]
    ]
    bbox = [left, top, round(right - left, 2), round(bottom - top, 2)]
    return {"bbox": bbox, "area": round(sum(map(area, parts)), 2), "segmentation": parts}


def _numbering(categories: Iterable[Category]) -> Callable[[str], int]:
    """Gives each new word the next free id, and the same one when asked again."""
    free = _ids_after(categories)
    return cache(lambda _: next(free))


def _ids_after(entries: Iterable[CocoImage | CocoAnnotation | Category]) -> Iterator[int]:
    return count(max((int(str(own.id)) for own in entries if str(own.id)[:99].isdecimal()), default=0) + 1)
