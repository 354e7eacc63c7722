"""Decoding an image file so that it looks as a person sees it."""

import io
import logging
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from bagwise.core.arrays import Pixels
from bagwise.core.errors import BagwiseError, bad_file, needs_extra
from bagwise.images import tiff
from bagwise.images.depth import has_deep_colour, keep_low_bytes, stretched, value_range
from bagwise.images.find import is_raw
from bagwise.images.raw import open_raw

MAX_PIXELS = 170_000_000
"""Above a 150-megapixel camera back, and below Pillow's own refusal."""
MAX_BYTES = 2 * 10**9
HUGE = 40_000_000
"""Images of more pixels are decoded one at a time, so that memory does not grow with the cores."""
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000", "PPM")
"""Pillow knows more, such as EPS, which it would hand to Ghostscript."""
JPEGS = ("JPEG", "MPO")
END_OF_IMAGE = b"\xff\xd9"
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What sets an image upright, by its EXIF orientation."""

warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS stands in for it.
logging.getLogger("PIL.TiffImagePlugin").setLevel(logging.CRITICAL)  # It logs the bands that it refuses.
_huge_image = threading.RLock()


def read_image(path: PathLike[str] | str, *, at_least: int | None = None) -> Pixels:
    """The first frame as upright RGB, uint8 (height, width, 3).

    Transparency is laid over white, and 16-bit or float values are stretched over their range, less hot
    pixels. With `at_least`, a large JPEG may be decoded smaller, down to that many pixels on each side.
    """
    with open_image(path) as image:
        return np.array(as_seen(image, at_least=at_least))


def image_size(path: PathLike[str] | str) -> tuple[int, int]:
    """The upright (width, height), read from the header."""
    with open_image(path) as image:
        width, height = image.size
        turned = image.format != "TIFF" and orientation(image) >= 5  # Pillow turns a TIFF itself.
        return (height, width) if turned else (width, height)


@contextmanager
def open_image(path: PathLike[str] | str) -> Iterator[Image.Image]:
    """Open an image lazily. Whatever goes wrong while it is read becomes an `InputError`."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise bad_file(path, cause=f"it has over {MAX_BYTES:,} bytes", fix="Shrink or tile it")
        with _opened(Path(path)) as image:
            if (pixels := image.width * image.height) > MAX_PIXELS:
                raise Image.DecompressionBombError
            with _huge_image if pixels > HUGE and image.format not in JPEGS else nullcontext():
                yield image
    except BagwiseError:
        raise
    except FileNotFoundError:
        raise bad_file(path, cause="there is no such file", fix="Check its name") from None
    except MemoryError:
        raise bad_file(path, cause="it does not fit in the free memory", fix="Shrink or tile it") from None
    except Image.DecompressionBombError:
        raise bad_file(path, cause=f"it has over {MAX_PIXELS:,} pixels", fix="Shrink or tile it") from None
    except UnidentifiedImageError:
        raise bad_file(path, cause="it is not an image of a known format", fix="Replace it") from None
    except Exception as error:  # Pillow's decoders raise many types on damaged data.
        cause = getattr(error, "strerror", None) or error
        raise bad_file(path, cause=f"it cannot be read ({cause})", fix="Replace it") from error


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, from 1 (as stored) to 8."""
    try:
        value = image.getexif().get(ExifTags.Base.Orientation)
    except (SyntaxError, ValueError, IndexError, struct.error):
        return 1  # Viewers show an image whose EXIF is garbled.
    return int(value) if value is not None and value in TURNS else 1


def as_seen(image: Image.Image, *, at_least: int | None = None) -> Image.Image:
    """Decode an open image to upright RGB."""
    if at_least:
        image.draft(None, (at_least, at_least))
    path = getattr(image, "filename", "")
    if tiff.is_misread(image):
        with tiff.Bands(path) as bands:
            return upright(bands).copy()
    if has_deep_colour(image):
        return as_rgb(_deep_colour(upright(image), path))
    if not is_deep_grey(image):
        return as_rgb(upright(image))
    tags = getattr(image, "tag_v2", {})
    # TIFF says what white is only for whole numbers, and writers of floats fill that field carelessly.
    invert = tags.get(ExifTags.Base.PhotometricInterpretation) == tiff.WHITE_IS_ZERO and image.mode != "F"
    samples = np.asarray(upright(image))
    if tags and samples.dtype == np.int32 and tags.get(ExifTags.Base.SampleFormat, (1,)) == (1,):
        samples = samples.view(np.uint32)  # Pillow has no unsigned type of this size.
    return as_rgb(stretched(tiff.measured(samples, tags.get(tiff.NO_DATA)), invert=invert))


def is_deep_grey(image: Image.Image) -> bool:
    return image.mode in ("I", "F") or image.mode.startswith("I;")


def upright(image: Image.Image) -> Image.Image:
    """The image, loaded and turned."""
    turn = orientation(image) if image.format in JPEGS else None
    try:
        image.load()
    except OSError:
        if turn is None or (whole := _ended(image)) is None:
            raise
        image = whole
    # `ImageOps.exif_transpose` would also rewrite the EXIF, and fails on any odd field in it.
    turn = turn or orientation(image)
    return image.transpose(TURNS[turn]) if turn in TURNS else image


def as_rgb(image: Image.Image) -> Image.Image:
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # Without a usable profile, the plain conversion is near enough.
            screen = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")


def _opened(path: Path) -> Image.Image:
    if is_raw(path.name):
        return open_raw(path)
    with path.open("rb") as file:
        header = file.read(40)
    # HEIC is known by the brands in its header, since phones and mail programs also call it .jpg.
    if header[4:8] == b"ftyp" and b"hei" in header[8:]:
        with needs_extra("heic", purpose=f"{path}: reading HEIC"):
            import pillow_heif
        pillow_heif.register_heif_opener()
        return Image.open(path, formats=["HEIF"])
    try:
        return Image.open(path, formats=FORMATS)
    except (UnidentifiedImageError, ValueError):
        if not header.startswith(tiff.MAGIC):
            raise
    return tiff.Bands(path)


def _ended(image: Any) -> Image.Image | None:
    """A JPEG that lacks only its end marker. If data is missing too, what fills the gap would show."""
    image.fp.seek(0)
    data = image.fp.read()
    first, second = (Image.open(io.BytesIO(data + fill * 32 + END_OF_IMAGE)) for fill in (b"\0", b"\xa5"))
    return first if first.tobytes() == second.tobytes() else None


def _deep_colour(high: Image.Image, path: str) -> Image.Image:
    """A photograph uses most of its 16 bits, and stays as it is. A sensor may fill only the low 10 or 12."""
    colours = np.asarray(high.convert("RGB"), np.float32)
    if value_range(colours)[1] >= 128:
        return high
    with Image.open(path, formats=FORMATS) as low:
        keep_low_bytes(low)
        colours *= 256
        colours += np.asarray(upright(low).convert("RGB"))
    shown = stretched(colours)
    if high.mode == "RGBA":
        shown.putalpha(high.getchannel("A"))
    return shown
