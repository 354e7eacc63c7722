"""Writing Label Studio tasks: a corrected copy of an export, or new ones for local files."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bagwise.core.tags import Box
from bagwise.formats.annotations.label_studio import (
    Task,
    annotations,
    image_name,
    label_key,
    read_tasks,
    word_of,
)
from bagwise.formats.atomic import write_atomically
from bagwise.formats.export import Export
from bagwise.formats.export_folder import write_copies

Result = dict[str, Any]
_CONTROLS = {
    "rectanglelabels": {"from_name": "label", "to_name": "image"},
    "choices": {"from_name": "choice", "to_name": "image"},
}
"""The names in Label Studio's own templates."""


def write(export: Export, out: Path) -> None:
    source = export.source("label-studio")
    files = {path: read_tasks(path, export.options.encoding) for path in source.files} if source else {}
    if source is None or not all("data" in task for tasks in files.values() for task in tasks):
        with write_atomically(out) as draft:  # JSON-MIN too, which Label Studio cannot import.
            _save(draft, [_new_task(export, image, _CONTROLS, in_copy=False) for image in export.images])
        return
    images = {path: _images(tasks, path, export) for path, tasks in files.items()}
    unlisted = export.unlisted(source, {image for own in images.values() for image in own if image})

    def copy(path: Path, target: Path) -> None:
        controls = _controls(files[path])
        tasks = [
            _corrected(task, export, image, controls, in_copy=True) if image else task
            for task, image in zip(files[path], images[path], strict=True)
            if image not in export.excluded
        ]
        _save(target, tasks + [_new_task(export, image, controls, in_copy=True) for image in unlisted[path]])

    write_copies(source, out, export.tagging, copy)


def _images(tasks: list[Task], path: Path, export: Export) -> list[str | None]:
    names = [image_name(task, export.names) for task in tasks]
    return list(map(export.names.match(names, path).images.get, names))


def _controls(tasks: list[Task]) -> dict[str, Any]:
    """The names that the project's labelling setup gives to each type of result."""
    controls = {"rectanglelabels": _CONTROLS["rectanglelabels"]}
    for annotation in (annotation for task in tasks for annotation in annotations(task)):
        for result in annotation.get("result", []):
            controls[str(result.get("type"))] = {key: result.get(key) for key in ("from_name", "to_name")}
    return controls


def _new_task(export: Export, image: str, controls: dict[str, Any], *, in_copy: bool) -> Task:
    task = {"data": {"image": f"/data/local-files/?d={quote(image, errors='replace')}"}}
    annotated: Task = task | {"annotations": [{"result": []}] if image in export.tag_sets else []}
    return _corrected(annotated, export, image, controls, in_copy=in_copy)


def _corrected(task: Task, export: Export, image: str, controls: dict[str, Any], *, in_copy: bool) -> Task:
    for annotation in annotations(task) if in_copy and export.changed(image) else ():
        results = annotation.get("result", [])
        gone = [result for result in results if not _relabel(result.get("value", {}), export, image)]
        ids = [result["id"] for result in gone if "id" in result]  # A region's other results share its id.
        links = ("id", "from_id", "to_id")
        annotation["result"] = [
            own for own in results if own not in gone and not any(own.get(key) in ids for key in links)
        ]
    objects = export.new_objects(image, in_copy=in_copy, needs_box="choices" not in controls)
    if objects and not annotations(task):
        task["annotations"] = [*task.get("annotations", []), {}]
    if objects:
        results = annotations(task)[0].setdefault("result", [])
        results += [_rectangle(word, box, export.size(image), controls) for word, box in objects if box]
        _choose([word for word, box in objects if not box], results, controls)
    if predictions := export.predicted(image):
        results = []
        for own, box in export.predicted_boxes(image):
            results.append(
                _rectangle(own.word, box, export.size(image), controls) | {"score": own.probability}
            )
        entry = {"model_version": "bagwise", "score": max(own.probability for own in predictions)}
        task["predictions"] = [*task.get("predictions", []), entry | {"result": results}]
    return task


def _relabel(value: dict[str, Any], export: Export, image: str) -> bool:
    """Correct the labels of one result, and say whether it is still needed."""
    if not (key := label_key(value)) or not value[key]:
        return True
    labels, value[key] = value[key], []
    for label in labels:
        if (fate := export.fate(image, word_of(label))) == word_of(label):
            value[key].append(label)
        elif fate:
            value[key].append([fate] if key == "taxonomy" else fate)
    return bool(value[key])


def _choose(words: list[str], results: list[Result], controls: dict[str, Any]) -> None:
    """Add whole-image tags. One control has one result, so they join any that is there."""
    for result in results:
        if result.get("type") == "choices" and isinstance(result.get("value", {}).get("choices"), list):
            result["value"]["choices"] += words
            return
    if words:
        results.append(controls["choices"] | {"type": "choices", "value": {"choices": words}})


def _rectangle(word: str, box: Box, size: tuple[int, int], controls: dict[str, Any]) -> Result:
    left, top, right, bottom = (100 * share for share in box)
    place = {"x": left, "y": top, "width": right - left, "height": bottom - top, "rotation": 0}
    value = {key: round(number, 4) for key, number in place.items()} | {"rectanglelabels": [word]}
    sizes = {"original_width": size[0], "original_height": size[1]}
    return controls["rectanglelabels"] | sizes | {"type": "rectanglelabels", "value": value}


def _save(path: Path, tasks: list[Task]) -> None:
    path.write_text(json.dumps(tasks), "utf-8")
