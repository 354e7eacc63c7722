"""An image, or a part of it, as a JPEG for a person to look at. It holds pixels and no metadata."""

import io
import math

from PIL import Image

from bagwise.core.errors import InputError
from bagwise.core.tags import Box
from bagwise.images.decode import read_image
from bagwise.images.resize import shrunk
from bagwise.project.collection import Collection

QUALITY = 95
"""With whole colour planes, this keeps the faint marks of an X-ray when its contrast is turned up."""


def picture(collection: Collection, image: str, *, side: int, crop: Box | None = None) -> bytes:
    """At most `side` pixels wide and high. Where the file cannot be read, it comes from the thumbnail."""
    position, crop = collection.position(image), crop or Box(0, 0, 1, 1)
    needed = side / max(crop.right - crop.left, crop.bottom - crop.top)
    try:
        whole = Image.fromarray(read_image(collection.folder / image, at_least=math.ceil(needed)))
    except InputError:  # The file may be gone, or never have been there for the user's own vectors.
        whole = Image.open(io.BytesIO(collection.thumbnail(position)))
    left, top, right, bottom = (share * size for share, size in zip(crop, whole.size * 2, strict=True))
    part = whole.crop((math.floor(left), math.floor(top), math.ceil(right), math.ceil(bottom)))
    shrunk(part, side).save(jpeg := io.BytesIO(), "JPEG", quality=QUALITY, subsampling=0)
    return jpeg.getvalue()
