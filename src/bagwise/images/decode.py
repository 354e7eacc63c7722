"""Decoding an image file so that it looks as a person sees it."""

import io
import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from os import PathLike
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from bagwise.core.arrays import Pixels
from bagwise.core.errors import BagwiseError, bad_file, needs_extra

MAX_PIXELS = 170_000_000
"""Above a 150-megapixel camera back, and below Pillow's own refusal."""
MAX_BYTES = 2 * 10**9
HUGE = 40_000_000
"""Images of more pixels are decoded one at a time, so that memory does not grow with the cores."""
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "JPEG2000", "PPM")
"""Pillow knows more, such as EPS, which it would hand to Ghostscript."""
JPEGS = ("JPEG", "MPO")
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
_huge_image = threading.RLock()


def read_image(path: PathLike[str] | str, *, at_least: int | None = None) -> Pixels:
    """The first frame as upright RGB, uint8 (height, width, 3).

    Transparency is laid over white, and 16-bit or float grey is stretched from its least to its greatest
    value. With `at_least`, a large JPEG may be decoded smaller, down to that many pixels on each side.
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
        with Image.open(path, formats=_formats(Path(path))) as image:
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
    except (SyntaxError, ValueError, struct.error):  # Viewers show an image whose EXIF is garbled.
        return 1
    return int(value) if value is not None and value in TURNS else 1


def as_seen(image: Image.Image, *, at_least: int | None = None) -> Image.Image:
    """Decode an open image to upright RGB."""
    if at_least:
        image.draft(None, (at_least, at_least))
    image.load()
    # `ImageOps.exif_transpose` would also rewrite the EXIF, and fails on any odd field in it.
    if (turn := TURNS.get(orientation(image))) is not None:
        image = image.transpose(turn)
    if image.mode in ("I", "F") or image.mode.startswith("I;"):
        image = _stretched(image)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        with suppress(ImageCms.PyCMSError):  # Without a usable profile, the plain conversion is near enough.
            screen = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
    return image if image.mode == "RGB" else image.convert("RGB")


def _formats(path: Path) -> tuple[str, ...]:
    """HEIC is known by the brands in its header, since phones and mail programs also call it .jpg."""
    with path.open("rb") as file:
        header = file.read(40)
    if header[4:8] != b"ftyp" or b"hei" not in header[8:]:
        return FORMATS
    with needs_extra("heic", purpose=f"{path}: reading HEIC"):
        import pillow_heif
    pillow_heif.register_heif_opener()
    return ("HEIF",)


def _stretched(image: Image.Image) -> Image.Image:
    values = np.array(image, np.float32)  # One copy, changed in place: a scan may take a gigabyte.
    finite = np.isfinite(values)
    low, high = values.min(where=finite, initial=np.inf), values.max(where=finite, initial=-np.inf)
    if not low < high:
        return Image.new("L", image.size)
    np.fmin(np.fmax(values, low, out=values), high, out=values)
    values -= low
    values *= 255 / (high - low)
    return Image.fromarray(values.round(out=values).astype(np.uint8))
