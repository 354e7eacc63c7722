"""What the tags of similar images say of a word, and of the words that resemble it."""

import numpy as np

from bagwise.checking.evidence.base import Block, Evidence, Features, log_ratio
from bagwise.core.sparse import Pairs

SHARPNESS = 8
"""A neighbour's vote halves for each 0.09 by which its cosine trails the nearest one's."""


class NeighbourEvidence(Evidence):
    name = "neighbours"

    def features(self, block: Block, pairs: Pairs) -> Features:
        count, others, words = block.count(pairs), block.others[pairs.image], block.data.words
        seen, rate, carried = count > 0, block.rate(pairs), block.carried(pairs)
        support, similarities = block.support[pairs] * seen, block.near.similarities[pairs.image]
        weights = np.exp(SHARPNESS * (similarities - similarities[:, :1]))
        votes = (carried * weights).sum(axis=1) / (weights.sum(axis=1) + 0.05)
        # The support of the words that resemble each word, beyond what is usual for them.
        usual, spread = block.data.ridge.means, np.sqrt(block.rates + np.float32(1 / len(block.data)))
        related = (words.kin @ ((block.support - usual) / spread).T).T[pairs]
        # Where text can be compared with the image, merely similar words add nothing to it; siblings do.
        needs_relatives = (words.hierarchy.families >= 0) | (words.readable == 0)
        return {
            "count": np.log(rate),
            "examples": count / (count + 3),
            "support": support.clip(0, 1),
            "support ratio": log_ratio(support, rate) * seen,
            "support surprise": np.arcsinh(4 * (support - count / others) / np.sqrt(rate * (1 - rate))),
            "vote": votes,
            "vote ratio": log_ratio(votes, rate) * seen,
            "nearest carrier": (similarities.clip(0) * carried).max(axis=1),
            "nearest image": similarities[:, 0].clip(0),
            "similar words": related,
            "relatives": related * needs_relatives[pairs.word],
        }
