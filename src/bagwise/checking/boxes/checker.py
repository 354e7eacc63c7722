"""`BoxChecker`: the one place where the check of boxes is assembled."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

import numpy as np

from bagwise.checking.boxes.classes import ClassModel, Crops, CropSample, sample_crops
from bagwise.checking.boxes.detector import Detector, TokenSample, sample_tokens
from bagwise.checking.boxes.edges import EdgeModel, EdgeSample, sample_edges
from bagwise.checking.boxes.geometry import sides
from bagwise.checking.boxes.inputs import BoxedImage, TokenProjection, joined, log_sides
from bagwise.checking.boxes.missing import Candidates, MissingModel, find_candidates
from bagwise.checking.boxes.profiles import EdgeEvidence, UsualSizes
from bagwise.core.arrays import Bools, Floats, Ints, spread
from bagwise.core.parallel import map_on_threads, one_blas_thread
from bagwise.core.progress import progress

T = TypeVar("T")
Load = Callable[[int], BoxedImage]
"""Gives the image at a position. Images are large, so none is kept."""

MOST_IMAGES, MOST_BOXES = 3000, 12_000
"""What is learnt from. Time and memory then grow only by the scoring of each further image."""
PROJECTION_IMAGES = 100
SMALLEST = 0.5
"""In tokens. A box with a shorter side is seven pixels to the encoder, and cannot be judged."""


class ClaimScores(NamedTuple):
    """A row per claimed box."""

    wrong: Floats
    rival: Ints
    """The likeliest other class, or −1 for nothing at all."""
    evidence: Ints
    """Which of `classes.EVIDENCE` speaks most for the rival."""
    loose: Floats
    better: Floats
    """Where the box would fit better."""
    is_tiny: Bools
    points: Floats
    """Unit vectors, by which look-alikes are found."""


class ProposalScores(NamedTuple):
    """A row per proposed box, whether or not it is claimed."""

    boxes: Floats
    classes: Ints
    probability: Floats
    """That it is a missing box, if it `is_free`."""
    is_claimed: Bools
    is_free: Bools
    points: Floats


class ImageScores(NamedTuple):
    claims: ClaimScores
    proposals: ProposalScores


@dataclass(frozen=True)
class Observer:
    """All that is learnt before the missing boxes are."""

    projection: TokenProjection
    detector: Detector
    sizes: UsualSizes
    edges: EdgeModel
    classes: ClassModel

    def __call__(self, image: BoxedImage) -> tuple[ClaimScores, Candidates]:
        image = self.projection(image)
        evidence = EdgeEvidence(image, self.detector(image), self.sizes)
        seen = Crops.of(image, image.boxes)
        candidates, scores = find_candidates(evidence, self.edges, self.classes, seen)
        claims = ClaimScores(
            *self.classes.doubts(scores, image.boxes, image.classes),
            *self.edges.doubts(evidence, candidates.boxes),
            is_tiny=(sides(image.boxes) * image.grid[::-1]).min(axis=1) < SMALLEST,
            points=seen.points.astype(np.float16),
        )
        return claims, candidates


@dataclass(frozen=True)
class BoxChecker:
    """Each part is cross-fitted, so an image is scored by what other groups of images have taught. It may
    therefore be scored again after its boxes have changed.
    """

    observer: Observer
    missing: MissingModel

    @classmethod
    def fit(cls, load: Load, claimed: Sequence[Ints], names: Floats) -> tuple[Self, dict[int, ImageScores]]:
        """Learn from the images whose boxes have the classes `claimed`. `names` are their text vectors.

        Also returns the scores of the images that it learnt from, by position.
        """
        chosen = training_images(claimed, len(names))
        with one_blas_thread():
            observer = _fit_observer(load, chosen, names)
            observed = list(_each(lambda at: observer(load(at)), chosen, "Looking for missing boxes"))
            checker = cls(observer, MissingModel.fit(joined(candidates for _, candidates in observed)))
            return checker, {at: checker._scores(*each) for at, each in zip(chosen, observed, strict=True)}

    def score(self, load: Load, positions: Sequence[int]) -> Iterator[ImageScores]:
        return _each(lambda at: self._scores(*self.observer(load(at))), positions, "Checking boxes")

    def _scores(self, claims: ClaimScores, found: Candidates) -> ImageScores:
        columns = found.boxes, found.classes, self.missing(found), found.is_claimed, found.is_free
        return ImageScores(claims, ProposalScores(*columns, found.points.astype(np.float16)))


def training_images(claimed: Sequence[Ints], classes: int) -> list[int]:
    """The images with boxes. If they are too many, each class in turn takes one, so that none is left out."""
    taken, turns = np.zeros(classes, int), {}
    for at in np.random.default_rng(0).permutation(len(claimed)).tolist():
        if len(own := claimed[at]):
            turns[at] = taken[own].min()
            taken[own] += 1
    order = sorted(turns, key=turns.__getitem__)[:MOST_IMAGES]
    totals = np.cumsum([len(_learnt_boxes(len(claimed[at]))) for at in order])
    return sorted(order[: np.searchsorted(totals, MOST_BOXES, "right")])


def _learnt_boxes(count: int) -> Ints:
    """Of one image's. More of a crowded image would teach little that is new."""
    return spread(count, 60)


def _fit_observer(load: Load, chosen: list[int], names: Floats) -> Observer:
    few = [chosen[at] for at in spread(len(chosen), PROJECTION_IMAGES)]
    projection = TokenProjection.of(np.vstack([load(at).flat[at % 3 :: 3] for at in few]))

    def first_look(at: int) -> tuple[TokenSample, CropSample, tuple[Floats, Ints, Ints]]:
        image, rng = projection(load(at)), np.random.default_rng(at)
        sizes = log_sides(image.boxes, image.aspect), image.classes, np.full(len(image.boxes), image.fold)
        return sample_tokens(image, rng), sample_crops(image, _learnt_boxes(len(image.boxes)), rng), sizes

    tokens, crops, sizes = zip(*_each(first_look, chosen, "Learning the classes of boxes"), strict=True)
    detector, classes = Detector.fit(joined(tokens), len(names)), ClassModel.fit(joined(crops), names)
    log_sizes, claimed, folds = map(np.concatenate, zip(*sizes, strict=True))
    usual = UsualSizes.of(log_sizes, claimed, folds, len(names))
    del tokens, crops

    def second_look(at: int) -> EdgeSample:
        image, rng = projection(load(at)), np.random.default_rng(at)
        return sample_edges(EdgeEvidence(image, detector(image), usual), _learnt_boxes(len(image.boxes)), rng)

    edges = EdgeModel.fit(joined(_each(second_look, chosen, "Learning the edges of boxes")), len(names))
    return Observer(projection, detector, usual, edges, classes)


def _each(work: Callable[[int], T], positions: Iterable[int], label: str) -> Iterator[T]:
    positions = list(positions)
    return progress(map_on_threads(work, positions), label, total=len(positions), unit="images")
