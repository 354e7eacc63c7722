"""The representation of Liu et al. 2009, as a recipe. Importing it needs the `papers` extra."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from bagwise.core.encoded import Encoded, Encoder
from bagwise.indexing.paper_regions import SIDE, paper_regions

SEGMENTS = Encoder(name="colour and texture of JSEG regions")


@dataclass(frozen=True)
class SegmentRecipe:
    """JSEG regions with their colour and texture. The paper has no image vector, so that is their mean."""

    key: str = "jseg-v1"
    encoder: Encoder = SEGMENTS
    resolution: int = SIDE
    batch: int = 1

    def encode(self, images: Sequence[Image.Image]) -> list[Encoded]:
        segmented = (paper_regions(np.asarray(image)) for image in images)
        return [Encoded(vector=bag.mean(axis=0), regions=bag, labels=labels) for labels, bag in segmented]
