"""Keywords inside an image file: XMP, IPTC, and the field that Windows writes."""

from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, IptcImagePlugin

from bagwise.formats.keywords.xmp import packet_keywords
from bagwise.formats.limits import MAX_SIDECAR_BYTES, refuse_over
from bagwise.formats.parsing import decode
from bagwise.formats.tables.cells import stripped
from bagwise.images.decode import open_image

_IPTC_KEYWORDS = (2, 25)


def embedded_keywords(path: Path, encoding: str | None) -> list[str]:
    """From the first of the three that has any. Tools keep XMP current, and IPTC cuts long words short."""
    with open_image(path) as image:
        packet = _packet(image, path)
        return (packet and packet_keywords(packet, path)) or _iptc(image, encoding) or _windows(image)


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


def _windows(image: Image.Image) -> list[str]:
    if image.format == "PNG" and "exif" not in image.info:  # Pillow would decode the pixels to look further.
        return []
    value = image.getexif().get(ExifTags.Base.XPKeywords)
    return stripped(bytes(value).decode("utf-16-le", "replace").strip("\0").split(";")) if value else []
