"""Which image a tag file means. Names are only looked up in the folder's listing, never opened."""

import os
import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from bagwise.formats.splits import split_of_file, split_of_folder, split_of_image, usual_name
from bagwise.formats.values import Size, size_or_zero
from bagwise.images.find import is_image, is_raw

_MOST_NAMESAKES = 100
"""A name that fits more images than this is ambiguous without a closer look."""
_DEEPEST = 8
"""How many parts of a path are compared."""
_DERIVED = re.compile(
    r"(?i)(^|/)(\w*(masks?|visuali[sz]\w+|overlays?|previews?)|(segmentation|annotat|thumb|predict)\w*"
    r"|labels?|gt|vi[sz]|runs|results?)/"
)
"""Folders of pictures that were made from the images, and bear their names."""
_IMAGES = re.compile(r"(?i)(^|/)(jpeg)?images/")
_UPLOADED = re.compile(r"(?!(19|20)\d\d[01]\d[0-3]\d)[0-9a-f]{8}(-|__)")
"""What Label Studio puts before the name of an upload. A date is not that."""


class Matches(NamedTuple):
    images: dict[str, str]
    """The image that each name means."""
    ambiguous: set[str]
    """The names that fit several."""


class ImageNames:
    """Finds images by name: with or without folders and extension, in any letter case or Unicode form."""

    def __init__(self, folder: Path, images: Sequence[str]) -> None:
        self.folder = folder
        self.images = images
        self._known = set(images)
        self._root = _absolute(folder)
        self._indexes: dict[tuple[int, bool], dict[str, list[str]]] = {}
        self._sizes: dict[str, tuple[int, int]] = {}

    def __contains__(self, name: str) -> bool:
        """Whether some image has this file name, in whichever folder."""
        return name in self._known or bool(self._ending(path := _cleaned(name), 1) or self._renamed(path))

    def size(self, image: str) -> tuple[int, int]:
        """The upright size, or (0, 0) if the image cannot be read."""
        if image not in self._sizes:
            self._sizes[image] = size_or_zero(self.folder / image)
        return self._sizes[image]

    def stated_size(self, image: str, width: float | None, height: float | None) -> Size:
        """The size that a tag file gives, else the image's own."""
        return (width, height) if width and height and width > 0 and height > 0 else self.size(image)

    def match(self, names: Iterable[str], source: Path) -> Matches:
        """Look up the names that the file or folder `source` gives.

        A name whose folders agree with an image's is a firm match. One whose folders do not, such as a path
        on another computer, takes the image of its file name only if no other name wants that image.
        """
        home = _absolute(source if source.is_dir() else source.parent)
        base = home.removeprefix(self._root) if home.startswith(self._root) else ""
        split = usual_name(split_of_file(source))
        firm: dict[str, str] = {}
        loose: dict[str, str] = {}
        ambiguous = set()
        for name in dict.fromkeys(names):
            if (image := base + name) in self._known:
                firm[name] = image
                continue
            path = _cleaned(name)
            if path.startswith("../") and "/upload/" not in path:  # Label Studio names its own store so.
                path = posixpath.normpath(home + path)
                if not path.startswith(self._root):
                    continue
            found, agrees = self._candidates(path)
            found = _likeliest(found, path, base, usual_name(split_of_image(path)) or split)
            if len(found) > 1:
                ambiguous.add(name)
            elif found and (agrees or not self._points_elsewhere(path, found[0])):
                (firm if agrees else loose)[name] = found[0]
        taken = set(firm.values()) if loose else set()
        rivals = Counter(loose.values())
        firm |= {name: image for name, image in loose.items() if rivals[image] == 1 and image not in taken}
        return Matches(firm, ambiguous)

    def _candidates(self, path: str) -> tuple[list[str], bool]:
        """The images that share the longest ending with `path`, and whether that ending is all of it."""
        whole = min(path.count("/") + 1, _DEEPEST)
        for depth in range(whole, 0, -1):
            if found := self._ending(path, depth):
                return found, depth == whole
        return self._renamed(path), True

    def _renamed(self, path: str) -> list[str]:
        """The images that Label Studio would call so. It prefixes uploads, mends names, and quotes them."""
        file = posixpath.basename(path)
        if not ("%" in file or "/upload/" in path or _UPLOADED.match(file)):
            return []
        file = unquote(file)
        prefix = re.match(r"[0-9a-f]{8}-" if "/upload/" in path else _UPLOADED, file)
        for name in (file, file[prefix.end() :] if prefix else file):
            if found := self._ending(name, 1) or self._by_upload_name.get(_upload_name(name)):
                return found
        return []

    @cached_property
    def _by_upload_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        for image in self.images:
            name = _upload_name(posixpath.basename(image))
            for key in (name, name.rpartition(".")[0]):
                index.setdefault(key, []).append(image)
        return index

    def _ending(self, path: str, depth: int) -> list[str]:
        """The images whose last `depth` parts are those of `path`."""
        bare = not is_image(path)
        if (depth, bare) not in self._indexes:
            index = self._indexes[depth, bare] = {}
            for image in self.images:
                full = self._root + (image.rpartition(".")[0] if bare else image)
                index.setdefault(_key(full, depth), []).append(image)
        return self._indexes[depth, bare].get(_key(path, depth), [])

    def _points_elsewhere(self, path: str, image: str) -> bool:
        """Whether `path` is a missing file of another folder or split, and `image` only its namesake."""
        ours = split_of_image(image) or split_of_folder(self.folder.name)
        theirs = split_of_folder("/".join(path.split("/")[-3:-1]))
        other_split = bool(ours and theirs) and usual_name(ours) != usual_name(theirs)
        return other_split or _folded(posixpath.dirname(path.removeprefix(self._root))) in self._folders

    @cached_property
    def _folders(self) -> set[str]:
        return {_folded(folder) for folder in {image.rpartition("/")[0] for image in self.images}}


def _likeliest(found: list[str], path: str, base: str, split: str) -> list[str]:
    """Among namesakes, prefer the same spelling, the tag file's folder, no mask, its split, `images`."""
    if not 1 < len(found) <= _MOST_NAMESAKES:
        return found
    file = posixpath.basename(path)
    for prefer in (
        lambda image: file in (own := posixpath.basename(image), own.rpartition(".")[0]),
        lambda image: image.startswith(base),
        lambda image: base + path in (image, image.rpartition(".")[0]),
        lambda image: not _DERIVED.search(image),
        lambda image: split and usual_name(split_of_image(image)) == split,
        lambda image: _IMAGES.search(image),
    ):
        found = list(filter(prefer, found)) or found
    return found


def _absolute(folder: Path) -> str:
    return Path(os.path.realpath(folder)).as_posix().rstrip("/") + "/"


def _cleaned(name: str) -> str:
    name = name.strip().replace("\\", "/")
    if "://" in name:
        name = unquote(name.partition("?")[0])
    if is_raw(name):  # A RAW file and its JPEG are one photo, which goes by the JPEG's name.
        name = name.rpartition(".")[0]
    return posixpath.normpath(name) if "/" in name else name


def _folded(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def _upload_name(file: str) -> str:
    """The name as Django stores it."""
    return re.sub(r"[^-\w.]", "", _folded(file).strip().replace(" ", "_"))


def _key(path: str, depth: int) -> str:
    parts = path.rsplit("/", depth)[-depth:]
    if parts[-1][:1].isdigit() and (number := re.fullmatch(r"(\d+)(\.0)?", parts[-1])):
        parts[-1] = number[1].lstrip("0") or "0"  # A spreadsheet turns 007 into 7, or 7.0.
    return _folded("/".join(parts))
