"""The probabilities of the user's own model. The priors know nothing of it, so the collection weighs it."""

from typing import Self

import numpy as np

from bagwise.checking.evidence.base import Block, Features, TrainingSet, bounded_logit, log_ratio
from bagwise.checking.inputs import Images, Pairs


class OwnModelEvidence:
    name = "own model"

    def fit(self, data: TrainingSet, images: Images) -> Self:
        return self

    def features(self, block: Block, pairs: Pairs) -> Features:
        """Where the model gave no probability, both features are those of the word's usual rate."""
        if block.probabilities is None:
            return {}
        given, rate = block.probabilities[pairs], block.rate(pairs)
        given = np.where(np.isnan(given), rate, given)
        return {"odds": bounded_logit(given) - bounded_logit(rate), "ratio": log_ratio(given, rate)}
