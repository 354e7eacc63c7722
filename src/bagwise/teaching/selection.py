"""The default strategy: images and regions compete for the places in a batch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bagwise.core.arrays import Bools, Floats, Ints, Rows, blocks
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress
from bagwise.teaching.linear import GaussianPrior

FINALISTS = 100
"""Only this many of each kind are compared with each other; a less uncertain one hardly ever wins."""
REPETITION = 0.9
"""What it costs a question to look just like an earlier one: nearly as much as being certain."""
REGION_HANDICAP = 2.5
"""What it costs to be a region, divided by the number of answers. Early on, images teach more."""
SURENESS_BY_ANSWERS = (15, 35), (1, 3)
"""Between these numbers of answers, what an image's |score| costs grows threefold. By then one that the
learner is fairly sure of seldom surprises it, while parts still improve the heat maps.
"""
CLARITY = 0.8
"""What it is worth that a piece can be answered at a glance. A skipped question teaches nothing."""
MIXTURE = 2.5
"""What the deviation of a piece's heat costs. One that straddles the thing's edge is skipped most often."""
LIKENESS = 0.5
"""What it is worth to resemble the stored region that won the place: less than being clear."""

COMPONENTS = 256
"""Principal components that are kept of each image: 26 MB for 100,000, and enough for a shortlist."""
BLOCK = 2048
"""Images whose components, as floats, fit in a core's cache."""


@dataclass(frozen=True, kw_only=True, eq=False)
class QuestionPool:
    """The open questions of one kind."""

    vectors: Floats
    scores: Floats
    answered: Floats
    """The vectors of this kind that were answered before."""
    answers: Bools
    prior: GaussianPrior
    costs: Floats | float = 0
    """What else speaks against each."""

    def worths(self) -> Floats:
        """Uncertainty, −|score|, less the costs and the greatest similarity to one that was answered."""
        return -np.abs(self.scores) - self.costs - REPETITION * self.seen(slice(None))

    def seen(self, which: Ints | slice) -> Floats:
        """The greatest similarity to an answer that agrees with the score. One like a yes that the learner
        still takes for a no is worth asking.
        """
        agrees = (self.scores[which, None] > 0) == self.answers
        return (self.prior.similarity(self.vectors[which], self.answered) * agrees).max(axis=1, initial=0)


def choose(images: QuestionPool, regions: QuestionPool, photos: Ints, count: int, *, seeking: bool) -> Ints:
    """Up to `count` positions among the images and then the regions, the most informative first.

    A question's worth is its uncertainty, −|score|, less its greatest similarity to one of its kind that
    was answered (the paper's novelty) or is in the batch (its diversity). Of the regions with the same number
    in `photos`, at most one is chosen. While `seeking` the first yes, there is no boundary to be near, and
    the likeliest images are asked.
    """
    answers = len(images.answered) + len(regions.answered)
    handicap, sureness = REGION_HANDICAP / max(answers, 1), np.interp(answers, *SURENESS_BY_ANSWERS)
    wholes = images.scores if seeking else -sureness * np.abs(images.scores)
    ranked = _in_turn(images, wholes, np.arange(len(wholes)), count) + [
        (worth, len(wholes) + position)
        for worth, position in _in_turn(regions, -np.abs(regions.scores) - handicap, photos, count)
    ]
    return np.array([position for _, position in sorted(ranked, key=lambda pair: -pair[0])[:count]], int)


def piece_costs(
    masks: Bools, clarity: Floats, *, heat: Floats, likeness: Floats, asked: Sequence[Floats]
) -> Floats:
    """What speaks against showing each of an image's pieces, `masks` (pieces, rows, columns).

    A piece should be clear, have much `likeness` to the region that it stands for, and be of one kind by the
    `heat` of its tokens. One that mostly holds a mask that was `asked`, or lies in one, comes last.
    """
    cells, heat = masks.reshape(len(masks), -1).astype(np.float32), heat.ravel().clip(0, 1)
    areas = cells.sum(axis=1)
    mixture = (cells @ heat**2 / areas - (cells @ heat / areas) ** 2).clip(0) ** 0.5
    repeats = sum(cells @ mask.ravel() > np.minimum(areas, mask.sum()) / 2 for mask in asked)
    return MIXTURE * mixture - CLARITY * clarity - LIKENESS * likeness + 10 * repeats


def _in_turn(pool: QuestionPool, uncertainty: Floats, photos: Ints, count: int) -> list[tuple[float, int]]:
    """The worth and position of the best questions of one kind, each given those before it."""
    uncertainty = uncertainty - pool.costs
    order = np.argsort(-uncertainty, kind="stable")
    firsts = np.sort(np.unique(photos[order], return_index=True)[1])[:count]  # So that the batch is filled.
    finalists = order[np.union1d(np.arange(min(FINALISTS, len(order))), firsts)]
    vectors, uncertainty, photos = pool.vectors[finalists], uncertainty[finalists], photos[finalists]
    seen, alike, picked = pool.seen(finalists), pool.prior.similarity(vectors, vectors), []
    for _ in firsts:
        worth = uncertainty - REPETITION * seen
        best = worth.argmax()
        picked.append((float(worth[best]), int(finalists[best])))
        uncertainty[photos == photos[best]], seen = -np.inf, np.maximum(seen, alike[best])
    return picked


class CompressedVectors:
    """Each image's first principal components, a byte each, on which a linear model can skim a million."""

    def __init__(self, vectors: Rows, sample: Floats) -> None:
        """`vectors` is read once, a block at a time. The components are those of `sample`."""
        centre = sample.mean(axis=0)
        centred = sample - centre
        axes = np.linalg.svd(centred, full_matrices=False).Vh[:COMPONENTS]
        steps = np.abs(centred @ axes.T).max(axis=0).clip(1e-6) / 64  # Room for twice the sample's range.
        self._axes = axes * steps[:, None]
        self._codes = np.empty((vectors.shape[0], len(axes)), np.int8)
        projection = axes.T / steps

        def encode(block: slice) -> None:
            self._codes[block] = ((vectors[block] - centre) @ projection).round().clip(-127, 127)

        parts = list(blocks(len(self._codes), BLOCK))
        for _ in progress(map_on_threads(encode, parts), "Compressing the vectors", total=len(parts)):
            pass

    def scores(self, weights: Floats) -> Floats:
        """About (vectors − the sample's mean) @ weights. Shape (images,)."""
        reduced = self._axes @ weights
        return np.concatenate(
            [self._codes[block].astype(np.float32) @ reduced for block in blocks(len(self._codes), BLOCK)]
        )
