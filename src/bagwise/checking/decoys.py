"""Faults made on purpose, from which a collection learns what its real ones look like."""

import numpy as np

from bagwise.checking.evidence import Pairs
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.witnesses import Witnesses, look_up
from bagwise.core.arrays import Ints

PLAUSIBLE = 0.3
"""The share of decoy words that often go with the image's tags. People confuse such words most."""
TRIES = 8


def decoy_words(
    tags: TagMatrix, claims: Pairs, witnesses: Witnesses, *, each: int, rng: np.random.Generator
) -> tuple[Pairs, Ints]:
    """Up to `each` wrong words for every claim, with the claim that each replaces."""
    replaced = np.tile(np.arange(len(claims.word)), each)
    image, word = claims.image[replaced], claims.word[replaced]
    plausible = rng.random(len(replaced)) < PLAUSIBLE
    together = witnesses.together
    by_frequency, by_company = (
        np.append(0, np.cumsum(v, dtype=float)) for v in (witnesses.counts, together.data)
    )
    taken = np.arange(len(replaced))
    for attempt in range(TRIES):
        chance = rng.random(len(taken))
        word[taken] = np.searchsorted(by_frequency, chance * by_frequency[-1], "right") - 1
        if attempt < TRIES - 2:  # Some words go with nothing but the image's own tags.
            mine, chance = taken[plausible[taken]], chance[plausible[taken]]
            friend = tags.indices[rng.integers(tags.indptr[image[mine]], tags.indptr[image[mine] + 1])]
            low, high = by_company[together.indptr[friend]], by_company[together.indptr[friend + 1]]
            word[mine] = together.indices[
                np.searchsorted(by_company, low + chance * (high - low), "right") - 1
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
