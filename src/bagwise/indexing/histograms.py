"""MIRRORING's representation: histograms of basic colours and of oriented Basic Image Features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats
from bagwise.core.encoded import Encoded, Encoder
from bagwise.features.histograms import MAX_SIDE, appearance_histograms
from bagwise.indexing.recipe import sketch, thumbnail

COLOURS = 11
"""The basic colour terms of English."""
HISTOGRAMS = Encoder(name="colour and oBIF histograms")


@dataclass(frozen=True)
class HistogramRecipe:
    key: str = "histograms-v2"
    encoder: Encoder = HISTOGRAMS
    resolution: int = MAX_SIDE
    batch: int = 1

    def encode(self, images: Sequence[Image.Image]) -> list[Encoded]:
        return [
            Encoded(vector=_joined(image), thumbnail=thumbnail(image), sketch=sketch(image))
            for image in images
        ]


def split_histograms(vectors: Floats) -> dict[str, Floats]:
    """Stored vectors as the two stacks of histograms that `Mirroring` takes."""
    return {"colour": vectors[:, :COLOURS], "obifs": vectors[:, COLOURS:]}


def _joined(image: Image.Image) -> Floats:
    histograms = appearance_histograms(np.asarray(image))
    return np.concatenate([histograms["colour"], histograms["obifs"]], dtype=np.float32)
