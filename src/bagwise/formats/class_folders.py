"""A folder per class, perhaps within a folder per split."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence

from bagwise.formats.listing import Listing
from bagwise.formats.splits import split_of_folder
from bagwise.formats.tagging_builder import Source, TaggingBuilder

_NEVER = re.compile(r"(?i)images|imgs?|jpe?gimages|thumb(nail)?s|dcim|unsorted|unlabell?ed|new folder.*")
_SELDOM = re.compile(
    r"(?i)image|jpe?gs?|pngs?|raw|photos|pictures|scans|data|masks|labels|annotations?|originals?|edit(s|ed)"
    r"|exports?|misc|(batch|part|day|week|set|roll|cam|camera|folder|dir|shard|sub)[ _-]?\d+"
    r"|(19|20)\d\d(\d{4})?([ _.-].*)?|\d{3}[a-z_]\w{4}"  # A date; a camera's folder such as 100CANON.
)
"""Names that say how files are kept. They are classes only among a majority of plain ones."""
_MAYBE = re.compile(
    r"(?i)photo|picture|scan|mask|label|batch|part|day|week|set|roll|cam|camera|folder|dir|shard|sub"
)
"""Names of things too. They are classes where half of the folders beside them are, as in mask and no_mask."""


def find(listing: Listing) -> list[Source]:
    """Folders that hold nearly all the images, side by side, and are not named for dates or batches."""
    images = listing.names.images
    if not listing.is_image_folder:
        return []
    asked_for = listing.options.tags_format == "folders"
    paths = _class_paths(images, asked_for=asked_for)
    found = [path for image in images if (path := paths[posixpath.dirname(image)])]
    classes, shelves = {path[-1] for path in found}, {path[:-1] for path in found}
    plausible = len(classes) > 1 and len(shelves) == 1 and len(found) >= 0.5 * len(images)
    return [Source("folders", listing.root, sure=False)] if plausible or (asked_for and found) else []


def read(source: Source, claims: TaggingBuilder) -> str:
    paths = _class_paths(claims.names.images, asked_for=claims.options.tags_format == "folders")
    for image in claims.names.images:
        if path := paths[posixpath.dirname(image)]:
            claims.add(image, path[-1:])
    others = sorted(folder for folder, path in paths.items() if folder and not path)
    claims.warn(source.path, "folders that were not taken for classes", others)
    return "a folder per class"


def _class_paths(images: Sequence[str], *, asked_for: bool) -> dict[str, tuple[str, ...]]:
    """For each folder of images, the parts of its path that may be classes. The last is its class."""
    folders = {posixpath.dirname(image) for image in images}
    children: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for folder in folders:
        for depth, part in enumerate(parts := folder.split("/")):
            children[tuple(parts[:depth])].add(part)
    classes = {
        (*parent, name)
        for parent, names in children.items()
        for name in _classes_among(
            names, {name for name in names if (*parent, name) not in children}, asked_for
        )
    }
    return {
        folder: tuple(part.strip() for depth, part in enumerate(parts, 1) if tuple(parts[:depth]) in classes)
        for folder in folders
        for parts in [folder.split("/")]
    }


def _classes_among(names: set[str], leaves: set[str], asked_for: bool) -> set[str]:
    """Which folders side by side are classes. A doubtful name needs plain neighbours, and no subfolders."""
    names = {name for name in names if name.strip() and not _NEVER.fullmatch(name.strip())}
    splits = set(filter(split_of_folder, names))
    maybe = {name for name in names if _MAYBE.fullmatch(name.strip())}
    plain = {name for name in names - splits - maybe if not _SELDOM.fullmatch(name.strip())}
    if len(plain) > 1 and len(plain) * 2 > len(names):
        return plain | (leaves & names) - (
            splits if len(splits) > 1 else set()
        )  # A lone `train` is a vehicle.
    if asked_for and len(names) > 1:
        return plain | (leaves & names) - splits
    return plain | (leaves & maybe) if len(plain) * 2 >= len(names) else plain
