"""Writing COCO: a corrected copy of a COCO source, or a new file."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from bagwise.core.errors import InputError
from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.formats.annotations.coco import Annotation, Category, Id, Picture
from bagwise.formats.atomic import write_atomically
from bagwise.formats.export import Export
from bagwise.formats.export_folder import write_copies
from bagwise.formats.parsing import parse_json, read_text
from bagwise.formats.values import pixels

_BLANK = '{"info": {"description": "Exported by bagwise"}, "licenses": []}'
_LISTS = {"images": list[Picture], "annotations": list[Annotation], "categories": list[Category]}


def write(export: Export, out: Path) -> None:
    source = export.source("coco")
    if source is None:
        with write_atomically(out) as draft:
            _File(_BLANK, out, export).save(draft, export.known_images, _numbering([]), in_copy=False)
        return
    files = {path: _File(read_text(path, export.options.encoding), path, export) for path in source.files}
    unlisted = export.unlisted(source, {image for file in files.values() for image in file.pictures})
    # One numbering for all splits, so that a new word has the same id in each.
    new_id = _numbering(category for file in files.values() for category in file.parsed["categories"])

    def copy(path: Path, target: Path) -> None:
        files[path].save(target, unlisted[path], new_id, in_copy=True)

    write_copies(source, out, export.tagging, copy)


class _File:
    """One COCO file. Entries that do not change are carried along as their bytes."""

    def __init__(self, text: str, path: Path, export: Export) -> None:
        self.export = export
        self.document: dict[str, Any] = parse_json(text, dict[str, Raw], path, "COCO")
        self.raw = {key: parse_json(self.document.get(key, "[]"), list[Raw], path) for key in _LISTS}
        self.parsed = {
            key: parse_json(self.document.get(key, "[]"), kind, path) for key, kind in _LISTS.items()
        }
        found = export.names.match((picture.name for picture in self.parsed["images"]), path).images
        self.images = {str(picture.id): found.get(picture.name) for picture in self.parsed["images"]}
        self.pictures = {found[own.name]: own for own in self.parsed["images"] if own.name in found}
        self.words = {str(category.id): str(category.name).strip() for category in self.parsed["categories"]}
        self.ids = {word_key(str(category.name)): category.id for category in self.parsed["categories"]}
        self.captions = any(
            own.caption is not None and own.category_id is None for own in self.parsed["annotations"]
        )

    def save(self, target: Path, unlisted: list[str], new_id: Callable[[str], int], *, in_copy: bool) -> None:
        export, self.new_id = self.export, new_id
        pairs = zip(self.raw["images"], self.parsed["images"], strict=True)
        images = [raw for raw, picture in pairs if self.images[str(picture.id)] not in export.excluded]
        for image, id in zip(unlisted, _ids_after(self.parsed["images"]), strict=False):
            width, height = export.size(image)
            self.pictures[image] = Picture(id, image, width=width, height=height)
            images.append({"id": id, "file_name": image, "width": width, "height": height})
        corrected = map(self._corrected, self.raw["annotations"], self.parsed["annotations"])
        annotations = [annotation for annotation in corrected if annotation is not None]
        ids = _ids_after(self.parsed["annotations"])
        for image in self.pictures:
            if image not in export.excluded:
                new = export.new_objects(image, in_copy=in_copy, needs_box=bool(export.tagging.boxes))
                annotations += [self._new(next(ids), image, word, box) for word, box in new]
                for own, box in export.predicted_boxes(image):
                    marks = {"score": round(own.probability, 4), "predicted": True}
                    annotations.append(self._new(next(ids), image, own.word, box) | marks)
        self.document |= {"images": images, "annotations": annotations}
        if self.raw["categories"] or not self.captions:
            self.document["categories"] = self.raw["categories"]
        try:
            target.write_bytes(msgspec.json.encode(self.document))
        except UnicodeEncodeError as error:
            raise InputError(f"The name {error.object!r} is not valid Unicode. Rename that image.") from None

    def _corrected(self, raw: Raw, annotation: Annotation) -> Any:
        image = self.images.get(str(annotation.image_id))
        if image in self.export.excluded:
            return None
        if image is None or annotation.predicted or not self.export.changed(image):
            return raw
        entry = msgspec.json.decode(raw)
        if annotation.segments_info:
            segments = (self._relabelled(segment, image) for segment in entry["segments_info"])
            return entry | {"segments_info": list(filter(None, segments))}
        return self._relabelled(entry, image)

    def _relabelled(self, entry: dict[str, Any], image: str) -> dict[str, Any] | None:
        word = self.words.get(str(entry.get("category_id"))) or (entry.get("caption") or "").strip()
        fate = self.export.fate(image, word)
        if fate == word:
            return entry
        return entry | self._label(fate) if fate else None

    def _new(self, id: int, image: str, word: str, box: Box | None) -> dict[str, Any]:
        picture = self.pictures[image]
        entry = {"id": id, "image_id": picture.id, **self._label(word)}
        if box is not None:
            stated = (picture.width or 0, picture.height or 0)
            left, top, right, bottom = pixels(box, stated if all(stated) else self.export.size(image))
            bbox = [left, top, round(right - left, 2), round(bottom - top, 2)]
            entry |= {"bbox": bbox, "area": round(bbox[2] * bbox[3], 2), "segmentation": []}
        return entry if self.captions else entry | {"iscrowd": 0}

    def _label(self, word: str) -> dict[str, Id]:
        if self.captions:
            return {"caption": word}
        key = word_key(word)
        if key not in self.ids:
            self.ids[key] = self.new_id(key)
            self.raw["categories"].append({"id": self.ids[key], "name": word, "supercategory": ""})
        return {"category_id": self.ids[key]}


def _numbering(categories: Iterable[Category]) -> Callable[[str], int]:
    """Gives each new word the next free id, and the same one when asked again."""
    free = _ids_after(categories)
    return cache(lambda _: next(free))


def _ids_after(entries: Iterable[Picture | Annotation | Category]) -> Iterator[int]:
    return count(max((int(str(own.id)) for own in entries if str(own.id)[:99].isdecimal()), default=0) + 1)
