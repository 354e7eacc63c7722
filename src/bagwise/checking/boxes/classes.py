"""What class a box holds, by the boxes of other images, by the classes' names, and by the user's detector.

The background is one more class, the last, so that a box around nothing is wrong too.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.boxes.confusions import meant_classes
from bagwise.checking.boxes.geometry import areas, box_weights, coverage, intersections, iou, sides
from bagwise.checking.boxes.inputs import TRULY_FAULTY, BoxedImage, drawn_to_usual, log_sides, selected
from bagwise.checking.boxes.noise import NoiseModel
from bagwise.checking.classifier import roc_aucs
from bagwise.checking.embedding import Ridge
from bagwise.core.arrays import Floats, Ints, spread, unit
from bagwise.core.parallel import map_on_threads
from bagwise.core.sparse import membership, row_of

SIZE_SHARE = 0.15
"""Of the likeness of two boxes, what their size and shape decide."""
LANDMARKS = 1000
"""Every image's boxes are multiplied by a square matrix of this side."""
SUPPORT_SCALE, FLOOR = 5, 0.02
"""The first gives support a spread of about one. Below the second, support is only noise."""
BACKGROUND_SHARE = 0.3
"""Boxes around nothing, for each claimed box."""
MOST_OF_A_GROUP = 300
"""Leaving a group out takes the cube of its boxes, and a video may be one group."""
MOST_SCORES = 2_000_000
"""Boxes times classes, on which the scores are weighed."""
EXPLAINED = 0.8
"""A tie looks like the person who wears it. A rival class loses this share of its odds where one of its
own boxes covers the box.
"""
EVIDENCE = ("look", "name", "detector")
SOURCES = np.array([0, 0, 0, 0, 0, 1, 1, 2])
"""The evidence that each score belongs to."""


class Crops(NamedTuple):
    """What is seen in each of some boxes."""

    points: Floats
    """Unit vectors of look, size and shape."""
    words: Floats
    """Cosines to the classes' names."""
    detected: Floats
    """The score that the user's detector gives each class there."""

    @classmethod
    def of(cls, image: BoxedImage, boxes: Floats) -> Self:
        whole = box_weights(boxes, image.grid)
        covered = coverage(boxes, image.grid)
        # What lies in a smaller box is more likely that thing than this one, as a cup on a table is.
        hidden = np.minimum((areas(boxes) < 0.7 * areas(boxes)[:, None]) @ covered, 1)
        weights = (whole + box_weights(boxes, image.grid, margin=-0.2)) * (1 - 0.8 * hidden)
        width, height = log_sides(boxes, image.aspect).T
        # As angles, so that a dot product falls with the difference in size and in shape.
        angles = np.column_stack([0.6 * (width + height), 1.2 * (width - height)])
        size = unit(np.hstack([np.cos(angles), np.sin(angles)]))
        points = np.hstack([unit(weights @ image.flat) * (1 - SIZE_SHARE) ** 0.5, size * SIZE_SHARE**0.5])

        masks = image.region_masks.reshape(len(image.region_masks), -1)
        shares = (weights @ masks.T) * (covered @ masks.T) / (masks.sum(axis=1) + 1e-6)
        words = shares / (shares.sum(axis=1, keepdims=True) + 1e-12) @ image.region_words

        found, detected = image.detections, np.zeros_like(words)
        closeness = ((iou(found.boxes[:, None], boxes) - 0.2) / 0.5).clip(0, 1)
        np.maximum.at(detected.T, found.classes, closeness * found.scores[:, None])
        return cls(points, words, detected)


class CropSample(NamedTuple):
    points: Floats
    words: Floats
    detected: Floats
    classes: Ints
    groups: Ints


def sample_crops(image: BoxedImage, chosen: Ints, rng: np.random.Generator) -> CropSample:
    """The `chosen` boxes of an image, and a few of the same sizes that lie clear of all its boxes."""
    size = sides(image.boxes[rng.choice(chosen, 4 * len(chosen))])
    starts = rng.random(size.shape, np.float32) * (1 - size)
    moved = np.hstack([starts, starts + size])
    is_clear = intersections(moved[:, None], image.boxes).max(axis=1) < 0.1 * areas(moved)
    empty = moved[is_clear][: int(BACKGROUND_SHARE * len(chosen) + rng.random())]
    ours, theirs = Crops.of(image, image.boxes), Crops.of(image, empty)
    points, words, detected = (np.vstack([a[chosen], b]) for a, b in zip(ours, theirs, strict=True))
    classes = np.append(image.classes[chosen], np.full(len(empty), words.shape[1]))
    return CropSample(points, words, detected, classes, np.full(len(classes), image.group))


@dataclass(frozen=True)
class ClassScores:
    """Scores of every class for a box. None of them has seen the box's group of images."""

    ridge: Ridge
    points: Floats
    classes: Ints
    groups: Ints
    usual_words: Floats
    relatives: Floats
    """How much each class's support says for each other one, by their names. It speaks for rare classes."""

    @classmethod
    def fit(cls, sample: CropSample, names: Floats) -> Self:
        centred = unit(names - names.mean(axis=0)) * names.any(axis=1, keepdims=True)
        relatives = np.exp(5 * (centred @ centred.T - 1)) * (1 - np.eye(len(names), dtype=np.float32))
        relatives /= relatives.sum(axis=0) + 1e-12
        ridge = Ridge.fit(
            sample.points, csr_array(membership(sample.classes, len(names) + 1).T), most_landmarks=LANDMARKS
        )
        usual_words = sample.words.mean(axis=0)
        return cls(
            ridge, sample.points, sample.classes, sample.groups, usual_words, np.pad(relatives, (0, 1))
        )

    def support(self, points: Floats, group: int) -> Floats:
        """The ridge's output as if it had not learnt from `group`: ŷ − H_xg (I − H_gg)⁻¹ (y_g − ŷ_g)."""
        ridge, own, count = self.ridge, np.flatnonzero(self.groups == group), len(points)
        features = ridge.features(np.vstack([points, self.points[own]]))
        predicted, hat = (
            features @ ridge.weights + ridge.means,
            features @ features[count:].T + 1 / ridge.count,
        )
        residuals = -predicted[count:]
        residuals[np.arange(len(own)), self.classes[own]] += 1
        unexplained = 1.001 * np.eye(len(own), dtype=np.float32) - hat[count:]
        return predicted[:count] - hat[:count] @ np.linalg.solve(unexplained, residuals)

    def __call__(self, seen: Crops, group: int) -> Floats:
        """Shape (boxes, classes + 1, scores). The factors give each score a spread of about one."""
        support = self.support(seen.points, group)
        examples = np.bincount(self.classes[self.groups != group], minlength=support.shape[1])
        words = np.pad(50 * (seen.words - self.usual_words), ((0, 0), (0, 1)))
        scores = np.broadcast_arrays(
            SUPPORT_SCALE * support,
            np.log(support.clip(0) + FLOOR),
            np.log((support @ self.relatives).clip(0) + FLOOR),
            np.log(examples + 0.5),
            np.arange(len(examples)) == len(examples) - 1,
            words,
            words / np.sqrt(examples + 1),  # A name matters most where there are few examples.
            np.log1p(np.pad(seen.detected, ((0, 0), (0, 1))) / FLOOR),
        )
        return np.stack(scores, axis=2, dtype=np.float32)


@dataclass(frozen=True)
class ClassModel:
    scores: ClassScores
    noise: NoiseModel
    aucs: Floats
    """Per class: the chance that one of its boxes looks more like it than another box does."""

    @classmethod
    def fit(cls, sample: CropSample, names: Floats) -> Self:
        sample = selected(
            sample, np.concatenate([own[spread(len(own), MOST_OF_A_GROUP)] for own in _by_group(sample)])
        )
        scores, groups = ClassScores.fit(sample, names), _by_group(sample)
        most = max(len(groups) * MOST_SCORES // (len(sample.classes) * len(names)), 1)
        groups = [groups[at] for at in spread(len(groups), most)]
        rows = np.concatenate(groups)
        given = sample.classes[rows]

        def score_groups() -> Floats:
            parts = (selected(sample, own) for own in groups)
            return np.concatenate(
                list(map_on_threads(lambda part: scores(Crops(*part[:3]), part.groups[0]), parts))
            )

        held_out = score_groups()
        labels = meant_classes(given, held_out[..., 0] / SUPPORT_SCALE, sample.words[rows])
        if (labels != given).any():
            sample.classes[rows] = labels
            scores = ClassScores.fit(sample, names)
            held_out = score_groups()
        noise = NoiseModel.fit(held_out, given, suspected=labels)
        prior, is_given = noise.prior(held_out), labels[:, None] == np.arange(len(names) + 1)
        aucs, _ = roc_aucs(
            prior[is_given], prior[~is_given], labels, np.nonzero(~is_given)[1], len(names) + 1
        )
        cases = is_given.sum(axis=0)[:-1]
        return cls(scores, noise, drawn_to_usual(aucs[:-1], cases))

    def doubts(self, scores: Floats, boxes: Floats, classes: Ints) -> tuple[Floats, Ints, Ints]:
        """For the claimed boxes of one image: the first three columns of `checker.ClaimScores`."""
        rows, others = np.arange(len(classes)), self.noise.beliefs(scores, classes)
        right, others[rows, classes] = others[rows, classes], 0
        others *= 1 - EXPLAINED * _covered(boxes, classes, others.shape[1])
        others *= TRULY_FAULTY / (TRULY_FAULTY * others.sum(axis=1) + right)[:, None]
        wrong, rival = others.sum(axis=1), others.argmax(axis=1)
        lead = (scores[rows, rival] - scores[rows, classes]) * self.noise.weights
        evidence = (lead @ np.eye(len(EVIDENCE))[SOURCES]).argmax(axis=1)
        return wrong, np.where(rival == others.shape[1] - 1, -1, rival), evidence


def _covered(boxes: Floats, classes: Ints, count: int) -> Floats:
    """Shape (boxes, classes): the greatest share of each box that another box of each class covers."""
    shares, covered = intersections(boxes[:, None], boxes) / areas(boxes), np.zeros((count, len(boxes)))
    np.fill_diagonal(shares, 0)
    np.maximum.at(covered, classes, shares)
    return covered.T


def _by_group(sample: CropSample) -> list[Ints]:
    numbers, groups = np.unique(sample.groups, return_inverse=True)
    members = membership(groups, len(numbers))
    return [row_of(members, group) for group in range(len(numbers))]
