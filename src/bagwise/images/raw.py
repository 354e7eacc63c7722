"""Camera RAW, seen by the preview that the camera stores in it."""

import io
from contextlib import suppress
from pathlib import Path

from PIL import ExifTags, Image

from bagwise.core.errors import bad_file, needs_extra

SMALLEST_PREVIEW = 320
"""A smaller one is only an icon, so the sensor's data is developed in its place."""
_ORIENTATIONS = {3: 3, 5: 8, 6: 6}
"""EXIF's orientation, by LibRaw's."""


def open_raw(path: Path) -> Image.Image:
    """The preview, with the RAW file's orientation and XMP."""
    with needs_extra("raw", purpose=f"{path}: reading camera RAW"):
        import rawpy
    try:
        with path.open("rb") as file, rawpy.imread(file) as raw:
            image = None
            with suppress(rawpy.LibRawNoThumbnailError, rawpy.LibRawUnsupportedThumbnailError):
                data = raw.extract_thumb().data
                image = (
                    Image.open(io.BytesIO(data), formats=["JPEG"])
                    if isinstance(data, bytes)
                    else Image.fromarray(data)
                )
            if image is None or max(image.size) < SMALLEST_PREVIEW:
                image = Image.fromarray(raw.postprocess(half_size=True, use_camera_wb=True))
            elif ExifTags.Base.Orientation not in image.getexif():
                image.getexif()[ExifTags.Base.Orientation] = _ORIENTATIONS.get(raw.sizes.flip, 1)
    except rawpy.LibRawError:
        cause = "it is damaged, or of a camera that LibRaw does not know"
        raise bad_file(path, cause=cause, fix="Put a JPEG of the same name beside it") from None
    with path.open("rb") as file, suppress(SyntaxError):  # Most kinds are TIFFs; DNG keeps its keywords so.
        (tags := Image.Exif()).load_from_fp(file)
        image.info["xmp"] = tags.get(ExifTags.Base.XMLPacket, b"")
    return image
