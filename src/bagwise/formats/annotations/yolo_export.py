"""Writing a YOLO data set: labels, copies of the images, and a `data.yaml` that finds them."""

import re
import shutil
from pathlib import Path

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
    if out.resolve().is_relative_to(export.names.folder.resolve()):
        cause = "a YOLO export holds copies of the images, which would join the collection"
        raise bad_file(out, cause=cause, fix=f"Write it outside {export.names.folder}")
    source = export.source("yolo")
    config, files = Config(), {}
    if source:
        config = config_of(source, export.options.encoding)[0]
        names = label_names(source)
        images = export.names.match(names.values(), source.path).images
        files = {images[name]: path for path, name in names.items() if name in images}
    classes = _Classes(config, export, copy=source is not None)
    splits: dict[str, str] = {}
    with export_folder(out, export.tagging) as place:
        # Trainers take an image without a label file for background, so a YOLO source keeps those too.
        for image in progress(export.images if source else export.known_images, "Exporting", unit="images"):
            lines = []
            for label in read_labels(files[image], config) if image in files else ():
                word = config.names.get(label.id, str(label.id))
                if fate := export.fate(image, word):
                    lines.append(f"{label.id if fate == word else classes.id(fate)} {label.rest}\n")
            new = export.new_objects(image, in_copy=source is not None, needs_box=True)
            lines += [f"{classes.id(word)} {_centred(box)}\n" for word, box in new if box]
            predicted = [
                f"{classes.id(own.word)} {_centred(box)} {own.probability:.4f}\n"
                for own, box in export.predicted_boxes(image)
            ]
            name = image if "images" in image.split("/")[:-1] else f"images/{image}"
            if predicted:
                place(_beside(name, "predictions")).write_text("".join(predicted), newline="\n")
            labelled = lines or image in files or export.tag_sets.get(image) == ()
            if labelled:
                place(_beside(name, "labels")).write_text("".join(lines), newline="\n")
            if labelled or source:
                shutil.copyfile(export.names.folder / image, place(name))
                splits[name] = usual_name(export.tagging.splits.get(image, "train"))
        config.names, config.places = classes.names, _places(splits, place)
        write_config(place("data.yaml"), config)


class _Classes:
    """The source's class numbers stay, and new words get the next ones."""

    def __init__(self, config: Config, export: Export, *, copy: bool) -> None:
        self.names = dict(config.names)
        if copy and not self.names:
            self.names = {int(word): word for words in export.tagging.tag_sets.values() for word in words}
        self.ids = {word_key(word): id for id, word in reversed(self.names.items())}
        for word in sorted({word for image in export.images for word in export.words(image)}):
            self.id(word)

    def id(self, word: str) -> int:
        if word_key(word) not in self.ids:
            self.ids[word_key(word)] = max(self.names, default=-1) + 1
            self.names[self.ids[word_key(word)]] = word
        return self.ids[word_key(word)]


def _centred(box: Box) -> str:
    values = (
        (box.left + box.right) / 2,
        (box.top + box.bottom) / 2,
        box.right - box.left,
        box.bottom - box.top,
    )
    return " ".join(f"{value:.6f}" for value in values)


def _beside(image: str, folder: str) -> str:
    """Where trainers look for an image's text file: `folder` in place of the last `images` in its path."""
    return re.sub(r"^(|.*/)images/(?!(.*/)?images/)", rf"\1{folder}/", image.rpartition(".")[0]) + ".txt"


def _places(splits: dict[str, str], place: Place) -> dict[str, list[str]]:
    """Each split's folders, or a list of its images where a folder holds several splits."""
    owners: dict[str, set[str]] = {}
    for name, split in splits.items():
        for folder in Path(name).parents:
            owners.setdefault(folder.as_posix(), set()).add(split)
    places = {}
    for split in (split for split in SPLITS if split in splits.values()):
        names = [name for name, own in splits.items() if own == split]
        pure = {
            next(
                (
                    f.as_posix()
                    for f in reversed(Path(name).parents)
                    if "images" in f.parts and len(owners[f.as_posix()]) == 1
                ),
                "",
            )
            for name in names
        }
        if "" in pure:
            place(f"{split}.txt").write_text("".join(f"./{name}\n" for name in names), "utf-8", newline="\n")
        places[split] = [f"{split}.txt"] if "" in pure else sorted(pure)
    first = next(iter(places.values()), ["images"])
    return {"train": first, "val": first} | places  # Trainers insist on both.
