"""The default learner: one linear model for whole images, and a multiple-instance one for regions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from bagwise.core.arrays import Floats, highest
from bagwise.core.bags import Bags
from bagwise.teaching.lessons import Lesson
from bagwise.teaching.prior import Linear, Prior

REGION_SHARE = 0.6
"""What an image's best region counts for in its score, beside the image as a whole."""
ANYTHING_SHARES = (0.4, 0.85)
"""How much of "a thing" is taken off the description, for images and for regions."""
IMAGE_TRUST, IMAGE_BASE, IMAGE_NOISE = 0.15, -0.6, 0.5
REGION_TRUST, REGION_BASE, REGION_NOISE = 0.3, -0.8, 0.7
TAG_NOISE = 4.0
"""It takes this many tags to say as much as one answer."""
HARD_NEGATIVES = 4
SHARPNESS = 12.0
"""How strictly a positive image is represented by its best region alone."""
ROUNDS = 3


class Priors(NamedTuple):
    images: Prior
    regions: Prior

    @classmethod
    def of(cls, vectors: Floats, bags: Bags, texts: Floats | None) -> Self:
        """From a sample of the collection. `texts` holds the description's vector, then that of "a thing".

        The second is taken off the first, since any noun scores highly on a region that holds any object.
        """
        whole, part = (None, None) if texts is None else (texts[0] - g * texts[1] for g in ANYTHING_SHARES)
        return cls(Prior.of(vectors, whole), Prior.of(bags.vectors, part))


@dataclass(frozen=True)
class Model:
    images: Linear
    regions: Linear

    def scores(self, vectors: Floats, bags: Bags) -> Floats:
        """Shape (images,), positive for yes."""
        best = np.maximum.reduceat(self.regions(bags.vectors), bags.starts)
        return (1 - REGION_SHARE) * self.images(vectors) + REGION_SHARE * best


def learn(priors: Priors, lessons: Sequence[Lesson]) -> Model:
    """Fit both models. Which regions speak for an image depends on the fit, so that one is repeated."""
    wholes = [_Rows(each.vector[None], each.yes, _doubt(each)) for each in lessons if each.yes is not None]
    images = priors.images.refined(
        *_stacked(wholes, priors.images, IMAGE_NOISE), trust=IMAGE_TRUST, base=IMAGE_BASE
    )
    regions = Linear(REGION_TRUST * priors.regions.direction, 0.0)
    for _ in range(ROUNDS):
        parts = [rows for lesson in lessons for rows in _witnesses(lesson, regions)]
        regions = priors.regions.refined(
            *_stacked(parts, priors.regions, REGION_NOISE), trust=REGION_TRUST, base=REGION_BASE
        )
    return Model(images, regions)


class _Rows(NamedTuple):
    vectors: Floats
    yes: bool
    doubt: float


def _witnesses(lesson: Lesson, model: Linear) -> list[_Rows]:
    """What a lesson says about regions.

    Answered parts count as they are. A negative image adds its mean region and those that the model likes
    best. A positive one adds the softmax-weighted mean of the regions that were not refused.
    """
    bag, doubt = lesson.bag, _doubt(lesson)
    rows = [
        _Rows(part[None] @ bag, yes, doubt) for part, yes in zip(lesson.parts, lesson.parts_yes, strict=True)
    ]
    scores = model(bag)
    if lesson.yes:
        scores = SHARPNESS * (scores - 10 * lesson.refused)
        weights = np.exp(scores - scores.max())
        rows.append(_Rows(weights[None] @ bag / weights.sum(), True, doubt))
    elif lesson.yes is not None:
        hardest = bag[highest(scores, min(HARD_NEGATIVES, len(bag) - 1))]
        rows.append(_Rows(np.vstack([bag.mean(axis=0), hardest]), False, doubt))
    return rows


def _doubt(lesson: Lesson) -> float:
    return TAG_NOISE if lesson.from_tags else 1.0


def _stacked(rows: Sequence[_Rows], prior: Prior, noise: float) -> tuple[Floats, Floats, Floats]:
    """Vectors, their targets of ±1, and the variances of those."""
    counts = np.array([len(each.vectors) for each in rows], int)
    vectors = np.vstack([prior.centre[None][:0], *(each.vectors for each in rows)], dtype=np.float32)
    targets = np.repeat([1.0 if each.yes else -1.0 for each in rows], counts)
    return vectors, targets, np.repeat([noise * each.doubt for each in rows], counts)
