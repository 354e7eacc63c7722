"""The default strategy: images and regions compete for the places in a batch."""

from dataclasses import dataclass

import numpy as np

from bagwise.core.arrays import Floats, Ints, highest
from bagwise.teaching.prior import Prior

FINALISTS = 100
"""Of each kind, only this many of the most uncertain are compared with each other."""
REPETITION = 0.9
"""What it costs a question to look just like an earlier one."""
REGION_HANDICAP = 2.5
"""What it costs to be a region, divided by the number of answers. Early on, images teach more."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Candidates:
    """The open questions of one kind."""

    vectors: Floats
    scores: Floats
    answered: Floats
    """The vectors of this kind that were answered before."""
    prior: Prior


def choose(images: Candidates, regions: Candidates, count: int, *, seeking: bool) -> Ints:
    """Up to `count` positions among the images and then the regions, the most informative first.

    A question's worth is its uncertainty, −|score|, less its greatest similarity to one of its kind that
    was answered (the paper's novelty) or is in the batch (its diversity). While `seeking` the first yes,
    there is no boundary to be near, and the likeliest images are asked.
    """
    handicap = REGION_HANDICAP / max(len(images.answered) + len(regions.answered), 1)
    worths = images.scores if seeking else -np.abs(images.scores), -np.abs(regions.scores) - handicap
    ranked = [
        (worth, start + position)
        for kind, own, start in zip((images, regions), worths, (0, len(images.scores)), strict=True)
        for worth, position in _in_turn(kind, own, count)
    ]
    return np.array([position for _, position in sorted(ranked, key=lambda pair: -pair[0])[:count]], int)


def _in_turn(kind: Candidates, uncertainty: Floats, count: int) -> list[tuple[float, int]]:
    """The worth and position of the best questions of one kind, each given those before it."""
    finalists = highest(uncertainty, max(FINALISTS, count))
    vectors, uncertainty = kind.vectors[finalists], uncertainty[finalists]
    seen = kind.prior.similarity(vectors, kind.answered).max(axis=1, initial=0)
    alike = kind.prior.similarity(vectors, vectors)
    picked = []
    for _ in range(min(count, len(finalists))):
        worth = uncertainty - REPETITION * seen
        best = worth.argmax()
        picked.append((float(worth[best]), int(finalists[best])))
        uncertainty[best], seen = -np.inf, np.maximum(seen, alike[best])
    return picked
