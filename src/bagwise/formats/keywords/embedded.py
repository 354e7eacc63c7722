"""Keywords inside an image file: XMP, IPTC, and the field that Windows writes."""

import hashlib
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin

from bagwise.formats.keywords.tree import Keywords, reconciled
from bagwise.formats.keywords.xmp import packet_keywords
from bagwise.formats.limits import MAX_SIDECAR_BYTES, refuse_over
from bagwise.formats.parsing import decode
from bagwise.formats.tables.cells import stripped
from bagwise.images.decode import open_image

_IPTC_KEYWORDS = (2, 25)
_IPTC_LENGTH = 64
"""IPTC cuts a keyword short at this many bytes."""
_IPTC_BLOCK, _IPTC_DIGEST = 0x404, 0x425
"""Photoshop's resources."""


def embedded_keywords(path: Path, encoding: str | None) -> Keywords:
    """From the first of the three that has any, unless the IPTC was edited after the XMP."""
    with open_image(path) as image:
        packet = _packet(image, path)
        keywords = (packet and packet_keywords(packet, path)) or Keywords()
        if not keywords.branches:
            return reconciled(_iptc(image, encoding) or _windows(image), keywords.notes)
        if not _iptc_is_newer(image):
            return keywords
        whole = {word.encode()[:_IPTC_LENGTH]: word for word in keywords.words}
        words = [whole.get(word.encode(), word) for word in _iptc(image, encoding)]
        return reconciled(words, [*keywords.branches, *keywords.notes], trust="flat")


def embedded_packet(path: Path) -> str:
    """The image's XMP, or ""."""
    with open_image(path) as image:
        return _packet(image, path)


def _packet(image: Image.Image, path: Path) -> str:
    data = image.info.get("xmp") or b""
    refuse_over(path, len(data), MAX_SIDECAR_BYTES, "bytes of XMP")
    return (data if isinstance(data, str) else decode(bytes(data)).text).strip("\0 \n")


def _iptc(image: Any, encoding: str | None) -> list[str]:
    found = (IptcImagePlugin.getiptcinfo(image) or {}).get(_IPTC_KEYWORDS) or []
    values = found if isinstance(found, list) else [found]
    return stripped(decode(value, encoding).text.strip("\0") for value in values if value)


def _iptc_is_newer(image: Image.Image) -> bool:
    """The Metadata Working Group's rule: a tool that writes both stores a digest of its IPTC."""
    resources = image.info.get("photoshop", {})
    if _IPTC_BLOCK not in resources or not any(resources.get(_IPTC_DIGEST, b"")):
        return False
    return bool(
        hashlib.md5(resources[_IPTC_BLOCK], usedforsecurity=False).digest() != resources[_IPTC_DIGEST]
    )


def _windows(image: Image.Image) -> list[str]:
    if image.format == "PNG" and "exif" not in image.info:  # Pillow would decode the pixels to look further.
        return []
    value = image.getexif().get(ExifTags.Base.XPKeywords)
    return stripped(bytes(value).decode("utf-16-le", "replace").strip("\0").split(";")) if value else []
