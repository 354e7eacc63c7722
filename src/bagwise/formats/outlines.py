"""Where each word is in each image: from class masks, or from a tag source's boxes."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from bagwise.core.arrays import Bools
from bagwise.core.errors import bad_file
from bagwise.core.tags import Box
from bagwise.formats.options import ReadOptions
from bagwise.formats.parsing import read_text
from bagwise.formats.read import read_tags
from bagwise.images.decode import open_image
from bagwise.images.find import find_images

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class MaskOutline:
    """A PNG whose pixel values are line numbers in `words`, from 0. The value 0 marks nothing."""

    image: Path
    mask: Path
    words: Sequence[str]

    def masks(self, height: int, width: int) -> dict[str, Bools]:
        with open_image(self.mask) as mask:
            if (mask.width - mask.height) * (width - height) < 0:
                raise bad_file(self.mask, cause="it is turned against its image", fix="Save it upright")
            values = np.asarray(mask.resize((width, height), Image.Resampling.NEAREST), int)
        if values.ndim != 2:
            raise bad_file(
                self.mask, cause="it holds colours", fix="Save class numbers, as grey or with a palette"
            )
        # 255 is the customary mark for a border that was left unlabelled.
        numbers = [
            number for number in np.unique(values) if number and (number != 255 or len(self.words) > 255)
        ]
        if numbers and numbers[-1] >= len(self.words):
            raise bad_file(self.mask, cause=f"class {numbers[-1]} has no name", fix="Add it to classes.txt")
        masks: dict[str, Bools] = {}
        for number in numbers:
            masks[self.words[number]] = masks.get(self.words[number], False) | (values == number)
        return masks


@dataclass(frozen=True)
class BoxOutline:
    image: Path
    boxes: Mapping[str, Sequence[Box]]

    def masks(self, height: int, width: int) -> dict[str, Bools]:
        masks = {word: np.zeros((height, width), bool) for word in self.boxes}
        for word, boxes in self.boxes.items():
            for box in boxes:
                left, top, right, bottom = np.clip(box, 0, 1) * (width, height, width, height)
                masks[word][int(top) : int(np.ceil(bottom)), int(left) : int(np.ceil(right))] = True
        return masks


def read_outlines(folder: Path, options: ReadOptions) -> Sequence[MaskOutline | BoxOutline]:
    """The outlined images of a folder. Each gives, with `masks`, where its words are on a grid of any size.

    Unless `options` names a tag source, `masks/` with `classes.txt` comes first, and then `boxes.csv`.
    """
    names = find_images(folder, skip=folder / "masks")
    named = options.tags or options.tags_format
    if not named and (folder / "boxes.csv").is_file():
        options = replace(options, tags=str(folder / "boxes.csv"))
    masked = not named and (folder / "masks").is_dir()
    outlines = _from_masks(folder, names, options.encoding) if masked else _from_tags(folder, names, options)
    if not outlines:
        fix = "Add masks/ with classes.txt, or boxes.csv, or give COCO, VOC or YOLO boxes with --tags"
        raise bad_file(folder, cause="none of its images has a mask or a box", fix=fix)
    if missing := len(names) - len(outlines):
        log.warning("Left out %d of %d images, which lack a mask or a box.", missing, len(names))
    return outlines


def _from_masks(folder: Path, names: Sequence[str], encoding: str | None) -> list[MaskOutline]:
    listing = folder / "classes.txt"
    if not listing.is_file():
        raise bad_file(listing, cause="it is missing", fix="Name mask value 0 on its first line, and so on")
    words = [line.strip() for line in read_text(listing, encoding).rstrip().splitlines()]
    masks = {name: (folder / "masks" / name.removeprefix("images/")).with_suffix(".png") for name in names}
    return [MaskOutline(folder / name, mask, words) for name, mask in masks.items() if mask.is_file()]


def _from_tags(folder: Path, names: Sequence[str], options: ReadOptions) -> list[BoxOutline]:
    """An image is left out if it lacks a box for one of its words that has boxes elsewhere."""
    tagging = read_tags(folder, names, options)
    for warning in tagging.warnings:
        log.warning("%s", warning)
    boxed = {own.word for objects in tagging.objects.values() for own in objects}
    outlines = (
        BoxOutline(folder / name, {word: tagging.boxes_of(name, word) for word in words if word in boxed})
        for name, words in sorted(tagging.tag_sets.items())
    )
    return [outline for outline in outlines if boxed and all(outline.boxes.values())]
