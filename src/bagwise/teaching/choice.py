"""The default strategy: images and regions compete for the places in a batch."""

from dataclasses import dataclass

import numpy as np

from bagwise.core.arrays import Floats, Ints, highest
from bagwise.teaching.batch import greedy_batch
from bagwise.teaching.prior import Prior

FINALISTS = 100
"""Of each kind, only this many of the most uncertain are compared with each other."""
TRADE_OFF = 0.55
REGION_HANDICAP = 0.1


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

    While `seeking` the first yes, there is no boundary to be near, and the likeliest images are asked.
    """
    kinds = (images, regions)
    doubts = (images.scores if seeking else -np.abs(images.scores), -np.abs(regions.scores) - REGION_HANDICAP)
    finalists = [highest(doubt, max(FINALISTS, count)) for doubt in doubts]
    novelty, similarity, start = [], np.zeros([sum(map(len, finalists))] * 2, np.float32), 0
    for kind, rows in zip(kinds, finalists, strict=True):
        vectors, own = kind.vectors[rows], slice(start, start := start + len(rows))
        novelty.append(1 - kind.prior.similarity(vectors, kind.answered).max(axis=1, initial=0))
        similarity[own, own] = kind.prior.similarity(vectors, vectors)
    uncertainty = np.concatenate([doubt[rows] for doubt, rows in zip(doubts, finalists, strict=True)])
    picked = greedy_batch(
        uncertainty, np.concatenate(novelty), similarity.__getitem__, count, trade_off=TRADE_OFF
    )
    return np.concatenate([finalists[0], finalists[1] + len(images.scores)])[picked]
