"""The evidence for a block of images, as one table per kind of case."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagwise.checking.company import Company
from bagwise.checking.decoys import decoy_sets, decoy_words
from bagwise.checking.evidence import (
    Figures,
    Pairs,
    View,
    from_other_images,
    from_regions,
    from_text,
    unclaimed,
)
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.neighbours import membership
from bagwise.core.arrays import Bools, Floats, Ints, highest

CANDIDATES = 14
LOOKALIKES = 10
BY_EXAMPLES = ("support ratio", "similar words", "text", "region")
"""Evidence whose worth depends on how many other images carry the word."""
BY_FIT = ("support ratio", "vote ratio", "text")
"""Evidence that counts for more where the other tags show that the image is understood."""
FOR_UNSEEN_WORDS = (
    *("text", "text cosine", "text against words", "text against tags", "text readable"),
    *("region", "region cosine", "relatives", "likeness most", "likeness mean"),
)
"""The evidence that needs no other image to carry the word."""
EXTREME = ("support", "support ratio", "text", "detector")
POOLED = (
    *("support", "support ratio", "support surprise", "vote ratio", "similar words", "count"),
    *("text", "text against words", "text against tags", "text trusted", "region", "text readable"),
    *("detector", "detector by examples"),
)
"""A tag set's evidence is the mean of these over its tags, and the least and greatest of `EXTREME`."""


@dataclass(frozen=True)
class WordCases:
    """Pairs of an image and a word."""

    image: Ints
    word: Ints
    alone: Figures
    """The evidence that does not look at the image's other tags."""
    in_company: Figures
    carried: Floats

    @property
    def figures(self) -> Figures:
        return self.alone | self.in_company

    @property
    def seen(self) -> Bools:
        """Whether any other witness carries the word."""
        return self.alone["examples"] > 0

    @property
    def as_if_unseen(self) -> Figures:
        figures = self.figures
        return {name: figures[name] for name in FOR_UNSEEN_WORDS}

    @property
    def lookalikes(self) -> Ints:
        """How many of the image's nearest witnesses carry the word."""
        return (self.carried[:, :LOOKALIKES] > 0).sum(axis=1)


class Tables(NamedTuple):
    """What scoring needs of a block, without the large arrays that it was made from."""

    claims: WordCases
    candidates: WordCases
    sets: Figures


class Cases:
    """The tags of a block of images, the words that may be missing from them, and their tag sets."""

    def __init__(self, view: View, tags: TagMatrix) -> None:
        self.view, self.tags = view, tags
        self.company = Company(view, tags)
        claims = self.company.claims
        self.claims = self._word_cases(claims, replaced=np.arange(len(claims.word)))
        self.sets = _set_figures(view, tags, self.claims)

        promise = unclaimed(view.promise, tags, -np.inf)[:, : view.known.lexicon.known]
        best = highest(promise, CANDIDATES)
        promises = np.take_along_axis(promise, best, axis=1)
        image, rank = np.nonzero(np.isfinite(promises))
        self.candidates = self._word_cases(Pairs(image, best[image, rank]), replaced=np.full(len(image), -1))
        self.would_be_candidate = view.promise[claims.image, claims.word] >= promises[claims.image, -1]
        """Whether each tag would be among the candidates if it were dropped."""

    @property
    def tables(self) -> Tables:
        return Tables(self.claims, self.candidates, self.sets)

    def decoy_words(self, *, each: int, rng: np.random.Generator) -> WordCases:
        pairs, replaced = decoy_words(
            self.tags, self.company.claims, self.view.known.witnesses, each=each, rng=rng
        )
        return self._word_cases(pairs, replaced=replaced)

    def decoy_sets(self, everyone: TagMatrix, *, rng: np.random.Generator) -> Figures:
        swapped = decoy_sets(self.tags, everyone, rng=rng)
        sizes = np.diff(swapped.indptr)
        figures = _set_figures(self.view, swapped, self._word_cases(Pairs.of(swapped), replaced=None))
        return {name: values[(sizes > 0) & (self.company.sizes > 0)] for name, values in figures.items()}

    def _word_cases(self, pairs: Pairs, *, replaced: Ints | None) -> WordCases:
        carried = self.view.carried(pairs)
        named, detected = self.view.best_regions(pairs)
        alone = from_other_images(self.view, pairs, carried) | from_text(self.view, pairs, named)
        alone |= from_regions(self.view, pairs, detected, alone["support"])
        alone |= {f"{name} by examples": alone[name] * alone["examples"] for name in BY_EXAMPLES}
        # Where text can be compared with the image, merely similar words add nothing to it; siblings do.
        alone["relatives"] = alone["similar words"] * self.view.known.lexicon.needs_relatives[pairs.word]
        others = {}
        if replaced is not None:
            others = self.company.figures(pairs, replaced)
            others |= {f"{name} by company fit": alone[name] * others["company fit"] for name in BY_FIT}
            others["company mean by examples"] = others["company mean"] * alone["examples"]
        return WordCases(pairs.image, pairs.word, alone, others, carried)


def _set_figures(view: View, tags: TagMatrix, cases: WordCases) -> Figures:
    """One row per image. Company is no evidence here: a swapped tag set agrees with itself."""
    of_image = membership(cases.image, tags.shape[0])
    sizes = np.maximum(np.diff(tags.indptr), 1)
    sums = {name: of_image @ cases.alone[name] for name in POOLED}
    lacking = unclaimed(view.support, tags, 0)
    rival, left_over = lacking.max(axis=1).clip(0, 1), np.minimum(lacking, 1).sum(axis=1, where=lacking > 0.1)
    shared = (of_image @ cases.carried) / sizes[:, None]
    return {
        **{f"mean {name}": total / sizes for name, total in sums.items()},
        **{f"least {name}": _least(cases.alone[name], cases.image, len(sizes)) for name in EXTREME},
        **{f"most {name}": -_least(-cases.alone[name], cases.image, len(sizes)) for name in EXTREME},
        "rival ratio": np.log((sums["support"] / sizes + 0.03) / (rival + 0.03)),
        "rival promise": unclaimed(view.promise, tags, -3)[:, : view.known.lexicon.known].max(axis=1),
        "size": np.log(sizes),
        "rival": rival,
        "support covered": sums["support"] / (sums["support"] + left_over + 0.1),
        "nearest with the set": (view.near.similarities.clip(0) * shared).max(axis=1),
        "nearest image": view.near.similarities[:, 0].clip(0),
    }


def _least(values: Floats, image: Ints, images: int) -> Floats:
    least = np.full(images, np.inf, np.float32)
    np.minimum.at(least, image, values.astype(np.float32))
    return np.where(np.isfinite(least), least, 0)
