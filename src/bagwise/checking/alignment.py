"""Whether two images are one picture, mirrored, cropped or resized, judged from tiny grey sketches.

Encoders put a crop no nearer to its original than many unrelated images are, so this looks at the pixels.
"""

from functools import cache

import numpy as np

from bagwise.core.arrays import Floats, unit
from bagwise.core.encoded import SKETCH_SIDE

SAMPLES = 16
"""Windows are compared on this many points a side."""
MIDDLE = 0.8
SIZES = MIDDLE * 1.07 ** np.arange(-5, 4)
STEP = 0.035


def aligned_correlation(first: Floats, second: Floats) -> Floats:
    """Sketches (pairs, 32, 32) → (pairs,): how well the middle of `second`, or of its mirror image, matches
    the best window of `first`. Copies come near 1.

    A window is a span down and a span across, so the products of all windows are one matrix product.
    """
    count, spans = len(first), _spans()
    middle = _sampler((1 - MIDDLE) / 2, MIDDLE)
    template = middle @ _detail(second) @ middle.T
    down = (spans.reshape(-1, SKETCH_SIDE) @ _detail(first)).reshape(count, len(spans), SAMPLES, SKETCH_SIDE)
    best = np.zeros(count, np.float32)
    for turned in (template, np.ascontiguousarray(template[:, :, ::-1])):
        across = (turned[:, None] @ spans).reshape(count, len(spans), -1)
        products = down.reshape(across.shape) @ across.swapaxes(1, 2)
        rows, columns = np.divmod(products.reshape(count, -1).argmax(axis=1), len(spans))
        window = down[np.arange(count), rows] @ spans[columns].swapaxes(1, 2)
        correlation = (unit(window.reshape(count, -1)) * unit(turned.reshape(count, -1))).sum(axis=1)
        best = np.maximum(best, correlation)
    return best


def _detail(sketches: Floats) -> Floats:
    """Local contrast at an even strength. Unrelated scenes share their broad layout, but not this."""
    near, wide = _blur(1.5), _blur(3.0)
    detail = sketches - near @ sketches @ near.T
    return detail / np.sqrt(wide @ detail**2 @ wide.T + 4)


@cache
def _spans() -> Floats:
    """Every span along one axis, as a resampling matrix. Shape (spans, 16, 32)."""
    starts = {size: np.linspace(0, 1 - size, 2 * round((1 - size) / STEP / 2) + 1) for size in SIZES}
    return np.stack([_sampler(start, size) for size in SIZES for start in starts[size]])


def _sampler(start: float, size: float) -> Floats:
    centres = (start + size * (np.arange(SAMPLES) + 0.5) / SAMPLES) * SKETCH_SIDE - 0.5
    return _gaussians(centres, size)


def _blur(deviation: float) -> Floats:
    return _gaussians(np.arange(SKETCH_SIDE, dtype=float), deviation)


def _gaussians(centres: Floats, deviation: float) -> Floats:
    weights = np.exp(-0.5 * ((np.arange(SKETCH_SIDE) - centres[:, None]) / deviation) ** 2)
    return (np.round(weights / weights.sum(axis=1, keepdims=True), 6)).astype(np.float32)
