"""The paper's test: given an image, pick its own tag set out of two (Boyd and Griffin, section 5.1).

`appearance` and `tag_distances` are both of shape (images, images), from `appearance_distances` and
`set_distances`.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bagwise.checking.paper.correlation import pearson, sums
from bagwise.core.arrays import Floats, Ints, blocks
from bagwise.core.errors import InputError
from bagwise.core.sparse import TagMatrix

TIE = 1e-6
"""Scores that differ by less are equal. With two references, every correlation is ±1 up to rounding."""


class Trials(NamedTuple):
    """For each trial, the image shown and the image whose tag set is offered as the wrong one."""

    images: Ints
    decoys: Ints


def tag_set_ids(tags: TagMatrix) -> Ints:
    """A number for each image, which is the same where their tag sets are."""
    ids: dict[frozenset[int], int] = {}
    sets = (frozenset(tags.indices[start:end].tolist()) for start, end in pairwise(tags.indptr))
    return np.array([ids.setdefault(tag_set, len(ids)) for tag_set in sets])


def draw_trials(ids: Ints, count: int, rng: np.random.Generator, *, among: Ints | None = None) -> Trials:
    """Draw images, and for each a decoy with another tag set. `ids` are from `tag_set_ids`."""
    among = np.arange(len(ids)) if among is None else among
    among = among[np.argsort(ids[among], kind="stable")]
    _, starts, kinds, sizes = np.unique(ids[among], True, True, True)
    if len(sizes) < 2:
        raise InputError("Too few of the images differ in their tags to draw trials. Add more varied images.")
    images = rng.integers(len(among), size=count)
    # Equal tag sets are now one run, which the decoy steps over.
    start, size = starts[kinds[images]], sizes[kinds[images]]
    decoys = rng.integers(len(among) - size)
    return Trials(among[images], among[decoys + size * (decoys >= start)])


def draw_references(trials: Trials, images: int, k: int, rng: np.random.Generator) -> Ints:
    """For each trial, k other images out of all the `images`. Shape (trials, k).

    They are in random order, so the first columns are a smaller random reference set.
    """
    references = np.empty((len(trials.images), k), np.min_scalar_type(images))
    for row, low, high in zip(references, np.minimum(*trials), np.maximum(*trials), strict=True):
        row[:] = rng.choice(images - 2, k, replace=False)
        row += row >= low
        row += row >= high
    return references


def trial_sums(appearance: Floats, tag_distances: Floats, trials: Trials, references: Ints) -> Floats:
    """The `sums` of each trial, for the right tag set and for the decoy. Shape (6, 2, trials).

    `references` is one set for every trial, of shape (k,), or one for each, of shape (trials, k).
    """
    offered = np.stack(trials)
    references = np.broadcast_to(references, (offered.shape[1], references.shape[-1]))
    parts = []
    for block in blocks(len(references), max(1, 2**16 // references.shape[1])):
        cells = offered[:, block, None] * len(appearance) + references[block]
        parts.append(sums(appearance.take(cells[0]), tag_distances.take(cells)))
    return np.concatenate(parts, axis=-1)


def outcomes(scores: Floats) -> Floats:
    """From scores of shape (2, trials): 1 where the right tag set wins, 0 where it loses, 0.5 for a tie."""
    lead = scores[0] - scores[1]
    return np.where(np.abs(lead) < TIE, 0.5, lead > 0)


def run_trials(appearance: Floats, tag_distances: Floats, trials: Trials, references: Ints) -> Floats:
    """MIRRORING's `outcomes`, whose mean is the paper's performance. Shape (trials,)."""
    return outcomes(pearson(*trial_sums(appearance, tag_distances, trials, references)))
