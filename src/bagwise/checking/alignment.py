"""Whether two images are one picture, mirrored, cropped, resized or compressed again.

Encoders put a crop no nearer to its original than many unrelated images are, so this looks at the pixels:
first at tiny grey sketches, which is quick, and then at colours and fine detail, which is sure.
"""

import io
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps
from scipy.ndimage import gaussian_filter, uniform_filter

from bagwise.core.arrays import Bools, Floats, unit
from bagwise.core.encoded import SKETCH_SIDE

SAMPLES = 16
"""Windows of sketches are compared on this many points a side, half of theirs, which forgives a shift."""
MIDDLE = 0.8
"""The share of a side that a cropped copy is taken to have kept at least."""
SIZES = MIDDLE * 1.07 ** np.arange(-5, 4)
STEP = 0.035
"""Sizes and places are tried in steps that move an edge by about one pixel of a sketch."""
FINE_SIDE = 96
"""Stitching and print show at this size, and JPEG's blocks and noise hardly do."""
SAME_DETAIL = 0.9
"""The correlation of fine detail. Copies are mostly above 0.98, and like things in one pose under 0.85."""
SAME_COLOUR = 15
"""In levels of 255. Harsh compression or a change of brightness moves colours by up to about 12."""
SPARED = 0.05
"""The share of a copy that may have other colours, as under a watermark."""
GREATEST_GAIN = 1.5
"""A copy's contrast may differ by this factor. A black shirt and a grey one differ by more."""


class Alignment(NamedTuple):
    """Per pair: a point p of the second image, mirrored if so, lies at `offset + scale * p` in the first."""

    correlation: Floats
    mirrored: Bools
    offset: Floats
    scale: Floats


def align(first: Floats, second: Floats, *, stride: int = 1) -> Alignment:
    """The window of each sketch in `first` (pairs, 32, 32) that best matches the middle of `second`, or of
    its mirror image. Copies correlate near 1.

    A window is a span down and a span across, so the products of all windows are one matrix product. With a
    `stride`, only one span in so many is tried.
    """
    count, (spans, samplers) = len(first), (each[::stride] for each in _spans())
    middle, pairs = _sampler((1 - MIDDLE) / 2, MIDDLE), np.arange(len(first))
    template = middle @ _detail(second) @ middle.T
    down = (samplers.reshape(-1, SKETCH_SIDE) @ _detail(first)).reshape(count, -1, SAMPLES, SKETCH_SIDE)
    correlations, windows = [], []
    for turned in (template, np.ascontiguousarray(template[:, :, ::-1])):
        across = (turned[:, None] @ samplers).reshape(count, len(spans), -1)
        products = down.reshape(across.shape) @ across.swapaxes(1, 2)
        rows, columns = np.divmod(products.reshape(count, -1).argmax(axis=1), len(spans))
        window = down[pairs, rows] @ samplers[columns].swapaxes(1, 2)
        correlations.append((unit(window.reshape(count, -1)) * unit(turned.reshape(count, -1))).sum(axis=1))
        windows.append([spans[columns], spans[rows]])
    side = np.argmax(correlations, axis=0)
    start, size = np.array(windows)[side, :, pairs].transpose(2, 0, 1)
    scale = size / MIDDLE
    return Alignment(np.max(correlations, axis=0).clip(0), side > 0, start - scale * (1 - MIDDLE) / 2, scale)


def same_picture(first: bytes, second: bytes) -> bool:
    """Whether two thumbnails are copies."""
    return first == second or is_copy(*(Image.open(io.BytesIO(jpeg)) for jpeg in (first, second)))


def is_copy(first: Image.Image, second: Image.Image) -> bool:
    """Whether two images agree in colour and fine detail where they overlap, once they are aligned."""
    sides = (SKETCH_SIDE, SKETCH_SIDE)
    sketches = np.array(
        [each.convert("L").resize(sides, Image.Resampling.BOX) for each in (first, second)], "f"
    )
    both_ways = align(sketches, sketches[::-1])
    if way := both_ways.correlation.argmax():
        first, second = second, first
    second = ImageOps.mirror(second) if both_ways.mirrored[way] else second
    offset, scale = both_ways.offset[way], both_ways.scale[way]

    # The smaller image has no finer detail than its own pixels, and lost some in being shrunk.
    side = int(np.clip(0.7 * min(*first.size, *second.size), SAMPLES, FINE_SIDE))
    greys = first.convert("L"), second.convert("L")
    for samples in (side // 3 + 8, side // 3 + 8, side // 2, side // 2, side, side):
        offset, scale = _refined(*greys, offset, scale, samples)
    ours, theirs, _ = _overlap(first.convert("YCbCr"), second.convert("YCbCr"), offset, scale, side)
    return _detail_correlation(ours, theirs) > SAME_DETAIL and _colour_difference(ours, theirs) < SAME_COLOUR


def _overlap(
    first: Image.Image, second: Image.Image, offset: Floats, scale: Floats, side: int
) -> tuple[Floats, Floats, Floats]:
    """What both images show, each as `side` × `side` pixels; and its two corners in the second."""
    corners = ((np.array([[0], [1]]) - offset) / scale).clip(0, 1)

    def window(image: Image.Image, shares: Floats) -> Floats:
        box = (shares.clip(0, 1) * image.size).ravel().tolist()
        return np.asarray(image.resize((side, side), Image.Resampling.BILINEAR, box=box), np.float32)

    return window(first, offset + scale * corners), window(second, corners), corners


def _refined(
    first: Image.Image, second: Image.Image, offset: Floats, scale: Floats, side: int
) -> tuple[Floats, Floats]:
    """One Gauss-Newton step towards the best offset and scale (Lucas and Kanade 1981)."""
    *windows, corners = _overlap(first, second, offset, scale, side)
    ours, theirs = ((window - window.mean()) / (window.std() + 1) for window in windows)
    down, across = np.gradient((ours + theirs) / 2, *(corners[1] - corners[0])[::-1] / side)
    x, y = (corners[0] + (corners[1] - corners[0]) * (np.arange(side)[:, None] + 0.5) / side).T
    slopes = np.stack([across, down, across * x, down * y[:, None]]).reshape(4, -1)
    step = np.linalg.solve(slopes @ slopes.T + np.eye(4), slopes @ (theirs - ours).ravel()).clip(-STEP, STEP)
    return offset + scale * step[:2], scale * (1 + step[2:])


def _detail_correlation(first: Floats, second: Floats) -> float:
    """Two blank images agree: the constant stands for the detail that compression leaves in doubt."""
    ours, theirs = (each[..., 0] - gaussian_filter(each[..., 0], 2) for each in (first, second))
    return float((np.mean(ours * theirs) + 0.1) / (np.sqrt(np.mean(ours**2) * np.mean(theirs**2)) + 0.1))


def _colour_difference(first: Floats, second: Floats) -> float:
    """Between local mean colours, in YCbCr, after brightness and contrast have been evened out."""
    gain = np.clip((second[..., 0].std() + 1) / (first[..., 0].std() + 1), 1 / GREATEST_GAIN, GREATEST_GAIN)
    ours, theirs = (each - (each[..., 0].mean(), 128, 128) for each in (first, second))
    local = uniform_filter(gain * ours - theirs, len(first) // 8, axes=(0, 1))
    return float(np.quantile(np.linalg.norm(local, axis=-1), 1 - SPARED))


def _detail(sketches: Floats) -> Floats:
    """Local contrast at an even strength. Unrelated scenes share their broad layout, but not this."""
    near, wide = _blur(1.5), _blur(3.0)
    detail = sketches - near @ sketches @ near.T
    return detail / np.sqrt(wide @ detail**2 @ wide.T + 4)


@cache
def _spans() -> tuple[Floats, Floats]:
    """Every span of an axis: its start and size (spans, 2), and its resampling matrix (spans, 16, 32)."""
    starts = {size: np.linspace(0, 1 - size, 2 * round((1 - size) / STEP / 2) + 1) for size in SIZES}
    spans = np.array([(start, size) for size in SIZES for start in starts[size]])
    return spans, np.stack([_sampler(*span) for span in spans])


@cache
def _sampler(start: float, size: float) -> Floats:
    centres = (start + size * (np.arange(SAMPLES) + 0.5) / SAMPLES) * SKETCH_SIDE - 0.5
    return _gaussians(centres, size)


@cache
def _blur(deviation: float) -> Floats:
    return _gaussians(np.arange(SKETCH_SIDE, dtype=float), deviation)


def _gaussians(centres: Floats, deviation: float) -> Floats:
    weights = np.exp(-0.5 * ((np.arange(SKETCH_SIDE) - centres[:, None]) / deviation) ** 2)
    return (np.round(weights / weights.sum(axis=1, keepdims=True), 6)).astype(np.float32)
