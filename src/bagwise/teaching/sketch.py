"""A small copy of all image vectors, on which a linear model can skim a million images at once."""

import numpy as np

from bagwise.core.arrays import Floats, Rows, blocks
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress

WIDTH = 256
BLOCK = 2048


class Sketch:
    """Each image's first principal components, in one byte each."""

    def __init__(self, vectors: Rows, sample: Floats) -> None:
        """`vectors` is read once, a block at a time. The components are those of `sample`."""
        centre = sample.mean(axis=0)
        centred = sample - centre
        axes = np.linalg.svd(centred, full_matrices=False).Vh[:WIDTH]
        steps = np.abs(centred @ axes.T).max(axis=0).clip(1e-6) / 64  # Room for twice the sample's range.
        self._axes = axes * steps[:, None]
        self._codes = np.empty((vectors.shape[0], len(axes)), np.int8)
        projection = axes.T / steps

        def encode(block: slice) -> None:
            self._codes[block] = ((vectors[block] - centre) @ projection).round().clip(-127, 127)

        parts = list(blocks(len(self._codes), BLOCK))
        for _ in progress(map_on_threads(encode, parts), "Surveying the images", total=len(parts)):
            pass

    def scores(self, weights: Floats) -> Floats:
        """About (vectors − the sample's mean) @ weights. Shape (images,)."""
        reduced = self._axes @ weights
        return np.concatenate(
            [self._codes[block].astype(np.float32) @ reduced for block in blocks(len(self._codes), BLOCK)]
        )
