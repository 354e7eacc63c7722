"""Whether a box fits: one network says of each of its edges how far off the object's edge is.

It learns from the claimed boxes and from decoys of them.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import softmax

from bagwise.checking.boxes.geometry import decoy_boxes, iou, on_image, sides
from bagwise.checking.boxes.inputs import TRULY_FAULTY, BoxedImage, drawn_to_usual
from bagwise.checking.boxes.network import Networks
from bagwise.checking.boxes.profiles import INWARDS, EdgeEvidence, edge_offsets
from bagwise.checking.classifier import NoisyLogistic, roc_aucs
from bagwise.core.arrays import Bools, Floats, Ints

OFFSETS = np.array([-0.6, -0.4, -0.25, -0.12, 0, 0.12, 0.25, 0.4, 0.6], np.float32)
"""What the network chooses from: how far inwards the edge should move, in shares of the box's side."""
IN_PLACE = len(OFFSETS) // 2
DECOYS_EACH, DECOY_OVERLAP = 5, (0.2, 0.75)
"""Wider than `LOOSE_BELOW`, so that it also learns to mend a box that is nearly right."""
LOOSE_BELOW = 0.6
"""The IoU with the true box below which a box is loose. Careful people agree to about 0.85."""
WORTH_MENDING = 0.1
"""A less doubtful box is moved one step, and not three."""
HIDDEN, STEPS, NOISE = (128, 64), 600, 0.2
"""Twice the steps, or more noise, find no more."""


class EdgeSample(NamedTuple):
    """A row per claimed box or decoy."""

    features: Floats
    folds: Ints
    classes: Ints
    offsets: Floats
    overlap: Floats
    """With the claimed box."""
    is_claimed: Bools
    support: Floats


def sample_edges(evidence: EdgeEvidence, chosen: Ints, rng: np.random.Generator) -> EdgeSample:
    """The `chosen` boxes of an image, and their decoys."""
    image, own = evidence.image, np.tile(chosen, 1 + DECOYS_EACH)
    claimed = image.boxes[own]
    decoys = decoy_boxes(claimed[len(chosen) :], overlap=DECOY_OVERLAP, rng=rng)
    boxes = np.vstack([claimed[: len(chosen)], decoys])
    return EdgeSample(
        features=evidence.features(boxes, image.classes[own], own).astype(np.float16),
        folds=np.full(len(own), image.fold),
        classes=image.classes[own],
        offsets=edge_offsets(boxes, claimed),
        overlap=iou(boxes, claimed),
        is_claimed=np.arange(len(own)) < len(chosen),
        support=detected_overlap(image, boxes),
    )


def detected_overlap(image: BoxedImage, boxes: Floats) -> Floats:
    """How well the user's detections agree with each box, and how sure are those that only partly do."""
    found = image.detections
    overlaps = iou(boxes[:, None], found.boxes)
    agreeing = [found.scores * overlaps, found.scores**0.5 * overlaps**3, found.scores * (overlaps > 0.25)]
    return np.stack([each.max(axis=1, initial=0) for each in agreeing], axis=1)


class Fit(NamedTuple):
    """A row per box."""

    moved: Floats
    """The box with each edge where it is expected."""
    doubts: Floats
    """Per edge: the negative log probability that it is in place."""
    slack: Floats
    """Per edge: how far off it is expected to be."""

    @property
    def summary(self) -> Floats:
        return _summary(self.doubts, self.slack)


@dataclass(frozen=True)
class EdgeModel:
    networks: Networks
    head: NoisyLogistic
    aucs: Floats
    """Per class: the chance that a claimed box seems to fit better than a loose decoy."""

    @classmethod
    def fit(cls, sample: EdgeSample, classes: int) -> Self:
        features, folds = sample.features.reshape(4 * len(sample.folds), -1), sample.folds.repeat(4)
        shares = [np.interp(sample.offsets.ravel(), OFFSETS, one) for one in np.eye(len(OFFSETS))]
        targets = np.stack(shares, axis=1, dtype=np.float32)
        networks = Networks.fit(
            features,
            folds,
            lambda outputs, rows: softmax(outputs, axis=1) - targets[rows],
            widths=(*HIDDEN, len(OFFSETS)),
            steps=STEPS,
            noise=NOISE,
        )
        chances = softmax(networks.held_out(features, folds), axis=1).reshape(-1, 4, len(OFFSETS))
        cases = np.hstack([_summary(*_doubts(chances)), sample.support])
        is_loose = sample.overlap < LOOSE_BELOW
        claimed, loose = cases[sample.is_claimed], cases[is_loose]
        spreads = cases.std(axis=0) + 1e-3
        head = NoisyLogistic(np.zeros_like(spreads), 0.0, spreads)
        for _ in range(2):
            head = head.refitted(claimed, loose, l2=3)
        head = replace(head, noise_rate=TRULY_FAULTY * head.noise_rate)
        of_each = sample.classes[sample.is_claimed], sample.classes[is_loose]
        aucs = roc_aucs(head.score(claimed), head.score(loose), *of_each, classes)
        return cls(networks, head, drawn_to_usual(*aucs))

    def __call__(self, evidence: EdgeEvidence, boxes: Floats, classes: Ints, own: Ints) -> Fit:
        features = evidence.features(boxes, classes, own).reshape(4 * len(boxes), -1)
        chances = softmax(self.networks(features, evidence.image.fold), axis=1).reshape(len(boxes), 4, -1)
        moved = on_image(boxes + chances @ OFFSETS * INWARDS * np.tile(sides(boxes), 2))
        return Fit(moved, *_doubts(chances))

    def doubts(self, evidence: EdgeEvidence, proposed: Floats) -> tuple[Floats, Floats]:
        """The probability that each claimed box is loose, and where it would fit better.

        A box between two things may slide onto the one that has a box. It then takes one of the `proposed`.
        """
        image, own = evidence.image, np.arange(len(evidence.image.boxes))
        if not len(own):
            return np.empty(0), image.boxes
        fit = self(evidence, image.boxes, image.classes, own)
        loose = self.head.probability(np.hstack([fit.summary, detected_overlap(image, image.boxes)]))
        better, own = fit.moved, own[loose > WORTH_MENDING]
        for _ in range(2 if len(own) else 0):
            better[own] = self(evidence, better[own], image.classes[own], own).moved
        for at in own:
            others = np.delete(image.boxes, at, axis=0)
            overlaps = iou(proposed, image.boxes[at]) * ~_is_taken(proposed, others)
            if _is_taken(better[at, None], others).all() and overlaps.max() > DECOY_OVERLAP[0]:
                better[at] = proposed[overlaps.argmax()]
        return loose, better


def _is_taken(boxes: Floats, others: Floats) -> Bools:
    return iou(boxes[:, None], others).max(axis=1, initial=0) > LOOSE_BELOW


def _doubts(chances: Floats) -> tuple[Floats, Floats]:
    return -np.log(chances[..., IN_PLACE] + 1e-6), chances @ np.abs(OFFSETS)


def _summary(doubts: Floats, slack: Floats) -> Floats:
    return np.column_stack([np.sort(doubts, axis=1), np.sort(slack, axis=1)])
