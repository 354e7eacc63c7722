"""Shrinking an image of any shape."""

from PIL import Image


def shrunk(
    image: Image.Image, side: float, resample: Image.Resampling = Image.Resampling.BICUBIC
) -> Image.Image:
    """At most `side` pixels wide and high. Pillow's `thumbnail` may leave a thin strip with no pixels."""
    scale = min(side / max(image.size), 1)
    width, height = (max(round(scale * length), 1) for length in image.size)
    return image.resize((width, height), resample, reducing_gap=2)
