"""Writing Label Studio tasks: a corrected copy of an export, or new ones for local files."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from bagwise.core.tags import Box
from bagwise.formats.annotations.geometry import bounds, fitted, points, rectangle
from bagwise.formats.annotations.label_studio import (
    PER_CENT,
    Region,
    Result,
    Task,
    annotations,
    has_shape,
    image_name,
    label_key,
    read_tasks,
    regions,
    word_of,
)
from bagwise.formats.annotations.objects import Objects
from bagwise.formats.atomic import write_atomically
from bagwise.formats.export import Export
from bagwise.formats.export_folder import write_copies
from bagwise.formats.values import pixels

Controls = dict[str, dict[str, Any]]
"""The names that a project's labelling setup gives to each type of result."""
_CONTROLS: Controls = {
    "rectanglelabels": {"from_name": "label", "to_name": "image"},
    "choices": {"from_name": "choice", "to_name": "image"},
}
"""The names in Label Studio's own templates."""
_DRAWINGS = (("rectanglelabels",), ("rectangle", "labels"), ("polygonlabels",), ("polygon", "labels"))
"""The types of result that can make up one box, the best first."""


def write(export: Export, out: Path) -> None:
    source = export.source("label-studio")
    files = {path: read_tasks(path, export.options.encoding) for path in source.files} if source else {}
    if source is None or not all("data" in task for tasks in files.values() for task in tasks):
        _write_new(export, out)  # For JSON-MIN and CSV too, which Label Studio cannot import.
        return
    objects = Objects(export, in_copy=True)
    images = {path: _images(tasks, path, export) for path, tasks in files.items()}
    unlisted = export.unlisted(source, {image for own in images.values() for image in own if image})

    def copy(path: Path, target: Path) -> None:
        editor = _Editor(objects, _controls(files[path]))
        tasks = [
            editor.corrected(task, image) if image else task
            for task, image in zip(files[path], images[path], strict=True)
            if image not in export.excluded
        ]
        _save(target, [*tasks, *map(editor.new_task, unlisted[path])])

    write_copies(source, out, export, copy)


def _write_new(export: Export, out: Path) -> None:
    objects = Objects(export, in_copy=False)
    tasks = list(map(_Editor(objects, _CONTROLS).new_task, export.images))
    with write_atomically(out) as draft:
        _save(draft, tasks)
    export.beside["labeling-config.xml"] = _labelling_setup(tasks, objects)
    folder = export.names.folder.resolve()
    export.notes.append(
        "To see the images, start Label Studio with LOCAL_FILES_SERVING_ENABLED=true and "
        f"LOCAL_FILES_DOCUMENT_ROOT={folder.parent}, and add {folder} to the project as a local storage, "
        f"without syncing it. Its labelling setup is in {out.stem}.labeling-config.xml."
    )
    objects.note_losses(keeps_polygons=False)


def _labelling_setup(tasks: list[Task], objects: Objects) -> str:
    """Label Studio shows only the labels that the project's setup names."""
    made = (own for task in tasks for own in (*task["annotations"], *task.get("predictions", ())))
    results = [result for own in made for result in own["result"]]
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image")
    for type, control, item, options, declared in (
        ("rectanglelabels", "RectangleLabels", "Label", {}, objects.classes() if objects.has_boxes else []),
        ("choices", "Choices", "Choice", {"choice": "multiple"}, []),
    ):
        used = {word for result in results for word in result["value"].get(type, ())}
        if words := [*declared, *sorted(used.difference(declared))]:
            element = SubElement(view, control, options, name=_CONTROLS[type]["from_name"], toName="image")
            element.extend(Element(item, value=word) for word in words)
    indent(view)
    return tostring(view, "unicode") + "\n"


def _images(tasks: list[Task], path: Path, export: Export) -> list[str | None]:
    names = [image_name(task, export.names) for task in tasks]
    return list(map(export.names.match(names, path).images.get, names))


def _controls(tasks: list[Task]) -> Controls:
    made = (annotation for task in tasks for annotation in annotations(task))
    return {
        str(result.get("type")): {key: result.get(key) for key in ("from_name", "to_name")}
        for annotation in made
        for result in annotation.get("result", [])
        if not (result.get("type") == "choices" and has_shape(result))  # An attribute of regions.
    }


class _Editor:
    """Corrects the tasks of one project."""

    def __init__(self, objects: Objects, controls: Controls) -> None:
        self.objects, self.export = objects, objects.export
        self.drawing = next((own for own in _DRAWINGS if set(own) <= set(controls)), _DRAWINGS[0])
        self.has_choices = "choices" in controls
        self.controls = _CONTROLS | controls
        self.done: set[str] = set()

    def new_task(self, image: str) -> Task:
        """Label Studio serves no file that lies directly in its document root, so that is FOLDER's parent."""
        path = quote(f"{self.export.names.folder.resolve().name}/{image}", errors="replace")
        data = {"image": f"/data/local-files/?d={path}"}
        if split := self.export.split(image):
            data["split"] = split
        is_empty = self.export.tagging.tag_sets.get(image) == ()
        return self.corrected({"data": data, "annotations": [{"result": []}] if is_empty else []}, image)

    def corrected(self, task: Task, image: str) -> Task:
        for annotation in annotations(task) if self.objects.in_copy and self.export.changed(image) else ():
            self._correct(annotation, image)
        if self.export.emptied(image):  # An empty annotation would claim that the image shows nothing.
            self.export.to_annotate.append((image, ""))
            for key in {"annotations", "completions"} & task.keys():
                task[key] = [own for own in task[key] if own.get("result") or own.get("was_cancelled")]
        if image not in self.done:
            self.done.add(image)
            self._add(task, image)
        return task

    def _correct(self, annotation: dict[str, Any], image: str) -> None:
        gone = [result for region in regions(annotation) for result in self._removed(region, image)]
        kept = [own for own in annotation.get("result", []) if not any(own is other for other in gone)]
        ids = {str(own.get("id")) for own in gone} - {str(own.get("id")) for own in kept}
        ends = ("from_id", "to_id")
        annotation["result"] = [
            own for own in kept if not any(key in own and str(own[key]) in ids for key in ends)
        ]

    def _removed(self, region: Region, image: str) -> list[Result]:
        """Correct a region. Returns the results that go: an attribute alone, or all with its last class."""
        old = bounds([region.polygon], PER_CENT)
        emptied, classes = [], []
        for result in region.results:
            value, is_class = result.get("value", {}), region.is_class(result)
            if not (key := label_key(value)) or not value[key]:
                continue
            labels, value[key] = value[key], []
            for label in labels:
                word = word_of(label)
                fate, box = self.objects.correction(image, word, old if is_class else None)
                new = label if fate == word else [fate] if key == "taxonomy" else fate
                if fate and new not in value[key]:
                    value[key].append(new)
                if box:
                    for own in region.results:
                        own["value"] |= _moved(own["value"], region, box)
            emptied += [] if value[key] else [result]
            classes += [bool(value[key])] if is_class else []
        return region.results if classes and not any(classes) else emptied

    def _add(self, task: Task, image: str) -> None:
        boxes, words = self.objects.new(image), self.objects.boxless(image)
        if not self.has_choices:
            self.export.to_annotate += [(image, word) for word in words]
            words = []
        if (boxes or words) and not annotations(task):
            task["annotations"] = [*task.get("annotations", []), {}]
        if boxes or words:
            results = annotations(task)[0].setdefault("result", [])
            for own in boxes:
                results += self._drawn(image, own.word, own.box, len(results))
            self._choose(words, results)
        if predictions := self.export.predicted(image):
            results = []
            for prediction, box in self.objects.predicted(image):
                drawn = self._drawn(image, prediction.word, box, -1 - len(results))
                results += [result | {"score": prediction.probability} for result in drawn]
            entry = {"model_version": "bagwise", "score": max(own.probability for own in predictions)}
            task["predictions"] = [*task.get("predictions", []), entry | {"result": results}]

    def _choose(self, words: list[str], results: list[Result]) -> None:
        """Add whole-image tags. One control has one result, so they join any that is there."""
        for result in results:
            if label_key(result.get("value", {})) == "choices" and not has_shape(result):
                result["value"]["choices"] += words
                return
        if words:
            results.append(self.controls["choices"] | {"type": "choices", "value": {"choices": words}})

    def _drawn(self, image: str, word: str, box: Box, number: int) -> Iterator[Result]:
        """The results of a new region. Its id is the same in every export."""
        id = hashlib.sha256(repr((image, word, box, number)).encode()).hexdigest()[:10]
        width, height = self.export.size(image)
        is_polygon = self.drawing[0].startswith("polygon")
        shape = {"points": points(rectangle(pixels(box, PER_CENT, 4)))} if is_polygon else _rectangle(box)
        for type in self.drawing:
            value = shape | ({type: [word]} if type.endswith("labels") else {})
            sizes = {"original_width": width, "original_height": height}
            yield {"id": id, **self.controls[type], **sizes, "type": type, "value": value}


def _rectangle(box: Box) -> dict[str, Any]:
    left, top, right, bottom = pixels(box, PER_CENT, 4)
    return {
        "x": left,
        "y": top,
        "width": round(right - left, 4),
        "height": round(bottom - top, 4),
        "rotation": 0,
    }


def _moved(value: dict[str, Any], region: Region, box: Box) -> dict[str, Any]:
    """The shape of one result, made to fill another box."""
    if "points" in value and (old := bounds([region.polygon])):
        return {"points": points(fitted(region.polygon, old, Box(*pixels(box, PER_CENT, 4))))}
    new = _rectangle(box)
    if "radiusX" not in value:
        return new
    across, down = new["width"] / 2, new["height"] / 2
    return {"x": new["x"] + across, "y": new["y"] + down, "radiusX": across, "radiusY": down, "rotation": 0}


def _save(path: Path, tasks: list[Task]) -> None:
    path.write_text(json.dumps(tasks), "utf-8")
