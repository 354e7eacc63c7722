"""Objects that have no box.

The detector proposes boxes with no regard to the claimed ones. A network then learns how those that turn
out to be claimed differ from the rest, and what looks claimed but is not is missing. A candidate is always
described as if its own claimed box were not there.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from bagwise.checking.boxes.classes import ClassModel, Crops
from bagwise.checking.boxes.edges import EdgeModel, detected_overlap
from bagwise.checking.boxes.geometry import areas, box_weights, coverage, intersections, iou, match, suppress
from bagwise.checking.boxes.inputs import TRULY_FAULTY, joined, log_sides, selected
from bagwise.checking.boxes.network import Networks
from bagwise.checking.boxes.profiles import EdgeEvidence
from bagwise.checking.classifier import NoisyLogistic
from bagwise.core.arrays import Bools, Floats, Ints

SPARE, FAINTEST = 8, 0.03
"""An image gets half as many seeds again as it has boxes, and `SPARE` more, unless they are this faint."""
REFINEMENTS, SETTLED = 4, 0.85
"""A seed is moved so often, or until a step leaves this IoU. Seeds on parts of one thing then coincide."""
APART = 0.2
"""Below this IoU, two boxes are on different things."""
UNCLAIMED_RATE = 0.05
"""In training, so many clear objects may lack a box without the network being blamed for them."""
HIDDEN, STEPS, NOISE = (96, 32), 300, 0.35
"""With a few thousand candidates, more learns them by heart."""


class Candidates(NamedTuple):
    """A row per proposed box."""

    boxes: Floats
    classes: Ints
    points: Floats
    features: Floats
    folds: Ints
    is_claimed: Bools
    """A claimed box of its class lies there."""
    is_free: Bools
    """No claimed box stands for it, not even a loose one or one of another class."""


def find_candidates(
    evidence: EdgeEvidence, edges: EdgeModel, model: ClassModel, claimed: Crops
) -> tuple[Candidates, Floats]:
    """Also returns the class scores of the `claimed` boxes, which cost little more when they come along."""
    image, maps = evidence.image, evidence.maps
    boxes, guessed = _propose(evidence, edges)
    fit = edges(evidence, boxes, guessed, _nearest_claim(evidence, boxes))
    seen, rows = Crops.of(image, boxes), np.arange(len(boxes))
    scores, of_claimed = np.split(model.scores(joined([seen, claimed]), image.group), [len(boxes)])
    prior, cosines = model.noise.prior(scores), seen.points @ claimed.points.T

    # How many boxes of each class in this image look like each candidate.
    company = np.full(prior.shape, 0.02)
    np.add.at(company.T, image.classes, (np.exp(6 * (cosines - 1)) * (_overlaps(evidence, boxes) < APART)).T)
    classes = (prior * np.sqrt(company))[:, :-1].argmax(axis=1)
    context = Surroundings(evidence, boxes, classes)
    dense = box_weights(boxes, image.grid, margin=-0.15) @ maps.classes
    # The factors give each feature a spread of about one.
    features = [
        logit(context.strength.clip(0.005, 0.995)),
        np.log(np.column_stack([dense[rows, classes], dense[:, -1]]) + 0.01),
        2 * np.log(prior[rows, classes] + 1e-3),
        np.log(np.column_stack([prior[:, -1], 1 - prior[rows, classes]]) + 1e-3) / 2,
        np.log(company[rows, classes]),
        scores[rows, classes],
        fit.summary * np.repeat([2, 10], 4),
        evidence.size_features(boxes, classes, context.owner),
        4 * detected_overlap(image, boxes),
        (np.abs(boxes - [0, 0, 1, 1]) < 0.01).any(axis=1),
        *context.likeness(cosines),
        *context.crowding(),
        *context.leftovers(),
        3 * seen.points,
    ]
    return Candidates(
        boxes=boxes,
        classes=classes,
        points=seen.points,
        features=np.column_stack(features).astype(np.float32),
        folds=np.full(len(boxes), image.fold),
        is_claimed=_most(_overlaps(evidence, boxes), context.is_own & context.same) > 0.35,
        is_free=context.owner < 0,
    ), of_claimed


def _propose(evidence: EdgeEvidence, edges: EdgeModel) -> tuple[Floats, Ints]:
    """At least one box, and a guess at the class of each: the detector's peaks, and the user's detections."""
    maps, found = evidence.maps, evidence.image.detections
    most = SPARE + len(evidence.image.boxes) * 3 // 2
    rows = suppress(maps.boxes, maps.objectness, above=0.4, most=most)
    rows = rows[maps.objectness[rows] >= min(FAINTEST, maps.objectness.max())]
    votes = (iou(maps.boxes[rows, None], maps.boxes) > 0.5) * (maps.objectness**2 + 1e-12)
    boxes = votes / votes.sum(axis=1, keepdims=True) @ maps.boxes
    classes, scores = maps.classes[rows, :-1].argmax(axis=1), maps.objectness[rows]
    moving = np.ones(len(boxes), bool)
    for _ in range(REFINEMENTS):
        moved = edges(evidence, boxes[moving], classes[moving], _nearest_claim(evidence, boxes[moving])).moved
        boxes[moving], moving[moving] = moved, iou(moved, boxes[moving]) < SETTLED
        rows = suppress(boxes, scores, above=0.6, most=most)
        boxes, classes, scores, moving = boxes[rows], classes[rows], scores[rows], moving[rows]
        if not moving.any():
            break
    rows = suppress(found.boxes, found.scores, above=0.5, most=most)
    boxes, classes = np.vstack([found.boxes[rows], boxes]), np.append(found.classes[rows], classes)
    # A trained detector draws the better box of the two.
    rows = suppress(boxes, np.append(2 * found.scores[rows], scores), above=0.5, most=len(boxes))
    return boxes[rows], classes[rows]


@dataclass(frozen=True)
class Surroundings:
    """How an image's candidates stand to its claimed boxes and to each other."""

    evidence: EdgeEvidence
    boxes: Floats
    classes: Ints

    @cached_property
    def same(self) -> Bools:
        """Shape (candidates, claimed boxes): whether they are of one class."""
        return self.classes[:, None] == self.evidence.image.classes

    @cached_property
    def owner(self) -> Ints:
        """The claimed box that stands for each, or −1. One box stands for one thing."""
        overlaps = _overlaps(self.evidence, self.boxes)
        return match(np.where(overlaps > np.where(self.same, APART, 0.35), overlaps + 0.2 * self.same, 0))

    @cached_property
    def is_own(self) -> Bools:
        return self.owner[:, None] == np.arange(self.same.shape[1])

    @cached_property
    def strength(self) -> Floats:
        """The detector's best score for a box like each."""
        maps = self.evidence.maps
        return _most(maps.objectness, iou(self.boxes[:, None], maps.boxes) > 0.3)

    def likeness(self, cosines: Floats) -> list[Floats]:
        """To the image's other boxes of the class: by their tokens, their outlines, and both with size."""
        evidence, theirs = self.evidence, self.evidence.image.boxes
        peers = self.same & ~self.is_own & (_overlaps(evidence, self.boxes) < APART)
        outlines = evidence.outlines(self.boxes) @ evidence.outlines(theirs).T
        sizes = np.exp(-np.abs(log_sides(self.boxes, 1)[:, None] - log_sides(theirs, 1)).sum(axis=2))
        return [
            *(5 * _most(each, peers) for each in (cosines, outlines)),
            *(5 * (each * peers).sum(axis=1) / (peers.sum(axis=1) + 0.3) for each in (cosines, outlines)),
            3 * np.sqrt(_most(cosines * outlines * sizes, peers)),
        ]

    def crowding(self) -> list[Floats]:
        """How far each lies in or around other boxes, and how many of its kind here have a box or none."""
        boxes, theirs, strength = self.boxes, self.evidence.image.boxes, self.strength
        shared, among = intersections(boxes[:, None], theirs), iou(boxes[:, None], boxes)
        shares = _overlaps(self.evidence, boxes), shared / areas(boxes)[:, None], shared / areas(theirs)
        kin = (self.classes[:, None] == self.classes) & (among < APART) & (strength > strength[:, None] / 2)
        return [
            *(4 * _most(each, ~self.is_own & which) for each in shares for which in (self.same, True)),
            4 * _most(among, strength > strength[:, None]),
            *(np.log1p((kin & which).sum(axis=1)) for which in (self.owner < 0, self.owner >= 0)),
        ]

    def leftovers(self) -> list[Floats]:
        """Of the detector's map of the class: what other boxes explain within each, and what nothing does
        around it and in the whole image. In a crowd that was never boxed, much is left.
        """
        image, boxes = self.evidence.image, self.boxes
        heat, cells = self.evidence.maps.classes[:, self.classes].T + 1e-3, coverage(boxes, image.grid)
        is_within = intersections(boxes[:, None], image.boxes) > areas(image.boxes) / 2
        by_peers, by_others = (
            np.minimum((which & ~self.is_own) @ coverage(image.boxes, image.grid), 1)
            for which in (self.same, ~self.same & is_within)
        )
        inside, left = (heat * cells).sum(axis=1), heat * (1 - by_peers) * (1 - cells)
        return [
            6 * (heat * cells * by_peers).sum(axis=1) / inside,
            4 * (heat * cells * by_others).sum(axis=1) / inside,
            np.log(left.sum(axis=1) / inside + 0.03),
            2 * np.log((left * coverage(boxes, image.grid, margin=0.5)).sum(axis=1) / inside + 0.1),
        ]


@dataclass(frozen=True)
class MissingModel:
    networks: Networks
    head: NoisyLogistic
    """The claimed candidates are its observed cases, and the free ones its decoys, some of them sound."""

    @classmethod
    def fit(cls, candidates: Candidates) -> Self:
        used = selected(candidates, candidates.is_claimed | candidates.is_free)

        def slope(outputs: Floats, rows: Ints) -> Floats:
            """Of the cross-entropy of being claimed, whose probability is (1 − UNCLAIMED_RATE) σ(output)."""
            is_object = expit(outputs + float(np.log(UNCLAIMED_RATE)))
            return expit(outputs) - np.where(used.is_claimed[rows, None], 1, is_object)

        networks = Networks.fit(
            used.features, used.folds, slope, widths=(*HIDDEN, 1), steps=STEPS, noise=NOISE
        )
        scores = networks.held_out(used.features, used.folds)
        head = NoisyLogistic.identity()
        return cls(networks, head.calibrated(scores[used.is_claimed], scores[used.is_free]))

    def __call__(self, candidates: Candidates) -> Floats:
        """The probability that each is an object, if it has no box."""
        scores = self.head.score(self.networks.held_out(candidates.features, candidates.folds))
        return expit(scores.astype(float) + logit(TRULY_FAULTY * self.head.decoy_noise_rate))


def _overlaps(evidence: EdgeEvidence, boxes: Floats) -> Floats:
    return iou(boxes[:, None], evidence.image.boxes)


def _nearest_claim(evidence: EdgeEvidence, boxes: Floats) -> Ints:
    """The claimed box that each may stand for, or −1."""
    return np.column_stack([np.full(len(boxes), APART / 2), _overlaps(evidence, boxes)]).argmax(axis=1) - 1


def _most(values: Floats, among: Bools) -> Floats:
    return (values * among).max(axis=1, initial=0)
