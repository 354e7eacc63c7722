"""All the evidence on a block of images, as one table for its tags, its candidate words and its tag sets.

A feature's name is that of its evidence, a slash, and its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from bagwise.checking.embedding import membership
from bagwise.checking.evidence.base import Block, Evidence, Features, bounded_log, bounded_logit, unclaimed
from bagwise.checking.evidence.cooccurrence import CooccurrenceEvidence
from bagwise.checking.inputs import Pairs, TagMatrix
from bagwise.checking.pretrained import PretrainedNetwork
from bagwise.core.arrays import Bools, Floats, Ints, highest

CANDIDATES = 14
"""Per image, the unclaimed words that are weighed. A missing word that ranks lower is never flagged."""
APPLYING = 0.2
"""About what share of an image's tags and candidates apply to it."""
NEED_EXAMPLES = (
    "neighbours/",
    "regions/",
    "cooccurrence/",
    "rival/",
    "first/",
    "text/trust",
    "text/region t",
)
NEED_NONE = ("neighbours/relatives", "cooccurrence/likeness")
"""The beginnings of the features that say nothing of a word that no other image carries; the exceptions."""
POOLED = (
    *(f"neighbours/{name}" for name in ("support", "support ratio", "support surprise", "vote ratio")),
    *(f"neighbours/{name}" for name in ("similar words", "count", "examples")),
    *(f"text/{name}" for name in ("similarity", "against words", "against tags", "trusted", "region")),
    *("text/readable", "regions/detector", "first/probability", "first/log probability"),
)
"""A tag set has the mean of these features, and of any that the priors lack."""
EXTREME = (
    *("neighbours/support", "neighbours/support ratio", "text/similarity", "regions/detector"),
    "first/log probability",
)
"""And the least and the most of these."""


@dataclass(frozen=True)
class PairFeatures:
    pairs: Pairs
    alone: Features
    """Those that do not look at the image's other tags."""
    first_probability: Floats
    """From those, and by the pretrained network, how likely the word is to apply."""
    in_context: Features = field(default_factory=dict)

    @property
    def features(self) -> Features:
        return self.alone | {"first/probability": self.first_probability} | self.in_context

    @property
    def seen(self) -> Bools:
        """Whether any other group carries the word."""
        return self.alone["neighbours/examples"] > 0

    @property
    def as_if_unseen(self) -> Features:
        return {
            name: values
            for name, values in self.features.items()
            if name.startswith(NEED_NONE) or not name.startswith(NEED_EXAMPLES)
        }


class FeatureTables(NamedTuple):
    """What scoring needs of a block, without the large arrays that it was made from."""

    tags: PairFeatures
    candidates: PairFeatures
    sets: Features


class BlockFeatures:
    def __init__(self, block: Block, evidence: Sequence[Evidence], applies: PretrainedNetwork) -> None:
        self.block, self._evidence, self._applies = block, evidence, applies
        words = block.data.words
        implied = block.tags @ words.vectors.hierarchy.implies
        scores = unclaimed(block.candidate_scores, implied, -np.inf)[:, : words.known]
        best = highest(scores, CANDIDATES)
        scores = np.take_along_axis(scores, best, axis=1)
        image, rank = np.nonzero(np.isfinite(scores))
        tags, candidates = self.alone_each(Pairs.of(block.tags), Pairs(image, best[image, rank]))
        self.would_be_candidate = block.candidate_scores[tags.pairs] >= scores[tags.pairs.image, -1]
        """Whether each tag would be among the candidates if it were dropped."""

        self._first = np.zeros_like(block.support)  # Any other word is ruled out.
        for each in (tags, candidates):
            self._first[each.pairs] = each.first_probability
        self._context = CooccurrenceEvidence(block, self._first)
        self.tags = self.in_context(tags, np.arange(block.tags.nnz))
        self.candidates = self.in_context(candidates, np.full(len(image), -1))
        self.sets = self.of_sets(block.tags, tags)

    @property
    def tables(self) -> FeatureTables:
        return FeatureTables(self.tags, self.candidates, self.sets)

    def alone(self, pairs: Pairs) -> PairFeatures:
        features = {
            f"{evidence.name}/{name}": values
            for evidence in self._evidence
            for name, values in evidence.features(self.block, pairs).items()
        }
        model = replace(self._applies.model, noise_rate=APPLYING)
        return PairFeatures(pairs, features, model.probability(self._applies.table(features)))

    def alone_each(self, *parts: Pairs) -> list[PairFeatures]:
        """Asking about several at once goes through each image's regions only once."""
        whole, ends = self.alone(Pairs(*np.hstack(parts))), np.cumsum([len(pairs.word) for pairs in parts])
        rows = [slice(end - len(pairs.word), end) for pairs, end in zip(parts, ends, strict=True)]
        return [
            PairFeatures(
                pairs, {name: each[own] for name, each in whole.alone.items()}, whole.first_probability[own]
            )
            for pairs, own in zip(parts, rows, strict=True)
        ]

    def of_sets(self, tags: TagMatrix, found: PairFeatures) -> Features:
        """A row per image: the mean and the extremes of its tags' features, and the words that it lacks.

        Co-occurrence is no evidence here, since another image's tag set agrees with itself.
        """
        near = self.block.near
        image, sizes = found.pairs.image, np.maximum(np.diff(tags.indptr), 1)
        features = found.features | {"first/log probability": bounded_log(found.first_probability)}
        of_image, new = membership(image, len(sizes)), self._applies.unknown(found.alone)
        sums = {name: of_image @ features[name] for name in (*POOLED, *new)}
        lacking = unclaimed(self._first, tags, 0)
        shared = (of_image @ self.block.carried(found.pairs)) / sizes[:, None]
        rival, left_over, claimed = lacking.max(axis=1), lacking.sum(axis=1), sums["first/probability"]
        return {
            **{f"mean {name}": total / sizes for name, total in sums.items()},
            **{f"least {name}": _least(features[name], image, len(sizes)) for name in EXTREME},
            **{f"most {name}": -_least(-features[name], image, len(sizes)) for name in EXTREME},
            "size": np.log(sizes),
            "rival": rival,
            "rival odds": bounded_logit(rival),
            "rivals in all": np.log(left_over + 0.1),
            "rivals outweighed": claimed / (claimed + left_over + 0.1),
            "nearest with the set": (near.similarities.clip(0) * shared).max(axis=1),
            "nearest image": near.similarities[:, 0].clip(0),
        }

    def in_context(self, found: PairFeatures, replaced: Ints) -> PairFeatures:
        """For words that each take the place of one of the block's tags, or of none if that is −1."""
        return replace(
            found, in_context=self._context.features(found.pairs, replaced, found.first_probability)
        )


def _least(values: Floats, image: Ints, images: int) -> Floats:
    least = np.full(images, np.inf, np.float32)
    np.minimum.at(least, image, values.astype(np.float32))
    return np.where(np.isfinite(least), least, 0)
