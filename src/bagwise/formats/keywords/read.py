"""Sidecars and embedded keywords as one source. A sidecar with a keyword field outranks its image."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bagwise.core.errors import BagwiseError
from bagwise.core.progress import progress
from bagwise.formats.keywords.embedded import embedded_keywords
from bagwise.formats.keywords.tree import Keywords, add_parents, usual_branches
from bagwise.formats.keywords.xmp import HIERARCHIES, SUBJECT, packet_keywords
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import read_text
from bagwise.formats.tagging_builder import Source, TaggingBuilder
from bagwise.images.find import is_image, is_raw

_SAMPLE = 300
"""How many files are opened to tell whether a folder has keywords."""
_FIELD = re.compile("|".join(f":{field.name}" for field in (SUBJECT, *HIERARCHIES)))


class Found(NamedTuple):
    keywords: dict[str, Keywords]
    """By image."""
    embedded: set[str]
    """The images whose keywords come from inside them."""
    unreadable: list[str]


def find(listing: Listing) -> list[Source]:
    sidecars = listing.sidecars(".xmp")
    heads = map(listing.head, spaced(sidecars, _SAMPLE))
    if listing.options.tags_format == "xmp" or any(map(_FIELD.search, heads)):
        return [listing.sidecar_source("xmp", sidecars)]
    if listing.is_image_folder and keyworded_share(listing.names, listing.options.encoding):
        return [listing.sidecar_source("xmp", sidecars, sure=False)]
    return []


def read(source: Source, claims: TaggingBuilder) -> str:
    found = keywords_by_image(sidecars_by_image(source, claims.names), claims.names, claims.options.encoding)
    tagged = {image: own.words for image, own in found.keywords.items() if own.branches}
    for image, words in tagged.items():
        claims.add(image, words)
    add_parents(claims.vocabulary.parents, usual_branches(found.keywords.values()))
    claims.warn(source.path, "images whose keywords cannot be read", found.unreadable)
    stale = [f"{own.stale[0]} in {image}" for image, own in found.keywords.items() if own.stale]
    claims.warn(
        source.path, "images with words that remain only in an outdated field, and are not read", stale
    )
    inside = len(found.embedded.intersection(tagged))
    return f"keywords ({len(tagged) - inside:,} XMP sidecars, embedded in {inside:,} images)"


def keywords_by_image(sidecars: dict[str, list[Path]], names: ImageNames, encoding: str | None) -> Found:
    found = Found({}, set(), [])
    for image in progress(names.images, "Reading keywords", unit="images"):
        paths = sidecars.get(image, ())
        beside = (packet_keywords(read_text(path, limit=MAX_SIDECAR_BYTES), path) for path in paths)
        if keywords := next(filter(None, beside), None):
            found.keywords[image] = keywords
            continue
        try:
            found.keywords[image] = embedded_keywords(names.folder / image, encoding)
            found.embedded.add(image)
        except BagwiseError:
            found.unreadable.append(image)
    return found


def sidecars_by_image(source: Source, images: ImageNames) -> dict[str, list[Path]]:
    """Each image's, the closest first: `a.jpg.xmp`, its RAW's `a.CR2.xmp`, and `a.xmp`.

    `a.xmp` is for `a.jpg` and `a.tif` alike, unless one has its own.
    """
    names = sidecar_names(source, ".xmp")
    found = images.match(names.values(), source.path).images
    own: dict[str, list[Path]] = {}
    for path, name in sorted(names.items(), key=lambda item: (not is_image(item[1]), is_raw(item[1]))):
        if name in found:
            own.setdefault(found[name], []).append(path)
    shared = {name: [path] for path, name in names.items()}
    stems = ((image, image.rpartition(".")[0]) for image in images.images)
    return {image: shared[stem] for image, stem in stems if stem in shared} | own


def keyworded_share(images: ImageNames, encoding: str | None) -> float:
    """The share of a sample of the images that have keywords inside."""
    sample = spaced(images.images, _SAMPLE)
    count = 0
    for image in sample:
        with suppress(BagwiseError):
            count += bool(embedded_keywords(images.folder / image, encoding).branches)
    return count / max(len(sample), 1)
