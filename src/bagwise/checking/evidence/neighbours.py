"""What the tags of similar images say of a word, and of the words that resemble it."""

from typing import Self

import numpy as np

from bagwise.checking.evidence.base import Block, Features, TrainingSet, log_ratio
from bagwise.checking.inputs import Images, Pairs

SHARPNESS = 8
"""A neighbour's vote halves for each 0.09 by which its cosine trails the nearest one's."""


class NeighbourEvidence:
    name = "neighbours"

    def fit(self, data: TrainingSet, images: Images) -> Self:
        return self

    def features(self, block: Block, pairs: Pairs) -> Features:
        count, others, words = block.count(pairs), block.others[pairs.image], block.data.words
        seen, rate, carried = count > 0, block.rate(pairs), block.carried(pairs)
        support, similarities = block.support[pairs] * seen, block.near.similarities[pairs.image]
        weights = np.exp(SHARPNESS * (similarities - similarities[:, :1]))
        votes = (carried * weights).sum(axis=1) / (weights.sum(axis=1) + 0.05)
        # Where text can be compared with the image, merely similar words add nothing to it; siblings do.
        needs_relatives = (words.vectors.hierarchy.families >= 0) | (words.readable == 0)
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
            "similar words": block.related_support[pairs],
            "relatives": block.related_support[pairs] * needs_relatives[pairs.word],
        }
