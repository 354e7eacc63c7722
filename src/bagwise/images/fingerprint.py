"""Knowing a picture again, whatever its file's name and metadata."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, cast

import numpy as np
from PIL import Image

from bagwise.core.arrays import blocks
from bagwise.core.errors import BagwiseError
from bagwise.images.decode import (
    END_OF_IMAGE,
    JPEGS,
    as_rgb,
    as_seen,
    is_deep_grey,
    open_image,
    orientation,
    upright,
)
from bagwise.images.depth import has_deep_colour, stretched
from bagwise.images.tiff import is_misread

MARKER = re.compile(rb"\xff+([^\x00\xff])")
START_OF_SCAN = 0xDA
METADATA = {*range(0xE0, 0xF0), 0xFE} - {0xEE}
"""JPEG's application segments and comments, less Adobe's, which says how colours are coded."""
STRIP = 256
"""Rows of pixels that are copied at once."""


def fingerprint(path: Path) -> str:
    """32 hex digits. Answers are stored under it, so it must never change between versions.

    A JPEG is known by its coded data and its orientation, since decoders differ in the last bit.
    Any other image is known by its pixels. Where version 0.1 showed other pixels, as for a scan with a hot
    pixel, the digits of that view come first, and 32 more follow: see `earlier_fingerprint`.
    """
    with open_image(path) as image:
        if image.format in JPEGS:
            file = cast(Any, image).fp
            turn, _ = orientation(image), file.seek(0)
            return digest(bytes([turn]), *_coded_segments(file.read()))
        may_differ = is_deep_grey(image) or has_deep_colour(image) or is_misread(image)
        own = _pixels(as_seen(image))
    with suppress(BagwiseError):
        if may_differ and (earlier := _first_view(path)) != own:
            return earlier + own
    return own


def earlier_fingerprint(fingerprint: str) -> str:
    """What version 0.1 stored answers about this picture under."""
    return fingerprint[:32]


def digest(*parts: bytes | memoryview) -> str:
    return _digest(parts)


def stamp(status: os.stat_result) -> str:
    """What changes when a file is edited or another takes its place, so that the rest need not be read."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _first_view(path: Path) -> str:
    with open_image(path) as file:
        image = upright(file)
        return _pixels(as_rgb(stretched(np.asarray(image), strays=False) if is_deep_grey(image) else image))


def _pixels(seen: Image.Image) -> str:
    strips = (seen.crop((0, rows.start, seen.width, rows.stop)) for rows in blocks(seen.height, STRIP))
    return _digest(chain([b"%d x %d" % seen.size], (strip.tobytes() for strip in strips)))


def _digest(parts: Iterable[bytes | memoryview]) -> str:
    sha = hashlib.sha256()
    for part in parts:
        sha.update(part)
    return sha.hexdigest()[:32]


def _coded_segments(jpeg: bytes) -> list[memoryview]:
    segments, view, position = [], memoryview(jpeg), 2
    while (marker := MARKER.search(jpeg, position)) and ord(marker[1]) != START_OF_SCAN:
        position = marker.end() + int.from_bytes(jpeg[marker.end() : marker.end() + 2])
        if ord(marker[1]) not in METADATA:
            segments.append(view[marker.start(1) : position])
    start = marker.end() if marker else position
    return [*segments, view[start : jpeg.find(END_OF_IMAGE, start)]]
