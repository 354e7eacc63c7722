"""Which images a YOLO data set trains and is evaluated on."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from bagwise.formats.annotations.yolo_config import Config
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import read_text
from bagwise.formats.splits import split_of_file, usual_name
from bagwise.formats.tables.cells import stripped
from bagwise.formats.tagging_builder import Source

_USUAL_LIST = re.compile(r"(?i)(autosplit_)?(train|val|valid|test)(\d{4})?\.txt")


def is_list(path: Path, config: Config) -> bool:
    """Whether it lists the images of a split, as `train.txt` does."""
    places = (place for own in config.places.values() for place in own)
    return bool(_USUAL_LIST.fullmatch(path.name)) or any(
        re.split(r"[/\\]", own)[-1] == path.name for own in places
    )


def listed_splits(source: Source, config: Config, path: Path | None, names: ImageNames) -> dict[str, str]:
    """The split of each image that `data.yaml` at `path` names, or else a list such as Darknet's `train.txt`.

    An image in two splits is evaluated on, and so not trained on. A split that only repeats another is none.
    """
    lists = {_real(file): file for file in source.files if is_list(file, config)}
    members = _declared(config, path, lists, names) if path else {}
    if "train" not in members:
        for file in lists.values():
            if _USUAL_LIST.fullmatch(file.name):
                members.setdefault(usual_name(split_of_file(file)), set()).update(_listed(file, names))
    splits: dict[str, str] = {}
    seen = []
    for split in sorted(members, key=lambda split: split != "train"):
        if members[split] not in seen:
            seen.append(members[split])
            splits |= dict.fromkeys(members[split], split)
    return splits


def _declared(config: Config, path: Path, lists: dict[str, Path], names: ImageNames) -> dict[str, set[str]]:
    root = _real(names.folder)
    members: dict[str, set[str]] = {}
    for split, places in config.places.items():
        for place in places:
            for guess in _guesses(place, config.root, _real(path.parent), root):
                if guess in lists:
                    found = _listed(lists[guess], names)
                else:
                    found = [image for image in names.images if f"{root}/{image}".startswith(f"{guess}/")]
                if found:
                    members.setdefault(split, set()).update(found)
                if found or (Path(guess).exists() and guess.startswith(_real(path.parent))):
                    break
    return members


def _guesses(place: str, stated_root: str, home: str, root: str) -> Iterator[str]:
    """Where a place may be now. Data sets move, so ever less of its path is tried beside `data.yaml`."""
    written = posixpath.join(stated_root.replace("\\", "/"), place.replace("\\", "/"))
    yield _real(Path(home, written))
    parts = [part for part in posixpath.normpath(written).split("/") if part not in ("", ".", "..")]
    for start in range(len(parts)):
        for folder in (home, root):
            yield _real(Path(folder, *parts[start:]))
            yield posixpath.join(folder, *parts[start:])  # The folder of images may be a link.


def _listed(file: Path, names: ImageNames) -> list[str]:
    return list(names.match(stripped(read_text(file).splitlines()), file).images.values())


def _real(path: Path) -> str:
    return Path(os.path.realpath(path)).as_posix()
