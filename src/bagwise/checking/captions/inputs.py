"""Captions with their images, as the two checks take them, and the weights that were fitted beforehand."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from bagwise.checking.duplicates import NeighbourGraph
from bagwise.checking.evidence.base import Features
from bagwise.core.arrays import Floats, Ints, blocks, unit
from bagwise.core.encoded import Images
from bagwise.core.sparse import membership

Encode = Callable[[Sequence[str]], Floats]
FILE = files(__package__) / "priors.json"
"""Written by `benchmarks/captions.py fit`. It names the data that it was fitted on."""
HALF_TRUST = 20
"""With this many other images, what they say counts half."""
SURE = 3.0
"""Log-odds of 95%, past which a matter is settled for all purposes."""
USUAL_SHARE, USUAL_CASES = 0.03, 50
"""A share of faults is estimated as if `USUAL_SHARE` had been seen on so many captions."""


class TextEncoders(NamedTuple):
    """Each gives a unit vector for each text."""

    sentences: Encode
    looks: Encode
    """Of single words. Like `sentences`, they lie in the space of the images."""
    meanings: Encode


class Passage(NamedTuple):
    """A caption, or as much of a long one as the encoder takes."""

    caption: int
    words: Sequence[str]
    visible: Sequence[bool]


@dataclass(frozen=True, kw_only=True)
class Captions:
    passages: Sequence[Passage]
    """Every caption has at least one."""
    image: Ints
    """Of each caption, as a position in `images` and `graph`."""
    images: Images
    graph: NeighbourGraph
    encoders: TextEncoders

    def __len__(self) -> int:
        return len(self.image)

    @cached_property
    def owners(self) -> Ints:
        """The caption of each passage."""
        return np.array([passage.caption for passage in self.passages])

    @cached_property
    def texts(self) -> list[str]:
        """Of each passage."""
        return [" ".join(passage.words) for passage in self.passages]

    @cached_property
    def passage_vectors(self) -> Floats:
        return self.encoders.sentences(self.texts)

    @cached_property
    def fits(self) -> Floats:
        """Each passage's cosine to its image, less the median one."""
        parts = blocks(len(self.passages), 4096)
        cosines = np.concatenate(
            [
                np.vecdot(self.passage_vectors[part], self.seen(self.image[self.owners[part]]))
                for part in parts
            ]
        )
        return np.asarray(cosines - np.median(cosines))

    @cached_property
    def trust(self) -> float:
        """From 0 to 1: how far the other images can say what is usual."""
        others = len(np.unique(self.graph.groups[self.image])) - 1
        return others / (others + HALF_TRUST)

    def pooled(self, of_passages: Floats) -> Floats:
        """A unit vector for each caption, from those of its passages."""
        return unit(membership(self.owners, len(self)) @ of_passages)

    def seen(self, positions: Ints) -> Floats:
        """These images' unit vectors in the space of words."""
        return unit(self.images.encoder.text_part(self.images.vectors[positions]))


def weighed(features: Features, weights: dict[str, float]) -> Floats:
    """The sum of each feature times its weight, and the weight `bias`."""
    return np.asarray(weights["bias"] + sum(weights[name] * values for name, values in features.items()))


def share_of_faults(log_ratios: Floats, weights: Floats) -> float:
    """The likeliest share, given each case's ratio of a fault to none, by expectation-maximisation."""
    share = USUAL_SHARE
    for _ in range(50):
        faults = float(weights @ expit(log_ratios + logit(share)))
        share = (faults + USUAL_SHARE * USUAL_CASES) / (float(weights.sum()) + USUAL_CASES)
    return share


@cache
def pretrained() -> dict[str, dict[str, float]]:
    """The weights of `whole`, `proposed` and `tried`."""
    return dict(json.loads(FILE.read_bytes())["weights"])
