"""What a person's verdicts on some tags say about the probabilities of the others.

The error of the log odds is a Gaussian process, observed through the verdicts (Rasmussen and Williams 2006,
section 3.4). Tags share an error as far as they were doubted alike, and more so if they are one word on
similar images. So verdicts on flagged tags do not move those that nobody doubts.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bagwise.checking.classifier import log_odds
from bagwise.checking.evidence.base import Queries
from bagwise.checking.scores import PairScores, Scores
from bagwise.core.arrays import Floats, Ints, blocks, spread
from bagwise.core.sparse import TagMatrix

REACH = 3
"""In log odds: a verdict at a probability of 0.95 still says something about those at 0.5."""
SHARED, BY_WORD, BY_LOOK = 0.25, 0.25, 1.5
"""The variances of the error that all tags share, that a word's tags do, and that its look-alikes do."""
MOST_SHIFT = 2
"""People often answer only the tags that are wrong, and skip the rest. That must not flag everything."""
MOST_VERDICTS, STEPS = 500, 8
"""More verdicts would add little; Newton's method has converged by then."""


class Verdicts(NamedTuple):
    """The images that a person has answered about, with the tags that they had before."""

    images: Ints
    tags: TagMatrix
    is_wrong: Floats
    """Per tag: 1, 0, or NaN if it was not answered."""

    @classmethod
    def of(cls, is_right: Mapping[tuple[int, int], bool | None], words: int) -> "Verdicts | None":
        """From each (image, word) of those images. `None` if no tag has a verdict."""
        tags = sorted(is_right)
        is_wrong = 1 - np.array([is_right[tag] for tag in tags], float)
        if np.isnan(is_wrong).all():
            return None
        images, rows = np.unique([image for image, _ in tags], return_inverse=True)
        ones, columns = np.ones(len(tags), np.float32), [word for _, word in tags]
        return cls(images, TagMatrix((ones, (rows, columns)), shape=(len(images), words)), is_wrong)

    def reviewed(self, queries: Queries, score: Callable[[Queries], Scores]) -> "Reviewed":
        before = queries.retagged(self.images, self.tags)
        return Reviewed(before, score(before), self.is_wrong)


class Reviewed(NamedTuple):
    """The same images, and how they are judged with those tags."""

    queries: Queries
    scores: Scores
    is_wrong: Floats

    def applied_to(self, scores: Scores) -> Scores:
        """The scores of the whole collection, recalibrated."""
        before = self.scores.tags._replace(image=self.queries.positions[self.scores.tags.image])
        probability = recalibrated(scores.tags, before, self.is_wrong, self.queries.points)
        return replace(scores, tags=scores.tags._replace(probability=probability))


class _Tags(NamedTuple):
    log_odds: Floats
    word: Ints
    points: Floats

    @classmethod
    def of(cls, scores: PairScores, points: Floats) -> "_Tags":
        return cls(log_odds(scores.probability).clip(-9, 9), scores.word, points[scores.image])

    def covariance(self, other: "_Tags") -> Floats:
        doubted_alike = np.exp(-(((self.log_odds[:, None] - other.log_odds) / REACH) ** 2) / 2)
        look_alike = np.exp(2 * (self.points @ other.points.T - 1))
        return doubted_alike * (
            SHARED + (self.word[:, None] == other.word) * (BY_WORD + BY_LOOK * look_alike)
        )


def recalibrated(tags: PairScores, answered: PairScores, is_wrong: Floats, points: Floats) -> Floats:
    """The probabilities of `tags`, given how those of the `answered` ones turned out."""
    chosen = np.flatnonzero(~np.isnan(is_wrong))
    chosen = chosen[spread(len(chosen), MOST_VERDICTS)]
    known, is_wrong = _Tags.of(answered.take(chosen), points), is_wrong[chosen]
    covariance, weights = known.covariance(known), np.zeros(len(chosen))
    for _ in range(STEPS):
        predicted = expit(known.log_odds + covariance @ weights)
        curvature = np.eye(len(chosen)) + (predicted * (1 - predicted))[:, None] * covariance
        weights += np.linalg.solve(curvature, is_wrong - predicted - weights)
    odds = log_odds(tags.probability)
    in_reach = np.flatnonzero(odds > known.log_odds.min(initial=np.inf) - 3 * REACH)
    for block in blocks(len(in_reach), 4096):
        shift = _Tags.of(tags.take(in_reach[block]), points).covariance(known) @ weights
        odds[in_reach[block]] += shift.clip(-MOST_SHIFT, MOST_SHIFT)
    return expit(odds)
