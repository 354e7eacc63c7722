"""A folder per class, perhaps within a folder per split."""

import re
from collections.abc import Sequence

from bagwise.formats.claims import Claims, Source
from bagwise.formats.listing import Listing
from bagwise.formats.splits import split_of_folder

_NOT_A_CLASS = re.compile(
    r"images?|imgs?|jpe?gimages|jpe?gs?|pngs?|raw|photos?|pictures?|scans?|data|masks?|labels?|annotations?"
    r"|thumb(nail)?s|originals?|edit(s|ed)|exports?|dcim|misc|unsorted|unlabell?ed|new folder.*"
    r"|(batch|part|day|week|set|roll|cam|camera|folder|dir|shard|sub)[ _-]?\d*"
    r"|(19|20)\d\d(\d{4})?([ _.-].*)?|\d{3}[a-z_]\w{4}",  # A date; a camera's folder such as 100CANON.
    re.IGNORECASE,
)


def find(listing: Listing) -> list[Source]:
    """Folders that hold nearly all the images, side by side, and are not named for dates or batches."""
    images = listing.names.images
    if not listing.is_image_folder:
        return []
    classes = _classes(images)
    shelves = {_meaningful(image.rpartition("/")[0])[:-1] for image in classes}
    plausible = len(set(classes.values())) > 1 and len(shelves) == 1 and len(classes) >= 0.5 * len(images)
    asked_for = listing.options.tags_format == "folders" and classes
    return [Source("folders", listing.root, sure=False)] if plausible or asked_for else []


def read(source: Source, claims: Claims) -> str:
    for image, word in _classes(claims.names.images).items():
        claims.add(image, (word,))
    return "a folder per class"


def _classes(images: Sequence[str]) -> dict[str, str]:
    folders = {folder: _meaningful(folder) for folder in {image.rpartition("/")[0] for image in images}}
    return {image: parts[-1] for image in images if (parts := folders[image.rpartition("/")[0]])}


def _meaningful(folder: str) -> tuple[str, ...]:
    parts = (part.strip() for part in folder.split("/"))
    return tuple(
        part for part in parts if part and not _NOT_A_CLASS.fullmatch(part) and not split_of_folder(part)
    )
