"""What each word looks like as a region, learnt from whole-image tags.

This joins the two papers: a tag is true if some region shows it. A word's text, and then what its carriers
have in common, say where to look in an image. Ridge regression learns to tell what is found there in the
carriers from what is found in other images, which is what could be mistaken for it.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bagwise.checking.inputs import Images
from bagwise.checking.scenery import Scenery
from bagwise.checking.witnesses import Witnesses
from bagwise.core.arrays import Floats, Ints, highest, spread
from bagwise.core.parallel import map_on_threads

FOLDS = 16
ENOUGH_CARRIERS = 8
MOST_WORDS = 100
"""Only the commonest words get a detector. With fewer examples, text tells as much."""
CARRIERS_IN_ALL = 6000
OTHERS_PER_CARRIER = 3
SAMPLE_BAGS = 500


@dataclass(frozen=True)
class Detectors:
    """A witness is judged by the detector that did not see its fold; a new image by one that saw all."""

    rows: Ints
    """Per word, its row below; or −1, the last row, which is zero."""
    directions: Floats
    """Shape (folds + 1, rows, width). A region scores near 1 if it shows the word, and else near 0."""
    offsets: Floats

    @classmethod
    def of(cls, images: Images, witnesses: Witnesses, texts: Floats) -> Self:
        """`texts` has a vector for each word, in the space of the regions' last columns."""
        sampled = spread(len(witnesses), SAMPLE_BAGS)
        sample = images.bags(witnesses.faces[sampled])
        words = highest(witnesses.counts, MOST_WORDS if sample.sizes.max() > 1 else 0)
        words = words[witnesses.counts[words] >= ENOUGH_CARRIERS]
        rows = np.full(len(witnesses.counts), -1)
        rows[words] = np.arange(len(words))
        directions = np.zeros((FOLDS + 1, len(words) + 1, sample.vectors.shape[1]), np.float32)
        offsets = np.zeros(directions.shape[:2], np.float32)
        if not len(words):
            return cls(rows, directions, offsets)
        scenery, by_word, most = Scenery.of(sample), witnesses.tags.tocsc(), CARRIERS_IN_ALL // len(words)

        def learn(word: int) -> tuple[Floats, Floats]:
            own = slice(*by_word.indptr[word : word + 2])
            chosen = spread(own.stop - own.start, most)
            carriers, trust = by_word.indices[own][chosen], by_word.data[own][chosen]
            others = np.flatnonzero(~np.isin(sampled, by_word.indices[own]))
            others = others[spread(len(others), OTHERS_PER_CARRIER * most)]
            found = scenery.sightings(images.bags(witnesses.faces[carriers]), trust, texts[word], others)
            folds = np.append(carriers, sampled[others]) % FOLDS
            left_out = folds == np.arange(FOLDS + 1)[:, None]
            return scenery.discriminants(found, np.pad(trust, (0, len(others))), left_out)

        for row, learnt in enumerate(map_on_threads(learn, words.tolist())):
            directions[:, row], offsets[:, row] = learnt
        return cls(rows, directions, offsets)

    def widened(self, extra: int) -> Self:
        return replace(self, rows=np.pad(self.rows, (0, extra), constant_values=-1))

    def scores(self, bag: Floats, words: Ints, *, own: int) -> Floats:
        """Shape (words, regions). `own` is the image's witness, or −1."""
        fold, rows = own % FOLDS if own >= 0 else FOLDS, self.rows[words]
        return self.directions[fold, rows] @ bag.T + self.offsets[fold, rows, None]
