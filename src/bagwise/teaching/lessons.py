"""What is known of one image, in vectors. The default learner learns from a list of these."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.regions.masks import regridded


@dataclass(frozen=True, kw_only=True, eq=False)
class Lesson:
    picture: str
    vector: Floats
    bag: Floats
    """Shape (regions, features)."""
    yes: bool | None
    """Whether the image shows the concept; `None` if only some of its regions were refused."""
    parts: Floats
    """The parts of the image that were answered, as shares of its regions. Shape (parts, regions)."""
    parts_yes: Bools
    from_tags: bool = False
    """Whether this is only what a tag file claims, which may be wrong."""

    @property
    def answered(self) -> Bools:
        """Whether each region was answered by itself."""
        return self.parts.max(axis=0, initial=0) > 0.99

    @property
    def refused(self) -> Bools:
        """Whether each region is known not to show the concept."""
        return self.parts[~self.parts_yes].max(axis=0, initial=0) > 0.99


def region_shares(masks: Sequence[Bools], labels: Ints) -> Floats:
    """Each mask as a mix of the regions in `labels`. Shape (masks, regions); each row sums to one.

    A region counts by the area that it shares with the mask, times the share of itself that this is. So a
    mask that is a region gets that region alone, and a box gets little of the background that reaches in.
    """
    regions = labels.ravel()
    areas = np.bincount(regions)
    overlaps = [np.bincount(regions, regridded(m.astype(np.float32), labels.shape).ravel()) for m in masks]
    shares = np.reshape(overlaps, (len(masks), len(areas))) ** 2 / areas.clip(1)
    return (shares / shares.sum(axis=1, keepdims=True).clip(1e-12)).astype(np.float32)
