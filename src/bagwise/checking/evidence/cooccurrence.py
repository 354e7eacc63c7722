"""The evidence that a word applies to an image, given the image's other tags.

It comes second, since it reads the first probabilities that all the other evidence gives.
"""

import numpy as np

from bagwise.checking.evidence.base import Block, Features, bounded_log, bounded_logit, log_ratio, unclaimed
from bagwise.core.arrays import Floats, Ints
from bagwise.core.bags import runs
from bagwise.core.sparse import Pairs, look_up

MOST_COMPARED = 48
"""A word is compared with at most this many of an image's tags, so that time is not quadratic in them."""


class CooccurrenceEvidence:
    """A pair's context is its image's tags, less the one that it replaces.

    `replaced` gives, for each pair, that tag's position among the block's, or −1 if it replaces none.
    """

    def __init__(self, block: Block, first: Floats) -> None:
        """`first` (images, words) says how likely each word is to apply, whatever the tags are."""
        self.block, self.sizes, self.claims = block, np.diff(block.tags.indptr), Pairs.of(block.tags)
        self._claimed = np.append(first[self.claims], 0)  # −1 reads the zero.
        self._outsiders = unclaimed(first, block.tags, 0)
        self._left_over = self._outsiders.sum(axis=1)
        self._second, self._first = np.partition(np.pad(self._outsiders, [(0, 0), (1, 0)]), -2)[:, -2:].T

    def features(self, pairs: Pairs, replaced: Ints, first: Floats) -> Features:
        return self._rivals(pairs, replaced, first) | self._cooccurrence(pairs, replaced)

    def _rivals(self, pairs: Pairs, replaced: Ints, first: Floats) -> Features:
        """A word that probably applies, and that the context lacks, suggests that this one took its place."""
        image, own = pairs.image, self._outsiders[pairs]
        freed = self._claimed[replaced] * (np.append(self.claims.word, -1)[replaced] != pairs.word)
        rival = np.maximum(np.where(own < self._first[image], self._first[image], self._second[image]), freed)
        return {
            "rival/probability": rival,
            "rival/odds": bounded_logit(rival),
            "rival/and own": rival * first,
            "rival/in all": np.log(self._left_over[image] - own + freed + 0.05),
        }

    def _cooccurrence(self, pairs: Pairs, replaced: Ints) -> Features:
        """How often the word goes with each tag of its context elsewhere, and how alike they are."""
        block, data, (image, word) = self.block, self.block.data, pairs
        compared = np.minimum(self.sizes[image], MOST_COMPARED)
        claim, pair = runs(block.tags.indptr[image], compared), np.arange(len(image)).repeat(compared)
        pair, claim = pair[claim != replaced[pair]], claim[claim != replaced[pair]]
        sizes = np.bincount(pair, minlength=len(image))

        def mean(values: Floats) -> Floats:
            return np.bincount(pair, values, len(image)) / np.maximum(sizes, 1)

        def most(values: Floats) -> Floats:
            greatest = np.zeros(len(image))
            greatest[sizes > 0] = np.maximum.reduceat(values, (np.cumsum(sizes) - sizes)[sizes > 0])
            return greatest

        count, others = block.count(pairs), block.others[image]
        other, other_count = self.claims.word[claim], block.count(self.claims)[claim]
        own = block.own[image, word][pair] * block.own[self.claims][claim]
        both = (look_up(data.together, word[pair], other) - own).clip(0) * (count[pair] > 0)
        likeness = look_up(data.words.similar, word[pair], other)
        information = np.log((both + 0.3) / ((count / others)[pair] * other_count + 0.3))
        predicted = log_ratio(mean(both / (other_count + 2)), block.rate(pairs))
        context = self.sizes[image] - (replaced >= 0)
        return {
            "cooccurrence/size": np.log1p(context),
            "cooccurrence/room": _room(data.by_size, context),
            "cooccurrence/fit": mean(self._claimed[claim]),
            "cooccurrence/doubt": mean(bounded_log(self._claimed[claim])),
            "cooccurrence/mean": mean(information),
            "cooccurrence/most": most(information),
            "cooccurrence/least": -most(-information),
            "cooccurrence/predicts": predicted * (count * sizes > 0),
            "cooccurrence/likeness most": most(likeness),
            "cooccurrence/likeness mean": mean(likeness),
        }


def _room(by_size: Ints, sizes: Ints) -> Floats:
    """The log odds, in this collection, of a tag set one word larger than each of `sizes`."""
    # The image itself is counted, which rare sizes would show.
    smoothed = np.pad(by_size, (0, sizes.max(initial=0) + 2)) + 1 + by_size.sum() / 50
    return np.log(smoothed[sizes + 1] / smoothed[sizes]) * (sizes > 0)
