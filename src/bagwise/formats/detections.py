"""What the user's own detector found: a COCO results file, or a folder of YOLO's predictions."""

import logging
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from bagwise.core.errors import bad_file, bad_row
from bagwise.core.tags import Box, Tagging
from bagwise.formats.annotations.coco import Category, CocoImage, Id
from bagwise.formats.annotations.yolo import read_labels
from bagwise.formats.annotations.yolo_config import Config
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import parse_json, read_text
from bagwise.formats.values import box_at, some

log = logging.getLogger(__name__)


class Detection(NamedTuple):
    word: str
    box: Box
    score: float


class Detected(NamedTuple):
    path: Path
    by_image: dict[str, list[Detection]]


class Result(Struct, gc=False):
    image_id: Id
    category_id: Id
    bbox: tuple[float, float, float, float]
    score: float


class Catalogue(Struct):
    """What the ids of a COCO file stand for."""

    images: list[CocoImage] = []
    categories: list[Category] = []


class ResultsDocument(Catalogue):
    annotations: list[Result] = []


def is_detections(path: Path) -> bool:
    """Whether `path` holds boxes, and not a table of images by words."""
    return path.is_dir() or (path.suffix.lower() == ".json" and '"bbox"' in read_text(path, head=True))


def read_detections(path: Path, names: ImageNames, tagging: Tagging) -> Detected:
    """Ids and class numbers mean what they do in the source, `tagging`."""
    if not any(tagging.objects.values()):
        fix = "Name a source with boxes with --tags, or give a table of images by words"
        raise bad_file(path, cause="it holds a detector's results, but the tags have no boxes", fix=fix)
    by_image, strays = defaultdict(list), []
    for name, image, found in (_yolo if path.is_dir() else _coco)(path, names, tagging):
        if image:
            by_image[image].append(found)
        else:
            strays.append(name)
    strays = list(dict.fromkeys(strays))
    if not by_image:
        cause = (
            f"none of its images is in the folder ({some(strays)})" if strays else "it holds no detections"
        )
        raise bad_file(path, cause=cause, fix="Give the detector's results on these images")
    if strays:
        log.warning(
            "%s: left out the detections on images that are not in the folder: %s.", path, some(strays)
        )
    return Detected(path, dict(by_image))


def _coco(path: Path, names: ImageNames, tagging: Tagging) -> Iterator[tuple[str, str, Detection]]:
    """A bare list takes its ids from the source. Without such ids, `image_id` is the file's name."""
    content = parse_json(read_text(path), list[Result] | ResultsDocument, path, "COCO results")
    results = content if isinstance(content, list) else content.annotations
    catalogues = [] if isinstance(content, list) else [content]
    if not (catalogues and content.images and content.categories) and tagging.format == "coco":
        encoding = tagging.options.get("encoding")
        catalogues += [parse_json(read_text(file, encoding), Catalogue, file) for file in _sources(tagging)]
    pictures: dict[str, list[CocoImage]] = defaultdict(list)
    for catalogue in catalogues[:1] if catalogues[:1] == [content] and content.images else catalogues:
        for picture in catalogue.images:
            pictures[str(picture.id)].append(picture)
    words = {str(each.id): each.word for catalogue in catalogues[::-1] for each in catalogue.categories}
    words = words or _numbered_classes(path, results, tagging)

    stated = {}
    for id in {str(result.image_id) for result in results}:
        if len({picture.name for picture in pictures[id]}) > 1:
            cause = f"its image_id {id} stands for different images in the source's files"
            raise bad_file(path, cause=cause, fix="Check one split at a time, naming its file with --tags")
        stated[id] = pictures[id][0] if pictures[id] else CocoImage(id, file_name=id)
    images = names.match([picture.name for picture in stated.values()], path).images
    for number, result in enumerate(results, 1):
        picture, where = stated[str(result.image_id)], f"{path}, detection {number}"
        if (word := words.get(str(result.category_id))) is None:
            cause = f"the source has no category_id {result.category_id}"
            raise bad_file(where, cause=cause, fix="Write the results with the source's own ids")
        if not 0 <= result.score <= 1:
            raise bad_file(where, cause=f"its score is {result.score:g}", fix="Give scores from 0 to 1")
        image, (x, y, width, height) = images.get(picture.name, ""), result.bbox
        size = names.stated_size(image, picture.width, picture.height) if image else (1, 1)
        if box := box_at(x, y, x + width, y + height, size):
            yield picture.name, image, Detection(word, box, result.score)


def _sources(tagging: Tagging) -> list[Path]:
    return [file for file in tagging.files if file.suffix.lower() == ".json"]


def _numbered_classes(path: Path, results: list[Result], tagging: Tagging) -> dict[str, str]:
    """Ultralytics numbers the classes from 1, and YOLOv5 from 0. A class may also go by its name."""
    ids, count = {str(result.category_id) for result in results}, len(tagging.classes)
    if any(map(str.isdigit, ids)) and not ids & {"0", str(count)}:
        cause = "the source has no ids, and its category_id may count from 0 or from 1"
        raise bad_file(path, cause=cause, fix="Give YOLO's text files (save_txt and save_conf) instead")
    numbered = {str(id): word for id, word in enumerate(tagging.classes, start="0" not in ids)}
    return {word: word for word in tagging.classes} | numbered


def _yolo(folder: Path, names: ImageNames, tagging: Tagging) -> Iterator[tuple[str, str, Detection]]:
    """A line is a label's, with the confidence last."""
    files = {
        re.sub(r"(?i)^(.*/)?labels/", "", file.relative_to(folder).as_posix()[:-4]): file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() == ".txt" and file.stem.lower() != "classes"
    }
    images, config = names.match(files, folder).images, Config(names=dict(enumerate(tagging.classes)))
    for name, file in files.items():
        for row, label in enumerate(read_labels(file, config), 1):
            *corners, score = map(float, label.rest.split())
            if len(corners) < 4 or len(corners) % 2 or not 0 <= score <= 1:
                fix = "Run the detector with save_conf=True"
                raise bad_row(file, row, cause="it does not end in a confidence from 0 to 1", fix=fix)
            xs, ys = corners[::2], corners[1::2]
            box = label.box if len(corners) == 4 else box_at(min(xs), min(ys), max(xs), max(ys))
            if box and math.isfinite(sum(corners)):
                yield name, images.get(name, ""), Detection(config.names.get(label.id, ""), box, score)
