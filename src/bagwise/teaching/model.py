"""The default learner: one linear model for whole images, and a multiple-instance one for regions.

Its constants were chosen by the learning curves of `benchmarks/teaching.py`, which are flat around them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from bagwise.core.arrays import Bools, Floats, highest
from bagwise.core.bags import Bags
from bagwise.teaching.linear import GaussianPrior, Linear, soft_best

REGION_SHARE = 0.6
"""What an image's best region counts for in its score. It sees small things, and the whole their setting."""
ANYTHING_SHARES = (0.4, 0.85)
"""How much of "a thing" is taken off the description: more for regions, many of which hold no thing."""
IMAGE_TRUST, IMAGE_BASE, IMAGE_NOISE = 0.15, -0.6, 0.5
REGION_TRUST, REGION_BASE, REGION_NOISE = 0.3, -0.8, 0.7
"""With no answer, a region is a yes from about three deviations of the description up, and an image from
four. A region's target is noisier, since it is mostly inferred from an answer on its image.
"""
UNRELATED, DESCRIBED = 1.0, 2.0
"""One image in six fits any name by one deviation, and only one in forty by two."""
TAG_NOISE = 4.0
"""Tags may be wrong and come by the hundred, so it takes this many to say as much as one answer."""
HARD_NEGATIVES = 4
"""Of a negative image's twenty regions, only the few that look most like the concept teach anything."""
SHARPNESS = 12.0
"""A region that scores 0.2 below a positive image's best has a tenth of its say."""
ROUNDS = 3
"""After this many fits, the regions that speak for each image no longer change."""

USUAL_SLOPE, SLOPE_DEVIATION = 8.0, 3.0
"""The logistic slope that fits held-out images of most concepts, and how much it varies among them."""
SLOPES = np.linspace(0.5, 14, 55)
FOLDS, MOST_HELD_OUT = 4, 100
"""A hundred held-out images settle one number, so further folds are not worth their time."""


@dataclass(frozen=True, kw_only=True, eq=False)
class LabelledBag:
    """What is known of one image, in vectors."""

    content_hash: str
    vector: Floats
    bag: Floats
    """Shape (regions, features)."""
    yes: bool | None
    """Whether the image shows the concept; `None` if only some of its parts were refused."""
    parts: Floats
    """The parts of the image that were answered. Shape (parts, features)."""
    parts_yes: Bools
    refused: Bools
    """Whether each region lies in a part that does not show the concept."""
    from_tags: bool = False
    """Whether this is only what a tag file claims, which may be wrong."""


class Priors(NamedTuple):
    images: GaussianPrior
    regions: GaussianPrior

    @classmethod
    def of(cls, vectors: Floats, bags: Bags, texts: Floats | None) -> Self:
        """From a sample of the collection. `texts` holds the description's vector, then that of "a thing".

        The second is taken off the first, since any noun scores highly on a region that holds any object.
        """
        whole, part = (None, None) if texts is None else (texts[0] - g * texts[1] for g in ANYTHING_SHARES)
        return cls(GaussianPrior.of(vectors, whole), GaussianPrior.of(bags.vectors, part))

    def checked_against(self, examples: Sequence[LabelledBag]) -> Self:
        """Without the description, as far as it fits no positive example: "Tibbles" says nothing."""
        fits = [
            max(self.images.described(each.vector[None])[0], self.regions.described(each.bag).max() - 1)
            for each in examples  # The best of twenty regions stands out by a deviation more, by chance.
            if each.yes
        ]
        trust = float(np.interp(max(fits, default=DESCRIBED), (UNRELATED, DESCRIBED), (0, 1)))
        return type(self)(*(replace(prior, direction=trust * prior.direction) for prior in self))


@dataclass(frozen=True)
class ConceptModel:
    images: Linear
    regions: Linear

    def scores(self, vectors: Floats, bags: Bags) -> Floats:
        """Shape (images,), positive for yes."""
        best = np.maximum.reduceat(self.regions(bags.vectors), bags.starts)
        return (1 - REGION_SHARE) * self.images(vectors) + REGION_SHARE * best


def fit_model(priors: Priors, examples: Sequence[LabelledBag]) -> ConceptModel:
    """Fit both models. Which regions speak for an image depends on the fit, so that one is repeated."""
    priors = priors.checked_against(examples)
    wholes = [_Instances(e.vector[None], e.yes, e.from_tags) for e in examples if e.yes is not None]
    images = priors.images.posterior(
        *_stacked(wholes, priors.images, IMAGE_NOISE), trust=IMAGE_TRUST, base=IMAGE_BASE
    )
    regions = Linear(REGION_TRUST * priors.regions.direction, 0.0)
    for _ in range(ROUNDS):
        parts = [instances for example in examples for instances in _region_instances(example, regions)]
        regions = priors.regions.posterior(
            *_stacked(parts, priors.regions, REGION_NOISE), trust=REGION_TRUST, base=REGION_BASE
        )
    return ConceptModel(images, regions)


def calibrated_slope(priors: Priors, examples: Sequence[LabelledBag]) -> float:
    """The posterior mean of the logistic slope, given how well held-out images were predicted.

    It stays near the usual value where the concept can be learnt, and falls towards zero where it cannot.
    """
    known = [example for example in examples if example.yes is not None]
    margins: list[float] = []
    for fold in range(min(FOLDS, len(known))):
        model = fit_model(priors, [example for at, example in enumerate(known) if at % FOLDS != fold])
        held = known[fold::FOLDS]
        scores = model.scores(np.stack([each.vector for each in held]), Bags.of(each.bag for each in held))
        margins.extend(np.where([bool(each.yes) for each in held], scores, -scores))
        if len(margins) >= MOST_HELD_OUT:
            break
    surprise = np.logaddexp(0, -np.outer(SLOPES, margins)).sum(axis=1)
    surprise += ((SLOPES - USUAL_SLOPE) / SLOPE_DEVIATION) ** 2 / 2
    return float(np.average(SLOPES, weights=np.exp(surprise.min() - surprise)))


class _Instances(NamedTuple):
    vectors: Floats
    yes: bool
    from_tags: bool


def _region_instances(example: LabelledBag, model: Linear) -> list[_Instances]:
    """What an example says about regions.

    Answered parts count as they are. A negative image adds its mean region and those that the model likes
    best. A positive one adds the likeliest of the regions that were not refused.
    """
    bag, scores = example.bag, model(example.bag)
    found = [(part[None], yes) for part, yes in zip(example.parts, example.parts_yes, strict=True)]
    if example.yes:
        found.append((soft_best(bag, scores - 10 * example.refused, sharpness=SHARPNESS)[None], True))
    elif example.yes is not None:
        hardest = bag[highest(scores, min(HARD_NEGATIVES, len(bag) - 1))]
        found.append((np.vstack([bag.mean(axis=0), hardest]), False))
    return [_Instances(vectors, yes, example.from_tags) for vectors, yes in found]


def _stacked(rows: Sequence[_Instances], prior: GaussianPrior, noise: float) -> tuple[Floats, Floats, Floats]:
    """Vectors, their targets of ±1, and the variances of those."""
    counts = np.array([len(each.vectors) for each in rows], int)
    vectors = np.vstack([prior.centre[None][:0], *(each.vectors for each in rows)], dtype=np.float32)
    targets = np.repeat([1.0 if each.yes else -1.0 for each in rows], counts)
    return (
        vectors,
        targets,
        np.repeat([noise * (TAG_NOISE if each.from_tags else 1) for each in rows], counts),
    )
