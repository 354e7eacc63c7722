"""Writing a YOLO data set: labels, copies of the images, and a `data.yaml` that finds them."""

import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath

from bagwise.core.errors import bad_file
from bagwise.core.progress import progress
from bagwise.core.tags import Box
from bagwise.core.words import word_key
from bagwise.formats.annotations.yolo import config_of, label_names, read_labels
from bagwise.formats.annotations.yolo_config import SPLITS, Config, write_config
from bagwise.formats.export import Export
from bagwise.formats.export_folder import Place, export_folder
from bagwise.formats.splits import usual_name


def write(export: Export, out: Path) -> None:
    folder = export.names.folder.resolve()
    if out.resolve().is_relative_to(folder) or folder.is_relative_to(out.resolve()):
        cause = "a YOLO export holds copies of the images, which must not mix with the originals"
        raise bad_file(out, cause=cause, fix=f"Write it to a new folder outside {folder}")
    source = export.source("yolo")
    config = config_of(source, export.options.encoding)[0] if source else Config()
    files = export.files_by_image(source, label_names(source)) if source else {}
    classes = _Classes(config, export, in_copy=source is not None)
    splits: dict[str, str] = {}
    with export_folder(out, "yolo", export.tagging) as place:
        for image in progress(export.images if source else export.known_images, "Exporting", unit="images"):
            name = image if "images" in image.split("/")[:-1] else f"images/{image}"
            lines = list(_corrected(files[image], config, classes, export, image)) if image in files else []
            new = export.new_objects(image, in_copy=source is not None, needs_box=True)
            lines += [f"{classes.id(word)} {_centred(box)}\n" for word, box in new if box]
            labelled = lines or image in files or export.tag_sets.get(image) == ()
            if labelled:
                place(_beside(name, "labels")).write_text("".join(lines), "utf-8", newline="\n")
            # Trainers take an image without a label file for background, so only a YOLO source keeps those.
            if labelled or source:
                shutil.copyfile(folder / image, place(name))
                splits[name] = usual_name(export.tagging.splits.get(image, "train"))
            if boxes := list(export.predicted_boxes(image)):
                lines = [
                    f"{classes.id(own.word)} {_centred(box)} {own.probability:.4f}\n" for own, box in boxes
                ]
                place(_beside(name, "predictions")).write_text("".join(lines), newline="\n")
        write_config(place("data.yaml"), replace(config, names=classes.names, places=_places(splits, place)))


class _Classes:
    """The source's class numbers stay, and new words get the next ones."""

    def __init__(self, config: Config, export: Export, *, in_copy: bool) -> None:
        self.names = dict(config.names)
        if in_copy and not self.names:
            self.names = {int(word): word for words in export.tagging.tag_sets.values() for word in words}
        self.ids = {word_key(word): id for id, word in reversed(self.names.items())}
        self.free = count(max(self.names, default=-1) + 1)
        for word in sorted({word for image in export.images for word in export.words(image)}):
            self.id(word)

    def id(self, word: str) -> int:
        if word_key(word) not in self.ids:
            self.ids[word_key(word)] = next(self.free)
            self.names[self.ids[word_key(word)]] = word
        return self.ids[word_key(word)]


def _corrected(file: Path, config: Config, classes: _Classes, export: Export, image: str) -> Iterator[str]:
    for label in read_labels(file, config):
        word = config.names.get(label.id, str(label.id))
        if fate := export.fate(image, word):
            yield f"{label.id if fate == word else classes.id(fate)} {label.rest}\n"


def _centred(box: Box) -> str:
    width, height = box.right - box.left, box.bottom - box.top
    return f"{box.left + width / 2:.6f} {box.top + height / 2:.6f} {width:.6f} {height:.6f}"


def _beside(image: str, folder: str) -> str:
    """Where trainers look for an image's text file: `folder` in place of the last `images` in its path."""
    return re.sub(r"^(|.*/)images/(?!(.*/)?images/)", rf"\1{folder}/", image.rpartition(".")[0]) + ".txt"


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
    first = next(iter(places.values()), ["images"])
    return {"train": first, "val": first} | places  # Trainers insist on both.
