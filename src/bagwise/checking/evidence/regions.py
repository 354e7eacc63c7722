"""What each word looks like as a region, learnt from whole-image tags.

This joins the two papers: a tag is true if some region shows it. A word's text, and then what its carriers
have in common, say where to look in an image. Ridge regression learns to tell what is found there in the
carriers from what is found in other images, which is what could be mistaken for it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.embedding import LARGE, main_axes
from bagwise.checking.evidence.base import Block, Features, TrainingSet, log_ratio
from bagwise.core.arrays import Bools, Floats, Ints, highest, spread
from bagwise.core.bags import Bags
from bagwise.core.encoded import Images
from bagwise.core.parallel import map_on_threads
from bagwise.core.sparse import Pairs

FOLDS = 16
"""A detector that misses one fold in so many is nearly as good as one that saw all."""
ENOUGH_CARRIERS, MOST_WORDS = 8, 100
"""Only the commonest words get a detector. With fewer examples, text tells as much."""
CARRIERS_IN_ALL, OTHERS_PER_CARRIER, SAMPLE_BAGS = 6000, 3, 500
"""These samples keep the time of the fit from growing with the collection. A large one, whose neighbours
say more, takes half the carriers."""
WIDTH, REGIONS_FOR_AXES = 192, 2000
"""Regions are projected onto so many axes, found from about ten regions each."""
ROUNDS = 3
"""The search has settled by then."""
FOCUS = 2.5
"""How sharply a bag is read through its best regions, per standard deviation of their scores."""
SHRINKAGE, PENALTY = 8.0, 1.5
"""The ridges of the search and of the detector. Scores change little within a factor of two of them."""
BACKGROUND = 0.7
"""The usual regions count, all together, as this many counter-examples for each example."""


class RegionEvidence:
    """A group is judged by the detector that did not see its fold; a new image by one that saw all."""

    name = "regions"
    rows_: Ints
    """Per word, its row below; or −1, the last row, which is zero. New words share one last entry."""
    directions_: Floats
    """Shape (folds + 1, rows, width). A region scores near 1 if it shows the word, and else near 0."""
    offsets_: Floats

    def fit(self, data: TrainingSet, images: Images) -> Self:
        sampled = spread(len(data), SAMPLE_BAGS)
        sample = images.bags(data.representatives[sampled])
        words = highest(data.counts, MOST_WORDS if sample.sizes.max() > 1 else 0)
        words = words[data.counts[words] >= ENOUGH_CARRIERS]
        self.rows_ = np.full(len(data.counts) + 1, -1)
        self.rows_[words] = np.arange(len(words))
        self.directions_ = np.zeros((FOLDS + 1, len(words) + 1, sample.vectors.shape[1]), np.float32)
        self.offsets_ = np.zeros(self.directions_.shape[:2], np.float32)
        if not len(words):
            return self
        background, by_word = BackgroundModel.of(sample), data.tags.tocsc()
        most = CARRIERS_IN_ALL // len(words) // (2 if len(data) > LARGE else 1)

        def learn(word: int) -> tuple[Floats, Floats]:
            own = slice(*by_word.indptr[word : word + 2])
            chosen = spread(own.stop - own.start, most)
            carriers, trust = by_word.indices[own][chosen], by_word.data[own][chosen]
            others = np.flatnonzero(~np.isin(sampled, by_word.indices[own]))
            others = others[spread(len(others), OTHERS_PER_CARRIER * most)]
            bags = images.bags(data.representatives[carriers])
            found = background.examples(bags, trust, data.words.contrasts[word], others)
            left_out = np.append(carriers, sampled[others]) % FOLDS == np.arange(FOLDS + 1)[:, None]
            return background.discriminants(found, np.pad(trust, (0, len(others))), left_out)

        for row, learnt in enumerate(map_on_threads(learn, words.tolist())):
            self.directions_[:, row], self.offsets_[:, row] = learnt
        return self

    def features(self, block: Block, pairs: Pairs) -> Features:
        present = self.rows_.take(pairs.word, mode="clip") >= 0
        best = block.best_region(pairs, self.scores, where=present)
        return {
            "detector": best,
            "detector ratio": log_ratio(best, block.rate(pairs)) * present,
            "detector present": present.astype(np.float32),
        }

    def scores(self, bag: Floats, words: Ints, group: int) -> Floats:
        """Shape (words, regions). `group` is the image's in the training set, or −1."""
        fold, rows = group % FOLDS if group >= 0 else FOLDS, self.rows_.take(words, mode="clip")
        return self.directions_[fold, rows] @ bag.T + self.offsets_[fold, rows, None]


@dataclass(frozen=True)
class BackgroundModel:
    """A collection's usual regions, against which a word's own have to stand out."""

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

    def examples(self, carriers: Bags, trust: Floats, text: Floats, others: Ints) -> Floats:
        """What looks most like a word in each of its carriers, and then in these `others` of the sample.

        The search starts from the word's text, and turns towards what the carriers have in common.
        """
        scores = carriers.vectors[:, len(self.centre) - len(text) :] @ text
        scores /= scores.std() + 1e-6
        for _ in range(ROUNDS):
            pattern = (trust @ _attention(carriers, scores)) @ carriers.vectors / trust.sum() - self.centre
            direction = self.whitener @ (pattern @ self.axes)
            direction /= np.sqrt(direction @ self.scatter @ direction) + 1e-6
            scores = carriers.vectors @ (self.axes @ direction)
        shown = (_attention(carriers, scores) @ carriers.vectors - self.centre) @ self.axes
        mistaken = _attention(self.bags, self.bags.vectors @ direction)[others] @ self.bags.vectors
        return np.vstack([shown, mistaken])

    def discriminants(self, examples: Floats, targets: Floats, left_out: Bools) -> tuple[Floats, Floats]:
        """Ridge regression, once without each row of `left_out` (fits, examples), by Woodbury's identity.

        Returns the weights (fits, width) and the offsets, for regions as they are stored.
        """
        design = np.column_stack([examples, np.ones(len(examples), np.float32)])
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
