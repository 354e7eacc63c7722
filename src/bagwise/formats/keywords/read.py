"""Sidecars and embedded keywords as one source. A sidecar with a keyword field outranks its image."""

from contextlib import suppress
from pathlib import Path

from bagwise.core.errors import BagwiseError
from bagwise.core.progress import progress
from bagwise.formats.claims import Claims, Source
from bagwise.formats.keywords.embedded import embedded_keywords
from bagwise.formats.keywords.xmp import packet_keywords
from bagwise.formats.limits import MAX_SIDECAR_BYTES
from bagwise.formats.listing import Listing, sidecar_names, spaced
from bagwise.formats.names import ImageNames
from bagwise.formats.parsing import read_text

_SAMPLE = 300
"""How many files are opened to tell whether a folder has keywords."""


def find(listing: Listing) -> list[Source]:
    sidecars = listing.sidecars(".xmp")
    heads = map(listing.head, spaced(sidecars, _SAMPLE))
    if listing.options.tags_format == "xmp" or any(":subject" in head or "Subject" in head for head in heads):
        return [listing.sidecar_source("xmp", sidecars)]
    if listing.is_image_folder and keyworded_share(listing.names, listing.options.encoding):
        return [listing.sidecar_source("xmp", sidecars, sure=False)]
    return []


def read(source: Source, claims: Claims) -> str:
    sidecars = sidecars_by_image(source, claims.names)
    counts = {"sidecars": 0, "embedded": 0}
    unreadable = []
    for image in progress(claims.names.images, "Reading keywords", unit="images"):
        words, origin = None, "sidecars"
        if path := sidecars.get(image):
            words = packet_keywords(read_text(path, limit=MAX_SIDECAR_BYTES), path)
        if words is None:
            try:
                words, origin = (
                    embedded_keywords(claims.names.folder / image, claims.options.encoding),
                    "embedded",
                )
            except BagwiseError:
                unreadable.append(image)
        if words:
            claims.add(image, tuple(words))
            counts[origin] += 1
    claims.warn(source.path, "images whose keywords cannot be read", unreadable)
    return f"keywords ({counts['sidecars']:,} XMP sidecars, embedded in {counts['embedded']:,} images)"


def sidecars_by_image(source: Source, images: ImageNames) -> dict[str, Path]:
    """`a.jpg.xmp` is for one image. `a.xmp` is for `a.jpg` and `a.tif` alike, unless they have their own."""
    names = sidecar_names(source, ".xmp")
    found = images.match(names.values(), source.path).images
    by_name = {name: path for path, name in names.items()}
    sidecars = {
        found[name]: path
        for path, name in sorted(names.items(), key=lambda own: len(own[1]))
        if name in found
    }
    stems = ((image, image.rpartition(".")[0]) for image in images.images)
    return {image: by_name[stem] for image, stem in stems if stem in by_name} | sidecars


def keyworded_share(images: ImageNames, encoding: str | None) -> float:
    """The share of a sample of the images that have keywords inside."""
    sample = spaced(images.images, _SAMPLE)
    count = 0
    for image in sample:
        with suppress(BagwiseError):
            count += bool(embedded_keywords(images.folder / image, encoding))
    return count / max(len(sample), 1)
