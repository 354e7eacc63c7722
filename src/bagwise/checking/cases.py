"""The evidence for a block of images, as one table per kind of case."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bagwise.checking.company import Company
from bagwise.checking.decoys import decoy_sets, decoy_words
from bagwise.checking.evidence import Figures, Pairs, View, unclaimed
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.sets import set_figures
from bagwise.checking.word_cases import WordCases
from bagwise.core.arrays import Ints, highest

CANDIDATES = 14


class Tables(NamedTuple):
    """What scoring needs of a block, without the large arrays that it was made from."""

    claims: WordCases
    candidates: WordCases
    sets: Figures


class Cases:
    """The tags of a block of images, the words that may be missing from them, and their tag sets."""

    def __init__(self, view: View, tags: TagMatrix) -> None:
        self.view, self.tags = view, tags
        promise = unclaimed(view.promise, tags, -np.inf)[:, : view.known.lexicon.known]
        best = highest(promise, CANDIDATES)
        promises = np.take_along_axis(promise, best, axis=1)
        image, rank = np.nonzero(np.isfinite(promises))
        claims = WordCases.of(view, Pairs.of(tags))
        candidates = WordCases.of(view, Pairs(image, best[image, rank]))
        self.would_be_candidate = view.promise[claims.pairs] >= promises[claims.image, -1]
        """Whether each tag would be among the candidates if it were dropped."""

        self.beliefs = np.zeros_like(view.promise)
        """Shape (images, words). A word that is neither claimed nor a candidate is ruled out."""
        self.beliefs[claims.pairs], self.beliefs[candidates.pairs] = claims.belief, candidates.belief
        self.company = Company(view, tags, self.beliefs)
        self.claims = self._in_company(claims, np.arange(len(claims.word)))
        self.candidates = self._in_company(candidates, np.full(len(image), -1))
        self.sets = set_figures(view, tags, claims, self.beliefs)

    @property
    def tables(self) -> Tables:
        return Tables(self.claims, self.candidates, self.sets)

    def decoy_words(self, *, each: int, rng: np.random.Generator) -> WordCases:
        pairs, replaced = decoy_words(
            self.tags, self.company.claims, self.view.known.witnesses, each=each, rng=rng
        )
        return self._in_company(WordCases.of(self.view, pairs), replaced)

    def decoy_sets(self, everyone: TagMatrix, *, rng: np.random.Generator) -> Figures:
        swapped = decoy_sets(self.tags, everyone, rng=rng)
        figures = set_figures(self.view, swapped, WordCases.of(self.view, Pairs.of(swapped)), self.beliefs)
        real = (np.diff(swapped.indptr) > 0) & (self.company.sizes > 0)
        return {name: values[real] for name, values in figures.items()}

    def _in_company(self, cases: WordCases, replaced: Ints) -> WordCases:
        return replace(cases, in_company=self.company.figures(cases.pairs, replaced, cases.belief))
