"""From a folder with masks or boxes to bags whose regions have labels."""

import logging
from pathlib import Path

import numpy as np

from bagwise.core.arrays import Bools, Ints
from bagwise.core.bags import Bags
from bagwise.core.errors import InputError, bad_file
from bagwise.core.progress import progress
from bagwise.formats.bag_tables import BagTable
from bagwise.formats.options import ReadOptions
from bagwise.formats.outlines import read_outlines
from bagwise.images.decode import read_image
from bagwise.indexing.paper_regions import SIDE, paper_regions

log = logging.getLogger(__name__)


def segment_folder(folder: Path, options: ReadOptions) -> BagTable:
    """Cut every outlined image into JSEG regions, and label those from its masks or boxes."""
    names, bags, classes = [], [], []
    for outline in progress(read_outlines(folder, options), "Segmenting", unit="images"):
        try:
            regions, features = paper_regions(read_image(outline.image, at_least=SIDE))
            masks = outline.masks(*regions.shape)
        except InputError as error:
            log.warning("Skipped an image. %s", error)
            continue
        answers = {word: region_answers(regions, mask) for word, mask in masks.items()}
        names.append(outline.image.relative_to(folder).as_posix())
        bags.append(features)
        classes += [tuple(word for word in answers if answers[word][row]) for row in range(len(features))]
    if not bags:
        raise bad_file(folder, cause="none of its outlined images can be read", fix="See the warnings above")
    return BagTable.of_classes(names, Bags.of(bags), classes)


def region_answers(regions: Ints, mask: Bools) -> Bools:
    """Whether each region is part of the thing in `mask` (half of it lies there) or holds it (half of it).

    A positive bag must have a positive region, so the one that lies most within the mask always is.
    """
    inside = np.bincount(regions[mask], minlength=regions.max() + 1)
    shares = inside / np.bincount(regions.ravel())
    return (inside > 0) & ((shares >= min(0.5, shares.max())) | (2 * inside >= inside.sum()))
