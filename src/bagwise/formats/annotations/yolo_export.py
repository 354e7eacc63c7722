"""Writing a YOLO data set: labels, copies of the images, and a `data.yaml` that finds them."""

import posixpath
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

from bagwise.core.progress import progress
from bagwise.core.tags import Annotation, Box
from bagwise.core.words import counted, word_key
from bagwise.formats import class_folders_export
from bagwise.formats.annotations.geometry import fitted, joined, rectangle
from bagwise.formats.annotations.objects import Objects
from bagwise.formats.annotations.yolo import Label, config_of, label_names, read_labels
from bagwise.formats.annotations.yolo_config import Config, write_config
from bagwise.formats.export import Export
from bagwise.formats.export_folder import Place, export_folder
from bagwise.formats.splits import SPLITS

HELD_OUT = 10
"""Trainers insist on `val`. Where the source has none, one image in so many is set aside for it."""


def write(export: Export, out: Path) -> None:
    source = export.source("yolo")
    objects = Objects(export, in_copy=source is not None)
    if not (source or objects.has_boxes or export.predictions) and class_folders_export.suits(export):
        export.notes.append("The source has no boxes, so this is a classification set: a folder per class.")
        class_folders_export.write(export, out, format="yolo")
        return
    class_folders_export.refuse_mixing(export, out)
    config = config_of(source, export.options.encoding)[0] if source else Config()
    files = export.files_by_image(source, label_names(source, config)) if source else {}
    labels = _Labels(objects, config)
    images = class_folders_export.in_a_split(export, _candidates(export, files, config))
    splits: dict[str, str] = {}
    with export_folder(out, "yolo", export) as place:
        for image in progress(objects.complete(images, needs_box=True), "Exporting", unit="images"):
            name, split = _name(image), export.split(image) if export.split(image) in SPLITS else "train"
            lines = labels.lines(image, files.get(image))
            if not lines and export.words(image) and split == "train":  # Only crowds or difficult objects.
                export.left_out.add(image)
                export.to_annotate += [(image, word) for word in export.words(image)]
            elif source or export.words(image) or image in export.tagging.tag_sets:
                if lines or image in export.tagging.tag_sets:
                    place(_beside(name, "labels")).write_text("".join(lines), "utf-8", newline="\n")
                shutil.copyfile(export.names.folder / image, place(name))
                splits[name] = split
        for image in export.images:
            if lines := labels.predictions(image):
                place(_beside(_name(image), "predictions")).write_text("".join(lines), newline="\n")
        _hold_out(splits, config, export)
        places = _completed(_places(splits, place), config, export)
        write_config(place("data.yaml"), replace(config, names=labels.names, places=places))
    objects.note_losses(keeps_polygons=True)
    if labels.ignored:
        export.notes.append(
            f"Crowds and difficult objects are no training boxes, and were left out ({labels.ignored:,})."
        )


def _candidates(export: Export, files: dict[str, Path], config: Config) -> list[str]:
    """Trainers take an image without a label file for background. It stays only if the source means so."""
    if not files:
        return export.known_images
    known, labelled = set(export.known_images), {posixpath.dirname(image) for image in files}

    def is_background(image: str) -> bool:
        return bool(export.split(image)) and (bool(config.places) or posixpath.dirname(image) in labelled)

    images = [image for image in export.images if image in known or is_background(image)]
    if others := len(export.images) - len(images):
        export.notes.append(f"Images with no label file and in no split were left out ({others:,}).")
    return images


class _Labels:
    """The lines of the label files. The source's class numbers stay, and new words get the next ones."""

    def __init__(self, objects: Objects, config: Config) -> None:
        self.objects, self.config = objects, config
        self.names = dict(enumerate(objects.export.tagging.classes))
        self.ids = {word_key(word): id for id, word in reversed(self.names.items())}
        self.free = count(len(self.names))
        self.ignored = 0
        for word in objects.classes():
            self.id(word)

    def id(self, word: str) -> int:
        if word_key(word) not in self.ids:
            self.ids[word_key(word)] = next(self.free)
            self.names[self.ids[word_key(word)]] = word
        return self.ids[word_key(word)]

    def lines(self, image: str, file: Path | None) -> list[str]:
        new = self.objects.new(image)
        trained_on = [own for own in new if not (own.crowd or own.difficult)]
        self.ignored += len(new) - len(trained_on)
        kept = self._corrected(image, file) if file else ()
        return [*kept, *(f"{self.id(own.word)} {self._shape(own)}\n" for own in trained_on)]

    def predictions(self, image: str) -> list[str]:
        predicted = self.objects.predicted(image)
        return [f"{self.id(own.word)} {_centred(box)} {own.probability:.4f}\n" for own, box in predicted]

    def _corrected(self, image: str, file: Path) -> Iterator[str]:
        for label in read_labels(file, self.config):
            word = self.config.names.get(label.id, str(label.id))
            fate, box = self.objects.correction(image, word, label.box)
            if fate:
                id = label.id if fate == word else self.id(fate)
                yield f"{id} {_moved(label, box) if box else label.rest}\n"

    def _shape(self, own: Annotation) -> str:
        """Trainers refuse a mix of boxes and polygons, and a pose without its keypoints."""
        if self.objects.has_polygons:
            return _corners(joined(own.polygons) if own.polygons else rectangle(own.box))
        return _centred(own.box) + " 0" * self.config.keypoint_values


def _moved(label: Label, box: Box) -> str:
    """A polygon is all that says where its object is, so it follows the box."""
    if label.polygon and label.box:
        return _corners(fitted(label.polygon, label.box, box))
    return " ".join([_centred(box), *label.rest.split()[4:]])


def _corners(polygon: Sequence[float]) -> str:
    return " ".join(f"{min(max(value, 0), 1):.6f}" for value in polygon)


def _centred(box: Box) -> str:
    width, height = box.right - box.left, box.bottom - box.top
    return f"{box.left + width / 2:.6f} {box.top + height / 2:.6f} {width:.6f} {height:.6f}"


def _name(image: str) -> str:
    return image if "images" in image.split("/")[:-1] else f"images/{image}"


def _beside(image: str, folder: str) -> str:
    """Where trainers look for an image's text file: `folder` in place of the last `images` in its path."""
    return re.sub(r"^(|.*/)images/(?!(.*/)?images/)", rf"\1{folder}/", image.rpartition(".")[0]) + ".txt"


def _hold_out(splits: dict[str, str], config: Config, export: Export) -> None:
    """Chosen by a hash of the name, so that a later export sets nearly the same images aside."""
    is_meant = "val" in config.places and config.places["val"] == config.places.get("train")
    if set(splits.values()) == {"train"} and not is_meant and len(splits) >= HELD_OUT:
        shuffled = sorted(splits, key=lambda name: zlib.crc32(name.encode(errors="replace")))
        held_out = shuffled[: len(splits) // HELD_OUT]
        splits |= dict.fromkeys(held_out, "val")
        export.notes.append(f"The source has no val split, so {counted(len(held_out), 'image')} became one.")


def _places(splits: dict[str, str], place: Place) -> dict[str, list[str]]:
    """Each split's folders, or a list of its images where a folder holds several splits."""
    owners: dict[PurePosixPath, set[str]] = defaultdict(set)
    for name, split in splits.items():
        for folder in PurePosixPath(name).parents:
            owners[folder].add(split)
    pure = {folder for folder, own in owners.items() if len(own) == 1 and "images" in folder.parts}
    places = {}
    for split in filter(set(splits.values()).__contains__, SPLITS):
        names = [name for name, own in splits.items() if own == split]
        if all(PurePosixPath(name).parent in pure for name in names):
            places[split] = sorted(
                str(top) for top in pure if split in owners[top] and top.parent not in pure
            )
        else:
            places[split] = [f"{split}.txt"]
            place(f"{split}.txt").write_text("".join(f"./{name}\n" for name in names), "utf-8", newline="\n")
    return places


def _completed(places: dict[str, list[str]], config: Config, export: Export) -> dict[str, list[str]]:
    """With `train` and `val`, on which trainers insist, and any split that repeated another in the source."""
    if not places:
        return {"train": ["images"], "val": ["images"]}
    completed = {}
    for split in SPLITS:
        twins = [own for own in places if config.places.get(own) == config.places.get(split, [])]
        spare = [] if split == "test" else [own for own in reversed(SPLITS) if own in places]
        for other in ([split] if split in places else twins or spare)[:1]:
            completed[split] = places[other]
            if other != split:
                export.notes.append(
                    f"There is no {split} split of its own, so data.yaml names the {other} images for it."
                )
    return completed
