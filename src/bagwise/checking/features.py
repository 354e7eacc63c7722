"""The cases that the heads judge and learn from, as tables of features: a block's tags, candidate words and
tag sets, and the decoys of each. Decoys are faults made on purpose, which show what real ones look like.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from bagwise.checking.classifier import Head
from bagwise.checking.embedding import Neighbours
from bagwise.checking.evidence.base import (
    Block,
    Evidence,
    Features,
    Queries,
    TrainingSet,
    bounded_log,
    bounded_logit,
    unclaimed,
)
from bagwise.checking.evidence.cooccurrence import CooccurrenceEvidence
from bagwise.core.arrays import Bools, Floats, Ints, highest
from bagwise.core.sparse import Pairs, TagMatrix, look_up, membership

CANDIDATES = 14
"""Per image, the unclaimed words that are weighed. A missing word that ranks lower is never flagged."""
APPLYING = 0.2
"""About what share of an image's tags and candidates apply to it."""
NEED_EXAMPLES = (
    *("neighbours/", "regions/", "cooccurrence/", "rival/", "first/"),
    *("text/trust", "text/region trusted"),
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
PLAUSIBLE = 0.3
"""The share of decoy words that often go with the image's tags. People confuse such words most."""
TRIES = 8
"""A word that the image has is drawn again. Few draws fail this often."""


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

    queries: Queries
    near: Neighbours
    tags: PairFeatures
    candidates: PairFeatures
    sets: Features


class BlockFeatures:
    def __init__(self, block: Block, evidence: Sequence[Evidence], applies: Head) -> None:
        self.block, self._evidence, self._applies = block, evidence, applies.expecting(APPLYING)
        words, own = block.data.words, block.probabilities
        # A cheap score chooses the words that are worth weighing.
        support = block.support if own is None else np.fmax(block.support, own)
        cheap = np.log(support.clip(0) + 0.3 * block.rates) + 0.6 * block.similarities * words.readable
        scores = unclaimed(cheap, block.tags @ words.hierarchy.implies, -np.inf)[:, : words.known]
        best = highest(scores, CANDIDATES)
        scores = np.take_along_axis(scores, best, axis=1)
        image, rank = np.nonzero(np.isfinite(scores))
        tags, candidates = self.alone(Pairs.of(block.tags), Pairs(image, best[image, rank]))
        self._would_be_candidate = cheap[tags.pairs] >= scores[tags.pairs.image, -1]

        self._first = np.zeros_like(block.support)  # Any other word is ruled out.
        for each in (tags, candidates):
            self._first[each.pairs] = each.first_probability
        self._context = CooccurrenceEvidence(block, self._first)
        tags = self.in_context(tags, np.arange(block.tags.nnz))
        candidates = self.in_context(candidates, np.full(len(image), -1))
        sets = self._of_sets(block.tags, tags)
        self.tables = FeatureTables(block.queries, block.near, tags, candidates, sets)

    def alone(self, *parts: Pairs) -> list[PairFeatures]:
        """Asking about several parts at once goes through each image's regions only once."""
        whole, ends = Pairs(*np.hstack(parts)), np.cumsum([len(pairs.word) for pairs in parts])
        features = {
            f"{evidence.name}/{name}": values
            for evidence in self._evidence
            for name, values in evidence.features(self.block, whole).items()
        }
        first = self._applies.probability(features)
        rows = zip(parts, map(slice, [0, *ends], ends), strict=True)
        return [PairFeatures(pairs, _where(features, own), first[own]) for pairs, own in rows]

    def in_context(self, found: PairFeatures, replaced: Ints) -> PairFeatures:
        """For words that each take the place of one of the block's tags, or of none if that is −1."""
        features = self._context.features(found.pairs, replaced, found.first_probability)
        return replace(found, in_context=features)

    def training_pairs(self, everyone: TagMatrix, *, each: int, rng: np.random.Generator) -> "TrainingPairs":
        """`everyone` holds the tag sets of all tagged images. Each tag gets up to `each` decoys."""
        queries, _, tags, candidates, sets = self.tables
        words, replaced = decoy_words(queries.tags, queries.data, each=each, rng=rng)
        # A tag's evidence is that of the same word missing from the rest of its tag set. But an image that
        # loses its only tag is untagged, except in a collection whose images can claim nothing.
        sizes, image = np.diff(queries.tags.indptr), tags.pairs.image
        droppable = self._would_be_candidate & (sizes[image] > np.diff(everyone.indptr).min().clip(0, 1))
        dropped = _evenly_by_image(np.flatnonzero(droppable), sizes[image], rng)
        swaps = [decoy_sets(queries.tags, everyone, rng=rng) for _ in range(each // 2)]
        alone, *of_swaps = self.alone(words, *map(Pairs.of, swaps))
        wrong = self.in_context(alone, replaced)
        swapped = [
            _where(self._of_sets(swap, own), np.diff(swap.indptr) * sizes > 0)
            for swap, own in zip(swaps, of_swaps, strict=True)
        ]
        cases = {
            "wrong": (_where(tags.features, tags.seen), wrong.features),
            "unseen": (tags.as_if_unseen, wrong.as_if_unseen),
            "missing": (candidates.features, _where(tags.features, dropped)),
            "applies": (candidates.alone, _where(tags.alone, self._would_be_candidate)),
            "mismatch": (_where(sets, sizes > 0), _joined(swapped)),
        }
        return TrainingPairs(cases, tags.pairs.word[tags.seen], words.word)

    def _of_sets(self, tags: TagMatrix, found: PairFeatures) -> Features:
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


@dataclass(frozen=True)
class TrainingPairs:
    cases: dict[str, tuple[Features, Features]]
    """By the name of the head: its observed cases, and its decoys."""
    tag_words: Ints
    decoy_words: Ints

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        sides = {head: zip(*(part.cases[head] for part in parts), strict=True) for head in parts[0].cases}
        return cls(
            {head: (_joined(observed), _joined(decoys)) for head, (observed, decoys) in sides.items()},
            np.concatenate([part.tag_words for part in parts]),
            np.concatenate([part.decoy_words for part in parts]),
        )


def decoy_words(
    tags: TagMatrix, data: TrainingSet, *, each: int, rng: np.random.Generator
) -> tuple[Pairs, Ints]:
    """Up to `each` wrong words for every tag, with the tag that each replaces."""
    claims = Pairs.of(tags)
    replaced = np.tile(np.arange(len(claims.word)), each)
    image, word = claims.image[replaced], claims.word[replaced]
    plausible = rng.random(len(replaced)) < PLAUSIBLE
    together = data.together
    by_frequency, by_context = (np.append(0, np.cumsum(v, dtype=float)) for v in (data.counts, together.data))
    taken = np.arange(len(replaced))
    for attempt in range(TRIES):
        chance = rng.random(len(taken))
        word[taken] = np.searchsorted(by_frequency, chance * by_frequency[-1], "right") - 1
        if attempt < TRIES - 2:  # Some words go with nothing but the image's own tags.
            mine, chance = taken[plausible[taken]], chance[plausible[taken]]
            friend = tags.indices[rng.integers(tags.indptr[image[mine]], tags.indptr[image[mine] + 1])]
            low, high = by_context[together.indptr[friend]], by_context[together.indptr[friend + 1]]
            drawn = np.searchsorted(by_context, low + chance * (high - low), "right") - 1
            word[mine] = together.indices[drawn]
        taken = taken[look_up(tags, image[taken], word[taken]) > 0]
    kept = np.setdiff1d(np.arange(len(replaced)), taken, assume_unique=True)
    return Pairs(image[kept], word[kept]), replaced[kept]


def decoy_sets(tags: TagMatrix, everyone: TagMatrix, *, rng: np.random.Generator) -> TagMatrix:
    """Another image's tag set for each row of `tags`; empty where it would add no word to the image's own."""
    others = everyone[rng.integers(everyone.shape[0], size=tags.shape[0])]
    differs = (others - others * tags).sum(axis=1) > 0
    decoys = TagMatrix(others * differs[:, None])
    decoys.eliminate_zeros()
    return decoys


def _evenly_by_image(tags: Ints, sizes: Ints, rng: np.random.Generator) -> Ints:
    """The tags, repeated so that an image with many is no likelier to have lost one. `sizes` is per tag."""
    share = 1 / sizes[tags]
    return tags.repeat((share / share.mean() + rng.random(len(tags))).astype(int)) if len(tags) else tags


def _least(values: Floats, image: Ints, images: int) -> Floats:
    least = np.full(images, np.inf, np.float32)
    np.minimum.at(least, image, values.astype(np.float32))
    return np.where(np.isfinite(least), least, 0)


def _where(features: Features, chosen: Bools | Ints | slice) -> Features:
    return {name: values[chosen] for name, values in features.items()}


def _joined(tables: Sequence[Features]) -> Features:
    return {name: np.concatenate([features[name] for features in tables]) for name in tables[0]}
