"""The TIFFs of scanners, microscopes and satellites, which Pillow refuses or misreads."""

import logging
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import numpy as np
from PIL import ExifTags, Image, ImageFile

from bagwise.core.errors import needs_extra
from bagwise.images.depth import stretched

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
WHITE_IS_ZERO, BLACK_IS_ZERO = 0, 1
PLANES = 2
"""The planar configuration that stores one band after another."""
NO_DATA = 42113
"""GDAL's tag for the value that marks what was not measured."""
MAX_BYTES = 8 * 10**9
"""Of all bands, decoded. A Sentinel-2 tile at 10 m, with 13 bands, has 3 GB."""

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # It logs every odd tag; real damage raises.


class Bands(ImageFile.ImageFile):
    """The first page, with its first three bands as red, green and blue. Only `load` reads the pixels."""

    format = "TIFFFILE"

    def _open(self) -> None:
        import tifffile

        self._page: Any = tifffile.TiffFile(cast(Any, self.fp)).pages.first
        tags = self._page.tags
        self._size = self._page.imagewidth, self._page.imagelength
        self._mode = "RGB"
        self.info["xmp"] = tags.valueof(ExifTags.Base.XMLPacket, b"")
        self.getexif()[ExifTags.Base.Orientation] = int(tags.valueof(ExifTags.Base.Orientation, 1))
        if self._page.nbytes > MAX_BYTES:
            raise MemoryError

    def load(self) -> Any:
        if self._page is not None:
            self.im, self._page = _shown(self._page, Path(str(self.filename))).convert("RGB").im, None
        return Image.Image.load(self)


def is_misread(image: Image.Image) -> bool:
    """Whether Pillow opens this TIFF, but would lose or garble its bands."""
    tags = getattr(image, "tag_v2", {})
    bands, bits = tags.get(ExifTags.Base.SamplesPerPixel, 1), tags.get(ExifTags.Base.BitsPerSample, (1,))[0]
    deep_planes = bands > 1 and bits > 8 and tags.get(ExifTags.Base.PlanarConfiguration) == PLANES
    grey_bands = bands > 2 and tags.get(ExifTags.Base.PhotometricInterpretation) == BLACK_IS_ZERO
    is_packed = tags.get(ExifTags.Base.Compression, 1) != 1
    swapped_twice = is_packed and image.mode in ("I", "F") and getattr(tags, "prefix", b"") == b"MM"
    return bool(deep_planes or grey_bands or swapped_twice)


def measured(samples: Any, no_data: str | None) -> Any:
    """The samples, with NaN where nothing was measured."""
    with suppress(TypeError, ValueError):
        return np.where(samples == float(no_data or ""), np.float32("nan"), samples)
    return samples


def _shown(page: Any, path: Path) -> Image.Image:
    try:
        samples = page.asarray(squeeze=False)  # (planes, depth, height, width, bands)
    except (ValueError, ImportError, NotImplementedError) as error:
        if "imagecodecs" in str(error):
            with needs_extra("tiff", purpose=f"{path}: reading this TIFF's compression"):
                import_module("imagecodecs")
        raise
    bands = np.moveaxis(samples[:, 0, ..., 0], 0, -1) if len(samples) > 1 else samples[0, 0]
    bands = bands[..., :3] if bands.shape[-1] > 2 else bands[..., 0]
    invert = page.photometric == WHITE_IS_ZERO and bands.dtype.kind != "f"
    if bands.dtype == np.uint8 and page.bitspersample == 8:
        return Image.fromarray(255 - bands if invert else np.ascontiguousarray(bands))
    bands = np.abs(bands) if bands.dtype.kind == "c" else bands  # Radar keeps the phase too.
    return stretched(measured(bands, page.tags.valueof(NO_DATA)), invert=invert)
