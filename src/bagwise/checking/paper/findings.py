"""MIRRORING as a check. Its correlations alone set the order; decoys only turn them into probabilities."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from bagwise.checking.classifier import NoisyLogistic, Reliability, Trial
from bagwise.checking.features import decoy_sets
from bagwise.checking.paper.mirroring import Mirroring
from bagwise.checking.scores import MISSING_PER_IMAGE, PairScores, Scores
from bagwise.core.arrays import Bools, Floats, Ints, highest
from bagwise.core.sparse import Pairs, TagMatrix, row_of

REFERENCES = 4096
"""Where the paper's accuracy levels off."""
PRIOR = NoisyLogistic(weights=np.array([10], np.float32), bias=0.0, spreads=np.array([0.1], np.float32))
MOST_FAULTS = 0.1
"""Colour and texture say nothing of many sound tags, which a fit would count as faults."""
Histograms = Mapping[str, Floats]


@dataclass(frozen=True)
class Correlations:
    claims: Floats
    """Per tag."""
    decoys: Floats
    decoy_words: Ints
    best: Floats
    """Shape (images, 3): of the likeliest unclaimed words, `best_words`; −∞ where there are fewer."""
    best_words: Ints


class Verifier:
    """MIRRORING fitted to the tagged images of a collection. Those with one number in `groups` are copies."""

    def __init__(self, histograms: Histograms, tags: TagMatrix, groups: Ints, word_distances: Floats) -> None:
        self._histograms, self._tags, self._rng = histograms, tags, np.random.default_rng(0)
        self._is_tagged = np.diff(tags.indptr) > 0
        tagged = tags[np.flatnonzero(self._is_tagged)]
        self._model = Mirroring(range(tags.shape[1]), word_distances, k=REFERENCES)
        self._model.fit(_rows(histograms, self._is_tagged), _sets(tagged), groups=groups[self._is_tagged])

        self._own = own = self._correlations(None, tagged)
        self._own_sets = self._model.score_sets()
        swapped = decoy_sets(tagged, tagged, rng=self._rng)
        swapped_sets = self._model.score_sets(_sets(swapped))[np.diff(swapped.indptr) > 0]

        self._wrong = _calibrated(own.claims, own.decoys)
        # A dropped tag is proposed only if it is among the best, so only those claims can stand for one.
        would_be_listed = own.claims >= own.best[Pairs.of(tagged).image, -1]
        self._missing = _calibrated(-own.best[np.isfinite(own.best)], -own.claims[would_be_listed])
        self._mismatch = _calibrated(self._own_sets, swapped_sets)
        self.reliability = Reliability.of(
            Trial(own.claims, own.decoys, self._wrong),
            Trial(self._own_sets, swapped_sets, self._mismatch),
            tag_words=tags.indices,
            decoy_words=own.decoy_words,
            words=tags.shape[1],
        )

    def score_own(self) -> Scores:
        """Each tagged image is left out with its group. The untagged ones are new to the model."""
        own, is_tagged = self._own, self._is_tagged
        shape = len(is_tagged), own.best.shape[1]
        best, best_words, sets = np.zeros(shape, np.float32), np.zeros(shape, int), np.zeros(len(is_tagged))
        best[is_tagged], best_words[is_tagged], sets[is_tagged] = own.best, own.best_words, self._own_sets
        if not is_tagged.all():
            no_tags = self._tags[np.flatnonzero(~is_tagged)]
            rest = self._correlations(_rows(self._histograms, ~is_tagged), no_tags)
            best[~is_tagged], best_words[~is_tagged] = rest.best, rest.best_words
        return self._scores(self._tags, replace(own, best=best, best_words=best_words), sets, least_share=0)

    def score_new(self, histograms: Histograms, tags: TagMatrix, *, least_share: float) -> Scores:
        """Other images, of which at least `least_share` are taken to have a fault."""
        sets = self._model.score_sets(_sets(tags), histograms)
        return self._scores(tags, self._correlations(histograms, tags), sets, least_share=least_share)

    def _scores(self, tags: TagMatrix, found: Correlations, sets: Floats, *, least_share: float) -> Scores:
        (image, word), listed = Pairs.of(tags), np.isfinite(found.best)
        wrong = self._wrong.at_least(least_share).probability(found.claims[:, None])
        better = np.where(found.best[image, 0] > found.claims, found.best_words[image, 0], -1)
        missing = self._missing.probability(-found.best[listed, None])
        return Scores(
            tags=PairScores.of(image, word, wrong, suggestion=better),
            candidates=PairScores.of(listed.nonzero()[0], found.best_words[listed], missing),
            mismatch=self._mismatch.at_least(least_share).probability(sets[:, None]),
            lookalikes=np.empty((len(sets), 0), int),
            applies=TagMatrix(tags.shape),
        )

    def _correlations(self, images: Histograms | None, tags: TagMatrix) -> Correlations:
        """`None` stands for the fitted images."""
        in_use = self._model.tags_.indices
        unused = np.setdiff1d(np.arange(tags.shape[1]), in_use)
        parts = []
        for rows, scores in self._model.score_words_in_blocks(images):
            image, word = tags[rows].nonzero()
            claims = scores[image, word]
            scores[image, word] = scores[:, unused] = -np.inf
            decoy_words = self._rng.choice(in_use, len(image))
            decoys = scores[image, decoy_words]
            is_decoy = np.isfinite(decoys)
            best_words = highest(scores, MISSING_PER_IMAGE)
            best = np.take_along_axis(scores, best_words, axis=1)
            parts.append((claims, decoys[is_decoy], decoy_words[is_decoy], best, best_words))
        return Correlations(*map(np.concatenate, zip(*parts, strict=True)))


def _calibrated(observed: Floats, decoys: Floats) -> NoisyLogistic:
    model = PRIOR.calibrated(observed[:, None], decoys[:, None])
    return replace(model, noise_rate=min(model.noise_rate, MOST_FAULTS))


def _rows(histograms: Histograms, chosen: Bools) -> Histograms:
    return {name: values[chosen] for name, values in histograms.items()}


def _sets(tags: TagMatrix) -> list[list[int]]:
    """The model refuses an empty tag set, so any word stands in for one; its score is not used."""
    return [row_of(tags, row).tolist() or [0] for row in range(tags.shape[0])]
