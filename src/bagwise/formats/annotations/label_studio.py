"""Label Studio's JSON, JSON-MIN and CSV exports."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from bagwise.core.errors import bad_file, bad_row
from bagwise.core.tags import Polygon
from bagwise.formats.annotations.geometry import bounds, ellipse, flat, outlines, points, rectangle, turned
from bagwise.formats.listing import Listing
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_json, read_text, reading
from bagwise.formats.splits import split_of_folder
from bagwise.formats.tables.cells import stripped
from bagwise.formats.tables.file_types import read_sheets
from bagwise.formats.tables.sheet import HEADER_ROWS
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.formats.values import some
from bagwise.images.find import is_image

Task = dict[str, Any]
Result = dict[str, Any]
PER_CENT = (100, 100)
_SHAPE_KEYS = ("x", "y", "width", "height", "radiusX", "radiusY", "rotation", "points", "rle")
_RECORD_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
"""What Label Studio adds to each row of its flat exports, JSON-MIN and CSV."""
_NOT_LABELS = {"id", "split", "agreement", "history", *_RECORD_KEYS}
_LIKELY_LABELS = re.compile("(?i)choice|label|class|tag|categor")


class _Result(Struct):
    value: dict[str, Any] = {}


class _Annotation(Struct):
    result: list[_Result] = []
    was_cancelled: bool = False


class _Task(Struct):
    """Only for checking a file's shape. The tasks are then handled as dicts, which keep every field."""

    data: dict[str, Any] = {}
    annotations: list[_Annotation] = []
    completions: list[_Annotation] = []
    predictions: list[Any] = []


class Region(NamedTuple):
    """The results about one shape, such as a rectangle, its class and its attributes, or about the image."""

    results: list[Result]
    polygon: Polygon
    """In per cent; empty if it has no outline."""

    def is_class(self, result: Result) -> bool:
        """Choices about a region that has labels are its attributes."""
        keys = [label_key(own.get("value", {})) or "" for own in (result, *self.results)]
        return keys[0].endswith("labels") or not any(key.endswith("labels") for key in keys)


def find(listing: Listing) -> list[Source]:
    def is_export(name: str) -> bool:
        head = listing.head(name)
        if not name.lower().endswith(".json"):
            return any(_is_header(re.split("[,;|\t]", line)) for line in head.splitlines()[:HEADER_ROWS])
        keys = set(re.findall(r'"(data|annotations|completions|from_name|annotation_id)"\s*:', head))
        return head.startswith("[") and (len(keys) > 1 or "annotation_id" in keys)

    names = filter(is_export, listing.whole_files(".json", ".csv", ".tsv"))
    return listing.split_sources("label-studio", names)


def read(source: Source, claims: TaggingBuilder) -> str:
    count = 0
    for path in source.files:
        tasks = read_tasks(path, claims.options.encoding)
        names = [image_name(task, claims.names) for task in tasks]
        images = claims.match(names, path)
        count += len(tasks)
        for task, name in zip(tasks, names, strict=True):
            if name in images and (split := split_of_folder(str(task.get("data", task).get("split")))):
                claims.splits[images[name]] = split
        with reading(path, "a Label Studio export"):
            controls = _controls([task for task in tasks if "data" not in task], claims, path)
            made = [
                (images[name], annotation)
                for task, name in zip(tasks, names, strict=True)
                if name in images
                for annotation in (annotations(task) if "data" in task else _unflattened(task, controls))
            ]
            _read_annotations(made, claims)
    return f"Label Studio ({count:,} tasks)"


def _read_annotations(made: list[tuple[str, dict[str, Any]]], claims: TaggingBuilder) -> None:
    per_image = Counter(image for image, _ in made)
    seen: Counter[tuple[str, str]] = Counter()
    for image, annotation in made:
        who = annotation.get("completed_by") or "annotator"
        who = str(who.get("email") or who.get("id") if isinstance(who, dict) else who)
        seen[image, who] += 1
        who += f" ({seen[image, who]})" if seen[image, who] > 1 else ""
        annotator = who if per_image[image] > 1 else ""
        found = regions(annotation)
        if not any(region.polygon for region in found):
            claims.add(image)
        for region in found:
            box = bounds([region.polygon], PER_CENT)
            labels = [(word, region.is_class(own)) for own in region.results for word in _words(own)]
            for word, is_class in labels or [("", True)]:
                polygons = outlines([region.polygon], PER_CENT)
                claims.add_object(
                    image, word, box if is_class else None, annotator=annotator, polygons=polygons
                )


def _words(result: Result) -> list[str]:
    value = result.get("value", {})
    return stripped(map(word_of, value[key])) if (key := label_key(value)) else []


def read_tasks(path: Path, encoding: str | None) -> list[Task]:
    if path.suffix.lower() in (".csv", ".tsv"):
        return list(_rows(path, encoding))
    text = read_text(path, encoding)
    parse_json(text, list[_Task], path, "Label Studio JSON")
    tasks: list[Task] = parse_json(text, list[Task], path)
    return tasks


def image_name(task: Task, images: ImageNames) -> str:
    """The task's image. That of a local file starts at Label Studio's document root."""
    texts = (text for text in task.get("data", task).values() if isinstance(text, str))
    address = next((text for text in texts if is_image(text) or is_image(text.partition("?")[0])), "")
    if "?d=" in address:
        return unquote(address.partition("?d=")[2])
    return address if address in images else unquote(address)


def annotations(task: Task) -> list[dict[str, Any]]:
    """Not drafts, predictions or skipped ones. One marked as the ground truth overrules the others."""
    made = task.get("annotations") or task.get("completions", [])
    made = [own for own in made if not own.get("was_cancelled")]
    return [own for own in made if own.get("ground_truth")] or made


def regions(annotation: dict[str, Any]) -> list[Region]:
    """A region's results share its id. The flat exports have no ids, but repeat its shape in each result."""
    groups: dict[object, list[Result]] = {}
    for at, result in enumerate(annotation.get("result", [])):
        value = result.get("value", {})
        shape = str([value.get(key) for key in _SHAPE_KEYS]) if has_shape(result) else at
        key: object = (str(result.get("id")), shape)
        if "id" not in result and any(
            label_key(own["value"]) == label_key(value) for own in groups.get(key, ())
        ):
            key = at  # A second object in the very same place.
        groups.setdefault(key, []).append(result)
    return [Region(results, _polygon(results[0])) for results in groups.values()]


def has_shape(result: Result) -> bool:
    return any(key in result.get("value", {}) for key in _SHAPE_KEYS)


def label_key(value: dict[str, Any]) -> str | None:
    keys = (key for key in value if key.endswith("labels") or key in ("choices", "taxonomy"))
    return next((key for key in keys if isinstance(value[key], list)), None)


def word_of(label: object) -> str:
    """A taxonomy's label is a path, whose last part is the word."""
    return str(label[-1] if isinstance(label, list) and label else label).strip()


def _polygon(result: Result) -> Polygon:
    """A rectangle turns about its top left corner and an ellipse about its centre, measured in pixels."""
    value = result.get("value", {})
    if value.get("points"):
        return flat((float(point[0]), float(point[1])) for point in value["points"])
    x, y, width, height, radius_x, radius_y, turn = (float(value.get(key) or 0) for key in _SHAPE_KEYS[:7])
    if {"x", "y", "width", "height"} <= value.keys():
        polygon = rectangle((x, y, x + width, y + height))
    elif {"x", "y", "radiusX", "radiusY"} <= value.keys():
        polygon = ellipse(x, y, radius_x, radius_y)
    else:
        return ()
    if not turn:
        return polygon
    across, down = (
        float(result.get(key) or value.get(key) or 1) for key in ("original_width", "original_height")
    )
    in_pixels = turned(flat((a * across, b * down) for a, b in points(polygon)), turn, x * across, y * down)
    return flat((a / across, b / down) for a, b in points(in_pixels))


def _is_header(cells: list[str]) -> bool:
    return {"annotator", "annotation_id"} <= set(map(_field, cells))


def _field(heading: str) -> str:
    return "_".join(re.findall(r"\w+", heading.lower()))


def _rows(path: Path, encoding: str | None) -> Iterator[Task]:
    """The rows of a CSV export, as JSON-MIN would have them. A cell with more than one choice holds JSON."""
    sheet = read_sheets(path, encoding)[0]
    header = next((at for at, row in enumerate(sheet.rows[:HEADER_ROWS]) if _is_header(list(row))), None)
    if header is None:
        cause = "it lacks the columns `annotator` and `annotation_id` of a Label Studio export"
        raise bad_file(path, cause=cause, fix="Read it with --tags-format table")
    sheet.move_header(header)
    names = list(map(_field, sheet.names))
    for row, cells in enumerate(zip(*map(sheet.column, range(len(names))), strict=True), sheet.first_row):
        task: Task = {name: cell for name, cell in zip(names, cells, strict=True) if cell and name != "data"}
        for name, cell in task.items():
            if re.match(r'\[\s*[{"\[\]]|\{\s*"', cell):
                try:
                    task[name] = json.loads(cell)
                except (ValueError, RecursionError):
                    cause = f"column {name!r} is not valid JSON"
                    raise bad_row(path, row, cause=cause, fix="Export it again") from None
        if task and not _is_header(list(cells)):
            yield task


def _controls(records: list[Task], claims: TaggingBuilder, path: Path) -> set[str]:
    """The fields of a flat export whose plain text is a choice, and not the task's own data."""
    texts = {
        key
        for record in records
        for key, value in record.items()
        if isinstance(value, str) and key not in _NOT_LABELS and not is_image(value.partition("?")[0])
    }
    if named := claims.options.tag_column:
        return {key for key in texts if _field(key) == _field(named)}
    values = (value for record in records for value in record.values())
    has_results = any(isinstance(value, list | dict) for value in values)
    several = {
        key
        for record in records
        for key, value in record.items()
        if isinstance(value, dict) and "choices" in value
    }
    controls = {key for key in texts if _LIKELY_LABELS.search(key)} | several
    if not controls and not has_results:
        if len(texts) > 1:
            cause = f"any of {some(sorted(texts))} may hold the choices"
            raise bad_file(path, cause=cause, fix="Name it with --tag-column")
        return texts
    claims.warn(path, "fields that were not read as tags (--tag-column names one)", sorted(texts - controls))
    return controls


def _unflattened(record: Task, controls: set[str]) -> list[dict[str, Any]]:
    """The annotation in one record of a flat export, which puts the results beside the data."""
    values = [
        item if isinstance(item, dict) else {"choices": [item]}
        for key, value in record.items()
        if key not in _NOT_LABELS
        for item in (value if isinstance(value, list) else [value])
        if isinstance(item, dict)
        or (
            isinstance(item, str)
            and (key in controls or (_LIKELY_LABELS.search(key) and isinstance(value, list)))
        )
    ]
    results = [{"value": value} for value in values]
    return (
        [{"completed_by": record.get("annotator"), "result": results}] if any(map(label_key, values)) else []
    )
