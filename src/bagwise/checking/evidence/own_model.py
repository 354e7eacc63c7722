"""The probabilities of the user's own model. The priors know nothing of it, so the collection weighs it."""

import numpy as np

from bagwise.checking.evidence.base import Block, Evidence, Features, bounded_logit, log_ratio
from bagwise.core.sparse import Pairs


class OwnModelEvidence(Evidence):
    name = "own model"

    def features(self, block: Block, pairs: Pairs) -> Features:
        """Where the model gave no probability, both features are those of the word's usual rate."""
        assert block.probabilities is not None
        given, rate = block.probabilities[pairs], block.rate(pairs)
        given = np.where(np.isnan(given), rate, given)
        return {"odds": bounded_logit(given) - bounded_logit(rate), "ratio": log_ratio(given, rate)}
