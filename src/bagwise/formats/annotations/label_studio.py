"""Label Studio's JSON and JSON-MIN exports."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from msgspec import Struct

from bagwise.core.tags import Box
from bagwise.formats.claims import Claims, Source
from bagwise.formats.listing import Listing
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_json, read_text, reading
from bagwise.formats.tables.cells import stripped
from bagwise.formats.values import box_around
from bagwise.images.find import is_image

Task = dict[str, Any]
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_NOT_LABELS = {"id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement"}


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


def find(listing: Listing) -> list[Source]:
    def is_export(head: str) -> bool:
        keys = set(re.findall(r'"(data|annotations|completions|from_name|annotation_id)"\s*:', head))
        return head.startswith("[") and (len(keys) > 1 or "annotation_id" in keys)

    names = [name for name in listing.whole_files(".json") if is_export(listing.head(name))]
    return listing.split_sources("label-studio", names)


def read(source: Source, claims: Claims) -> str:
    count = 0
    for path in source.files:
        tasks = read_tasks(path, claims.options.encoding)
        names = [image_name(task, claims.names) for task in tasks]
        images = claims.match(names, path)
        count += len(tasks)
        for task, name in zip(tasks, names, strict=True):
            if (image := images.get(name)) is None:
                continue
            if annotations(task):
                claims.add(image)
            with reading(path, "a Label Studio export"):
                for value in _values(task):
                    for word in stripped(map(word_of, value[key]) if (key := label_key(value)) else ()):
                        claims.add_object(image, word, _box(value))
    return f"Label Studio ({count:,} tasks)"


def read_tasks(path: Path, encoding: str | None) -> list[Task]:
    text = read_text(path, encoding)
    parse_json(text, list[_Task], path, "Label Studio JSON")
    return parse_json(text, list[Task], path)


def image_name(task: Task, images: ImageNames) -> str:
    """The task's image, without what Label Studio adds to the name of an upload or a local file."""
    texts = (text for text in task.get("data", task).values() if isinstance(text, str))
    address = next((text for text in texts if is_image(text) or is_image(text.partition("?")[0])), "")
    if address in images and "?d=" not in address:
        return address
    address = unquote(address.partition("?d=")[2] or address)
    if "/upload/" in address and address not in images:
        return _UPLOAD_PREFIX.sub("", address.rpartition("/")[2])
    return address


def annotations(task: Task) -> list[dict[str, Any]]:
    """Drafts, predictions and skipped annotations are not among them."""
    return [
        own for own in task.get("annotations") or task.get("completions", []) if not own.get("was_cancelled")
    ]


def label_key(value: dict[str, Any]) -> str | None:
    keys = (key for key in value if key.endswith("labels") or key in ("choices", "taxonomy"))
    return next((key for key in keys if isinstance(value[key], list)), None)


def word_of(label: object) -> str:
    """A taxonomy's label is a path, whose last part is the word."""
    return str(label[-1] if isinstance(label, list) and label else label).strip()


def _values(task: Task) -> Iterator[dict[str, Any]]:
    if "data" in task:
        yield from (result.get("value", {}) for own in annotations(task) for result in own.get("result", []))
        return
    for key, value in task.items():  # JSON-MIN puts the results beside the data.
        if key not in _NOT_LABELS:
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, dict):
                    yield item
                elif isinstance(item, str) and re.search("choice|label|class|tag", key.lower()):
                    yield {"choices": [item]}


def _box(value: dict[str, Any]) -> Box | None:
    """Around a polygon, or a rectangle that is turned about its top left corner. Both are in per cent."""
    if points := value.get("points"):
        return box_around([point[0] for point in points], [point[1] for point in points], (100, 100))
    if not {"x", "y", "width", "height"} <= value.keys():
        return None
    x, y, width, height, turn = (
        float(value.get(key) or 0) for key in ("x", "y", "width", "height", "rotation")
    )
    cos, sin = math.cos(math.radians(turn)), math.sin(math.radians(turn))
    corners = [(0, 0), (width, 0), (0, height), (width, height)]
    return box_around(
        [x + a * cos - b * sin for a, b in corners], [y + a * sin + b * cos for a, b in corners], (100, 100)
    )
