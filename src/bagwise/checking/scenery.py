"""A collection's usual regions, against which a word's own have to stand out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.lexicon import in_words
from bagwise.checking.space import main_axes
from bagwise.core.arrays import Bools, Floats, Ints, spread
from bagwise.core.bags import Bags

WIDTH = 192
REGIONS_FOR_AXES = 2000
ROUNDS = 3
FOCUS = 2.5
"""How sharply a bag is read through its best regions, per standard deviation of their scores."""
SHRINKAGE = 8.0
PENALTY = 1.5
BACKGROUND = 0.7
"""The usual regions count, all together, as this many counter-examples for each sighting."""


@dataclass(frozen=True)
class Scenery:
    centre: Floats
    axes: Floats
    bags: Bags
    """A sample of images. On the axes, their regions have a mean square length of about one."""
    scatter: Floats
    whitener: Floats

    @classmethod
    def of(cls, sample: Bags) -> Self:
        centre = sample.vectors.mean(axis=0)
        few = sample.vectors[spread(len(sample.vectors), REGIONS_FOR_AXES)] - centre
        axes = main_axes(few, WIDTH) / np.sqrt(few.var(axis=0).sum() + np.float32(1e-9))
        regions = sample.vectors @ axes - centre @ axes
        scatter = regions.T @ regions / len(regions)
        whitener = np.linalg.inv(scatter + SHRINKAGE / len(centre) * np.eye(len(scatter), dtype=np.float32))
        return cls(centre, axes, Bags(regions, sample.sizes), scatter, whitener)

    def sightings(self, carriers: Bags, trust: Floats, text: Floats, others: Ints) -> Floats:
        """What looks most like a word in each of its carriers, and then in these `others` of the sample.

        The search starts from the word's text, and turns towards what the carriers have in common.
        """
        scores = in_words(carriers.vectors, len(text)) @ text
        scores /= scores.std() + 1e-6
        for _ in range(ROUNDS):
            pattern = (trust @ _attention(carriers, scores)) @ carriers.vectors / trust.sum() - self.centre
            direction = self.whitener @ (pattern @ self.axes)
            direction /= np.sqrt(direction @ self.scatter @ direction) + 1e-6
            scores = carriers.vectors @ (self.axes @ direction)
        shown = (_attention(carriers, scores) @ carriers.vectors - self.centre) @ self.axes
        mistaken = _attention(self.bags, self.bags.vectors @ direction)[others] @ self.bags.vectors
        return np.vstack([shown, mistaken])

    def discriminants(self, sightings: Floats, targets: Floats, left_out: Bools) -> tuple[Floats, Floats]:
        """Ridge regression, once without each row of `left_out` (fits, sightings), by Woodbury's identity.

        Returns the weights (fits, width) and the offsets, for regions as they are stored.
        """
        design = np.column_stack([sightings, np.ones(len(sightings), np.float32)])
        gram, usual = design.T @ design, BACKGROUND * len(design)
        gram[:-1, :-1] += usual * self.scatter + PENALTY * np.eye(len(self.scatter), dtype=np.float32)
        gram[-1, -1] += usual
        solved = np.linalg.inv(gram) @ design.T
        weights = np.tile(solved @ targets, (len(left_out), 1))
        for own, held in zip(weights, left_out, strict=True):
            rest = np.eye(held.sum(), dtype=np.float32) - design[held] @ solved[:, held]
            own -= solved[:, held] @ np.linalg.solve(rest, targets[held] - design[held] @ own)
        directions = weights[:, :-1] @ self.axes.T
        return directions, weights[:, -1] - directions @ self.centre


def _attention(bags: Bags, scores: Floats) -> csr_array:
    """Shape (bags, regions): a softmax over each bag's own regions."""
    behind = scores - np.maximum.reduceat(scores, bags.starts)[bags.owners]
    weights = np.exp(np.maximum(FOCUS * behind, -30))
    weights /= np.add.reduceat(weights, bags.starts)[bags.owners]
    return csr_array((weights, np.arange(len(weights)), np.append(bags.starts, len(weights))))
