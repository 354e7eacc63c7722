"""Faults made on purpose, from which a collection learns what its real ones look like."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.evidence.base import Features, TrainingSet
from bagwise.checking.features import BlockFeatures
from bagwise.checking.inputs import Pairs, TagMatrix, look_up
from bagwise.core.arrays import Bools, Ints

PLAUSIBLE = 0.3
"""The share of decoy words that often go with the image's tags. People confuse such words most."""
TRIES = 8
"""A word that the image has is drawn again. Few draws fail this often."""


@dataclass(frozen=True, kw_only=True)
class TrainingPairs:
    """The observed cases and the decoys of each head, by its name."""

    observed: dict[str, Features]
    decoys: dict[str, Features]
    tag_words: Ints
    decoy_words: Ints

    @classmethod
    def of(cls, found: BlockFeatures, everyone: TagMatrix, *, each: int, rng: np.random.Generator) -> Self:
        """`everyone` holds the tag sets of all tagged images. Each tag gets up to `each` decoys."""
        block, tags, candidates = found.block, found.tags, found.candidates
        words, replaced = decoy_words(block.tags, block.data, each=each, rng=rng)
        # A tag's evidence is that of the same word missing from the rest of its tag set. But an image that
        # loses its only tag is untagged, except in a collection whose images can claim nothing.
        sizes, image = np.diff(block.tags.indptr), tags.pairs.image
        droppable = found.would_be_candidate & (sizes[image] > np.diff(everyone.indptr).min().clip(0, 1))
        dropped = _evenly_by_image(np.flatnonzero(droppable), sizes[image], rng)
        swaps = [decoy_sets(block.tags, everyone, rng=rng) for _ in range(each // 2)]
        alone, *of_swaps = found.alone_each(words, *map(Pairs.of, swaps))
        wrong = found.in_context(alone, replaced)
        swapped = [
            _where(found.of_sets(swap, own), np.diff(swap.indptr) * sizes > 0)
            for swap, own in zip(swaps, of_swaps, strict=True)
        ]
        observed = {
            "wrong": _where(tags.features, tags.seen),
            "unseen": tags.as_if_unseen,
            "missing": _where(candidates.features, block.tagged[candidates.pairs.image]),
            "applies": _where(candidates.alone, block.tagged[candidates.pairs.image]),
            "mismatch": _where(found.sets, sizes > 0),
        }
        decoys = {
            "wrong": wrong.features,
            "unseen": wrong.as_if_unseen,
            "missing": _where(tags.features, dropped),
            "applies": _where(tags.alone, found.would_be_candidate),
            "mismatch": _joined(swapped),
        }
        return cls(
            observed=observed, decoys=decoys, tag_words=tags.pairs.word[tags.seen], decoy_words=words.word
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            observed={head: _joined([part.observed[head] for part in parts]) for head in parts[0].observed},
            decoys={head: _joined([part.decoys[head] for part in parts]) for head in parts[0].decoys},
            tag_words=np.concatenate([part.tag_words for part in parts]),
            decoy_words=np.concatenate([part.decoy_words for part in parts]),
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
            word[mine] = together.indices[
                np.searchsorted(by_context, low + chance * (high - low), "right") - 1
            ]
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


def _where(features: Features, chosen: Bools | Ints) -> Features:
    return {name: values[chosen] for name, values in features.items()}


def _joined(tables: Sequence[Features]) -> Features:
    return {name: np.concatenate([features[name] for features in tables]) for name in tables[0]}
