"""Writing a folder per class, with copies of the images, for torchvision, Hugging Face or Ultralytics."""

import posixpath
import re
import shutil
from collections import Counter
from pathlib import Path

from bagwise.core.errors import InputError, bad_file
from bagwise.core.progress import progress
from bagwise.core.words import word_key
from bagwise.formats.export import Export
from bagwise.formats.export_folder import export_folder
from bagwise.formats.splits import SPLITS
from bagwise.formats.values import some

_NOT_IN_A_NAME = re.compile(r'[\0-\x1f/\\:*?"<>|]|^\.|[. ]$')
"""What some file system refuses, hides or drops."""


def suits(export: Export) -> bool:
    """Whether this is a classification set: most tagged images have one tag."""
    sizes = [len(words) for image in export.images if (words := export.words(image))]
    return sizes.count(1) * 2 > len(sizes)


def write(export: Export, out: Path, *, format: str = "folders") -> None:
    refuse_mixing(export, out)
    tagged = in_a_split(export, [image for image in export.images if export.words(image)])
    classes = {image: export.words(image)[0] for image in tagged if len(export.words(image)) == 1}
    if not classes:
        raise InputError("No image has exactly one tag, so none has a class folder. Use --format csv.")
    folders = _folders(list(dict.fromkeys(classes.values())), out)
    # Ultralytics knows the splits only by their usual names.
    splits = {image: export.split(image) for image in classes} if format == "yolo" else export.tagging.splits
    homes = {
        image: posixpath.join(_NOT_IN_A_NAME.sub("_", splits.get(image, "")), folders[word_key(word)])
        for image, word in classes.items()
    }
    namesakes = Counter((home, posixpath.basename(image).casefold()) for image, home in homes.items())
    with export_folder(out, format, export) as place:
        for image in progress(list(homes), "Exporting", unit="images"):
            home, file = homes[image], posixpath.basename(image)
            is_alone = namesakes[home, file.casefold()] == 1 or image == f"{home}/{file}"
            name = file if is_alone else image.replace("/", "_")
            shutil.copyfile(export.names.folder / image, place(f"{home}/{name}"))
    several = [image for image in tagged if image not in classes]
    untagged = [image for image in export.images if not export.words(image)]
    for images, why in ((several, "several tags"), (untagged, "no tag")):
        if images:
            export.left_out.update(images)
            export.notes.append(
                f"Images with {why} have no class folder ({len(images):,}): {some(images, 3)}."
            )
    if renamed := [word for word in dict.fromkeys(classes.values()) if _NOT_IN_A_NAME.search(word)]:
        export.notes.append(f"An underscore stands for what a folder's name cannot hold: {some(renamed, 3)}.")
    if export.predictions:
        export.notes.append("A folder per class has no place for predictions.")


def refuse_mixing(export: Export, out: Path) -> None:
    folder = export.names.folder.resolve()
    if out.resolve().is_relative_to(folder) or folder.is_relative_to(out.resolve()):
        cause = "this export holds copies of the images, which must not mix with the originals"
        raise bad_file(out, cause=cause, fix=f"Write it to a new folder outside {folder}")


def in_a_split(export: Export, images: list[str]) -> list[str]:
    """Where the source has train, val or test, the images in one of them. The others are left out."""
    others = [image for image in images if export.split(image) not in SPLITS]
    if len(others) == len(images):
        others = [image for image in others if image in export.tagging.unsplit]
    if others:
        export.left_out.update(others)
        what = f"Images in none of train, val and test were left out ({len(others):,})"
        export.notes.append(f"{what}: {some(others, 3)}.")
    return [image for image in images if image not in export.left_out]


def _folders(words: list[str], out: Path) -> dict[str, str]:
    """The folder of each class, by its key."""
    folders = {word_key(word): _NOT_IN_A_NAME.sub("_", word) for word in reversed(words)}
    for name, count in Counter(map(word_key, folders.values())).items():
        if count > 1:
            raise bad_file(
                out / name, cause="two classes would share this folder", fix="Rename or merge them"
            )
    return folders
