"""Train, validation and test splits, as the names of files and folders give them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

SPLITS = ("train", "val", "test")

_SPLIT = "train(?:ing)?|val(?:id(?:ation)?)?|test(?:ing)?|dev"
_FOLDER = re.compile(rf"({_SPLIT})(?:\d{{4}}|[ _-]?(?:set|data|images|imgs|jpg))?", re.IGNORECASE)
_WORD = re.compile(rf"(?<![a-z])({_SPLIT})(?![a-z])", re.IGNORECASE)


@lru_cache(maxsize=4096)
def split_of_folder(folder: str) -> str:
    """The split that a part of a folder's path names, such as "val" for `images/val2017`; or ""."""
    return next((found[1].lower() for part in folder.split("/") if (found := _FOLDER.fullmatch(part))), "")


def split_of_image(image: str) -> str:
    return split_of_folder(image.rpartition("/")[0])


def split_of_file(path: Path) -> str:
    """The split that a tag file is for, by its own name or its folder's."""
    found = _WORD.search(path.stem)
    return found[1].lower() if found else split_of_folder(path.parent.name)


def usual_name(split: str) -> str:
    """One of train, val and test for their other spellings."""
    return {"tra": "train", "val": "val", "dev": "val", "tes": "test"}.get(split[:3].lower(), split)


def group_splits(names: Iterable[str]) -> list[list[str]]:
    """Group the file names that differ only in their split. Hugging Face's `metadata` files are one group."""
    groups: dict[str, list[str]] = {}
    for name in names:
        file = name.rpartition("/")[2]
        groups.setdefault(file if file.startswith("metadata.") else _WORD.sub("*", name), []).append(name)
    return list(groups.values())
