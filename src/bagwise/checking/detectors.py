"""What each word looks like as a region, learnt from whole-image tags.

This joins the two papers: a tag is true if some region shows it. Each word's detector is a linear
discriminant between all regions and the region of each carrier that the detector itself likes best.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagwise.checking.inputs import Images
from bagwise.checking.witnesses import Witnesses
from bagwise.core.arrays import Floats, Ints, spread
from bagwise.core.bags import Bags
from bagwise.core.parallel import map_on_threads

FOLDS = 4
ROUNDS = 3
FOCUS = 3.0
"""How sharply a bag is read through its best regions, per standard deviation of their scores."""
SHRINKAGE = 2.0
ENOUGH_CARRIERS = 8
CARRIERS_IN_ALL = 10_000
SAMPLE_BAGS = 300


@dataclass(frozen=True)
class Detectors:
    """A witness is judged by the detector that did not see its fold; a new image by one that saw all."""

    rows: Ints
    """Per word, its row below; or −1, the last row, which is zero."""
    directions: Floats
    """Shape (folds + 1, rows, width), scaled so that images' best scores have a spread of one."""
    offsets: Floats

    @classmethod
    def of(cls, images: Images, witnesses: Witnesses) -> Self:
        sample = images.bags(witnesses.faces[spread(len(witnesses), SAMPLE_BAGS)])
        centre = sample.vectors.mean(axis=0)
        centred = sample.vectors - centre
        scatter = centred.T @ centred / len(centred)
        scatter[np.diag_indices_from(scatter)] += SHRINKAGE * scatter.diagonal().mean() + 1e-9
        whitener = np.linalg.inv(scatter)
        words = (
            np.flatnonzero(witnesses.counts >= ENOUGH_CARRIERS)
            if sample.sizes.max() > 1
            else np.empty(0, int)
        )
        by_word, most = witnesses.tags.tocsc(), max(CARRIERS_IN_ALL // max(len(words), 1), 40)

        def learn(word: int) -> Floats:
            own = slice(*by_word.indptr[word : word + 2])
            chosen = spread(own.stop - own.start, most)
            carriers, trust = by_word.indices[own][chosen], by_word.data[own][chosen]
            heard = (carriers[:, None] % FOLDS != np.arange(FOLDS + 1)) * trust[:, None]
            return _discriminants(images.bags(witnesses.faces[carriers]), heard, centre, whitener)

        learnt = [*map_on_threads(learn, words.tolist()), np.zeros((FOLDS + 1, len(centre)), np.float32)]
        directions = np.stack(learnt, axis=1)
        few = sample.take(spread(len(sample), SAMPLE_BAGS // 2))
        best = np.stack(
            [np.maximum.reduceat(few.vectors @ fold.T, few.starts) for fold in directions], axis=1
        )
        spreads = best.std(axis=0) + 1e-6
        rows = np.full(len(witnesses.counts), -1)
        rows[words] = np.arange(len(words))
        return cls(rows, directions / spreads[..., None], best.mean(axis=0) / spreads)

    def widened(self, extra: int) -> Self:
        return replace(self, rows=np.pad(self.rows, (0, extra), constant_values=-1))

    def scores(self, bag: Floats, words: Ints, *, own: int) -> Floats:
        """Shape (words, regions). `own` is the image's witness, or −1."""
        fold, rows = own % FOLDS if own >= 0 else FOLDS, self.rows[words]
        return self.directions[fold, rows] @ bag.T - self.offsets[fold, rows, None]


def _discriminants(bags: Bags, heard: Floats, centre: Floats, whitener: Floats) -> Floats:
    """`heard` (bags, detectors) weighs each bag for each detector. Returns (detectors, width)."""
    shares = (heard / (heard.sum(axis=0) + 1e-6))[bags.owners]
    attention = np.ones_like(shares)
    for _ in range(ROUNDS):
        attention /= np.add.reduceat(attention, bags.starts)[bags.owners]
        pattern = (attention * shares).T @ bags.vectors - centre
        directions = pattern @ whitener
        usual_spread = np.sqrt(np.einsum("ij,ij->i", directions, pattern)) + 1e-6
        scores = bags.vectors @ directions.T * (FOCUS / usual_spread)
        attention = np.exp(np.maximum(scores - np.maximum.reduceat(scores, bags.starts)[bags.owners], -30))
    return directions
