"""Objects that have no box.

The detector proposes boxes with no regard to the claimed ones. A network then learns how those that turn
out to be claimed differ from the rest, and what looks claimed but is not is missing.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from bagwise.checking.boxes.classes import ClassModel, Crops
from bagwise.checking.boxes.edges import EdgeEvidence, EdgeModel, Fit, detected_overlap
from bagwise.checking.boxes.geometry import areas, box_weights, intersections, iou, match, suppress
from bagwise.checking.boxes.inputs import BoxedImage, joined
from bagwise.checking.boxes.network import Networks
from bagwise.checking.classifier import NoisyLogistic
from bagwise.core.arrays import Bools, Floats, Ints

SPARE = 8
FAINTEST = 0.03
REFINEMENTS = 2
HIDDEN, STEPS, NOISE = (64, 32), 400, 0.3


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
    evidence: EdgeEvidence, edges: EdgeModel, classes: ClassModel, claimed: Crops
) -> tuple[Candidates, Floats]:
    """Also returns the class scores of the `claimed` boxes, which cost little more when they come along."""
    boxes, scores, fit = propose(evidence, edges)
    seen = Crops.of(evidence.image, boxes)
    ours, theirs = np.split(classes.scores(joined([seen, claimed]), evidence.image.group), [len(boxes)])
    return describe(evidence, boxes, scores, fit, seen, claimed, ours, classes.noise.prior(ours)), theirs


def propose(evidence: EdgeEvidence, edges: EdgeModel) -> tuple[Floats, Floats, Fit]:
    """Boxes, the detector's score of each, and how they fit."""
    image, maps = evidence.image, evidence.maps
    scores = maps.centreness * (1 - maps.classes[:, -1])
    most = SPARE + len(image.boxes) * 3 // 2
    rows = suppress(maps.boxes, scores, above=0.4, most=most)
    rows = rows[scores[rows] >= min(FAINTEST, scores.max())]
    votes = (iou(maps.boxes[rows, None], maps.boxes) > 0.5) * (scores**2 + 1e-12)
    boxes = votes / votes.sum(axis=1, keepdims=True) @ maps.boxes
    classes, scores = maps.classes[rows, :-1].argmax(axis=1), scores[rows]
    for _ in range(REFINEMENTS):
        boxes = edges(evidence, boxes, classes, _nearest_claim(image, boxes)).moved
    found = image.detections
    best = suppress(found.boxes, found.scores, above=0.5, most=most)
    boxes, classes = np.vstack([found.boxes[best], boxes]), np.append(found.classes[best], classes)
    rows = suppress(boxes, np.append(2 * found.scores[best], scores), above=0.5, most=len(boxes))
    boxes, classes = boxes[rows], classes[rows]
    scores = ((iou(boxes[:, None], maps.boxes) > 0.3) * maps.centreness * (1 - maps.classes[:, -1])).max(
        axis=1
    )
    return boxes, scores, edges(evidence, boxes, classes, _nearest_claim(image, boxes))


def describe(
    evidence: EdgeEvidence,
    boxes: Floats,
    scores: Floats,
    fit: Fit,
    seen: Crops,
    claimed: Crops,
    class_scores: Floats,
    prior: Floats,
) -> Candidates:
    image, maps, rows = evidence.image, evidence.maps, np.arange(len(boxes))
    core = box_weights(boxes, image.grid, margin=-0.15)
    dense = core @ maps.classes
    cosines = seen.points @ claimed.points.T
    overlaps = iou(boxes[:, None], image.boxes)
    company = (np.exp(6 * (cosines - 1)) * (overlaps < 0.2)) @ np.eye(prior.shape[1], dtype=np.float32)[
        image.classes
    ]
    classes = (prior * (company + 0.02) ** 0.5)[:, :-1].argmax(axis=1)
    same = classes[:, None] == image.classes
    owner = match(np.where(overlaps > np.where(same, 0.2, 0.35), overlaps + 0.2 * same, 0))
    is_own = owner[:, None] == np.arange(len(image.boxes))
    others, peers = ~is_own, same & ~is_own
    shared = intersections(boxes[:, None], image.boxes)
    inside, around = shared / areas(boxes)[:, None], shared / areas(image.boxes)

    def most(values: Floats, among: Bools) -> Floats:
        return (values * among).max(axis=1, initial=0)

    apart = peers & (overlaps < 0.2)
    rivals = iou(boxes[:, None], boxes) * (scores > scores[:, None])
    features = np.column_stack(
        [
            logit(scores.clip(0.005, 0.995)),
            np.log(dense[rows, classes] + 0.01),
            np.log(dense[:, -1] + 0.01),
            np.log(prior[rows, classes]) * 2,
            np.log(prior[:, -1] + 1e-3),
            np.log(1.001 - prior[rows, classes]) / 2,
            class_scores[rows, classes],
            2 * fit.summary[:, :4],
            10 * fit.summary[:, 4:],
            5 * most(cosines, apart),
            5 * (cosines * apart).sum(axis=1) / (apart.sum(axis=1) + 0.3),
            *(4 * most(values, among) for values in (overlaps, inside, around) for among in (peers, others)),
            4 * rivals.max(axis=1),
            evidence.size_features(boxes, classes, owner),
            4 * detected_overlap(image, boxes),
            (np.abs(boxes - [0, 0, 1, 1]) < 0.01).any(axis=1),
            3 * seen.points,
        ]
    ).astype(np.float32)
    is_claimed = most(overlaps, is_own & same) > 0.35
    return Candidates(
        boxes, classes, seen.points, features, np.full(len(boxes), image.fold), is_claimed, owner < 0
    )


@dataclass(frozen=True)
class MissingModel:
    networks: Networks
    head: NoisyLogistic

    @classmethod
    def fit(cls, proposals: Sequence[Candidates]) -> Self:
        every = joined(proposals)
        used = Candidates(*(column[every.is_claimed | every.is_free] for column in every))
        networks = Networks.fit(
            used.features,
            used.folds,
            lambda outputs, rows: expit(outputs) - used.is_claimed[rows, None],
            widths=(*HIDDEN, 1),
            steps=STEPS,
            noise=NOISE,
        )
        scores = networks.held_out(used.features, used.folds)
        head = NoisyLogistic(np.ones(1, np.float32), 0.0, np.ones(1, np.float32))
        return cls(networks, head.calibrated(scores[used.is_claimed], scores[used.is_free]))

    def __call__(self, proposals: Candidates) -> Floats:
        """The probability that each is an object, if it has no box."""
        scores = self.head.score(self.networks.held_out(proposals.features, proposals.folds))
        return expit(scores.astype(float) + logit(self.head.decoy_noise_rate))


def _nearest_claim(image: BoxedImage, boxes: Floats) -> Ints:
    """The claimed box that each may stand for, or −1."""
    return np.pad(iou(boxes[:, None], image.boxes), ((0, 0), (1, 0)), constant_values=0.1).argmax(axis=1) - 1
