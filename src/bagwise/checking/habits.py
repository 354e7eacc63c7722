"""Habits: one word given for another on some of its images.

A habit splits the images that look like the meant word between two words that exclude each other. The split
must be no accident, the two sides must look the same, and the words' text says which side is right.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import betainc, expit, gammainc, logit

from bagwise.checking.classifier import roc_auc
from bagwise.checking.embedding import row_of
from bagwise.checking.evidence.base import Queries
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.scores import LEAST_LISTED
from bagwise.core.arrays import Floats, Ints, spread
from bagwise.core.bags import runs

LEAST_CARRIERS, LEAST_MISTAKES, LEAST_SHARE = 8, 4, 0.1
"""Fewer examples do not show what a word looks like, and fewer mistakes are no pattern."""
LOOKS_LIKE, PLAINLY = 0.3, 0.6
"""An image looks like a word if it does more than this share of the word's own images, or plainly so."""
MOST_TOGETHER = 0.55
"""A word takes another's place if it stands beside it at most this many times as often as without it."""
LEANING, LEANING_IF_PLAIN = 0.66, 0.8
"""The AUC up to which two sides look the same. Close words, such as red and maroon, lie above it. Where the
text plainly speaks against the given word, its having been learnt from the suspects may explain more."""
POORER = 0.6
"""In standard deviations: a text that fits some images by this much less than others speaks against them."""
APART = 4
"""In log odds: how much more the suspects look like the meant word than the given word's other images do."""
MOST_CHANCE = 10
"""A split that accident gives more often than this is not looked at, whatever the text might say.
With under `LEAST_CARRIERS` suspects, the limit is once."""
SAMPLE = 200
"""Images per side of a test. More would not make it surer."""
STEPS = 12
"""Newton's method has converged by then."""


class Habit(NamedTuple):
    given: int
    meant: int
    share: float
    """Of the images that show the meant word."""


class Split(NamedTuple):
    """What is measured on three sets of images.

    The *named* ones look like the meant word and carry it. The *suspects* look like it, and carry the given
    word instead. The *rest* are the given word's other images.
    """

    named: int
    suspects: int
    rest: int
    chance: float
    """How many splits as clean as this one accident would give, among all the words that were tried."""
    is_only_name: bool
    """Whether the suspects are most of the look-alikes that lack the meant word."""
    leaning: float
    """The AUC with which the suspects can be told from the named images, less its sampling error."""
    apart: float
    given_fits: Floats
    """Its text's similarity to the named images, the suspects and the rest."""
    meant_fits: float
    """Its text's similarity to the suspects."""

    @property
    def is_habit(self) -> bool:
        """The less the text says, the less likely an accident must be."""
        named, suspects, rest = self.given_fits
        poorer, better = rest - suspects, self.meant_fits - suspects
        text_agrees = poorer > 0.65 * (rest - named) and self.meant_fits > POORER
        if self.leaning > (LEANING_IF_PLAIN if poorer > 3 * POORER and self.chance < 1 else LEANING):
            return False
        if text_agrees and min(poorer, better) > 2 * POORER:
            # A common word, such as grass, may be in the background of one shoot, where no text sees it.
            return self.chance < 1e-3 or self.suspects > max(self.named / 2, self.rest / 10)
        if text_agrees and poorer > POORER and better > POORER / 2:
            return self.chance < 0.05
        if text_agrees and min(poorer, better) > POORER / 2:
            return self.chance < 1e-8
        text_allows = better > 0 and suspects < 2 * POORER
        return text_allows and self.is_only_name and self.apart > APART and self.chance < 1e-4


@dataclass(frozen=True)
class HabitSearch:
    queries: Queries
    applies: csc_array
    """Shape (images, words): the probability that the word applies, whatever the tags are."""
    noise_rate: float
    """The share of the tags that are wrong. So many look-alikes carry another word with no habit at all."""

    def habits(self, tags: TagMatrix, by_word: csr_array) -> Iterator[Habit]:
        """`by_word` is the transpose of `tags`."""
        covers = self.queries.data.words.vectors.hierarchy.covers
        counts, is_tagged = np.diff(by_word.indptr), np.diff(tags.indptr) > 0
        tried = np.flatnonzero(counts >= LEAST_CARRIERS).tolist()
        for meant in tried:
            carriers = row_of(by_word, meant)
            alike = self._lookalikes(meant, carriers)
            is_named = np.isin(alike, carriers)
            named, unnamed = alike[is_named], alike[~is_named & is_tagged[alike]]
            beside, instead = (_counts(tags, images) for images in (named, unnamed))
            is_many = instead >= np.maximum(LEAST_MISTAKES, LEAST_SHARE * (len(named) + instead))
            rates = instead / (len(unnamed) + 1)
            for given in np.flatnonzero(is_many & (beside < MOST_TOGETHER * rates * len(named))).tolist():
                few, many, rate = beside[given], instead[given], rates[given]
                # The binomial tail, if the named images carried the given word as often as the others do.
                chance = betainc(len(named) - few, few + 1, 1 - rate) * len(tried)
                by_noise = self.noise_rate * len(alike) * counts[given] / (tags.nnz - counts[meant])
                is_noise = gammainc(many, by_noise) * len(tried) > 1e-3  # Poisson's tail.
                if (
                    chance > (MOST_CHANCE if many >= LEAST_CARRIERS else 1)
                    or is_noise
                    or covers[meant, given]
                ):
                    continue
                others = np.setdiff1d(row_of(by_word, given), carriers)
                sides = [named, np.intersect1d(others, unnamed), np.setdiff1d(others, unnamed)]
                if len(sides[2]) > 2 and self._split(meant, given, sides, chance, rate > 0.6).is_habit:
                    yield Habit(given, meant, min(many / (many + len(named)), 0.9))

    def probabilities(self, habit: Habit, named: Ints, carriers: Ints) -> Floats:
        """That each of the given word's `carriers` is one of the habit's mistakes.

        A logistic model learns what the meant word looks like from the `named` images, knowing that the
        habit's share of those that show it carry the other word (Ward et al. 2009, on presence-only data).
        """
        images = np.append(named, carriers)
        similarities = self.queries.text_similarities(images, np.array([habit.meant, habit.given]))
        design = np.column_stack([self._log_odds(habit.meant, images), similarities])
        design = np.column_stack([(design - design.mean(0)) / (design.std(0) + 1e-3), np.ones(len(images))])
        showing = min(len(named) / len(images) / (1 - habit.share), 0.98)
        weights = first = 3 * np.array([1, 0, 0, -np.quantile(design[:, 0], 1 - showing)])
        penalty, is_named = np.array([1, 1, 1, 0.01]), np.arange(len(images)) < len(named)
        for _ in range(STEPS):
            shows = expit(design @ weights)
            beliefs = np.where(is_named, 1, expit(design @ weights + np.log(habit.share)))
            slope = design.T @ (beliefs - shows) - penalty * (weights - first)
            curvature = design.T * (shows * (1 - shows)) @ design + np.diag(penalty)
            weights = weights + np.linalg.solve(curvature, slope)
        return beliefs[~is_named]

    def _lookalikes(self, word: int, carriers: Ints) -> Ints:
        least = min(expit(np.quantile(self._log_odds(word, carriers), LOOKS_LIKE)), PLAINLY)
        listed, applies = self._listed(word)
        return listed[applies >= least - 1e-6]

    def _split(self, meant: int, given: int, sides: list[Ints], chance: float, is_only_name: bool) -> Split:
        named, suspects, rest = sides = [side[spread(len(side), SAMPLE)] for side in sides]
        text = [self.queries.text_similarities(side, np.array([meant, given])) for side in sides]
        as_meant = [self._log_odds(meant, side) for side in sides]
        leaning = max(
            roc_auc(self._log_odds(given, suspects), self._log_odds(given, named)),
            roc_auc(text[1] @ [-1, 1], text[0] @ [-1, 1]),
            roc_auc(as_meant[0], as_meant[1]) - 0.05,  # The named ones were chosen for it.
        )
        error = np.sqrt((1 / len(named) + 1 / len(suspects)) / 12)  # Mann and Whitney's.
        far = as_meant[2] <= np.quantile(as_meant[2], 0.75)  # Not those that only just missed the cut.
        return Split(
            named=len(named),
            suspects=len(suspects),
            rest=len(rest),
            chance=chance,
            is_only_name=is_only_name,
            leaning=leaning - max(2 * error + 0.5 - LEANING, 0),
            apart=as_meant[1].mean() - as_meant[2].mean(),
            given_fits=np.array([text[0][:, 1].mean(), text[1][:, 1].mean(), text[2][far, 1].mean()]),
            meant_fits=text[1][:, 0].mean(),
        )

    def _log_odds(self, word: int, images: Ints) -> Floats:
        listed, applies = self._listed(word)
        column = np.zeros(self.applies.shape[0], np.float32)
        column[listed] = applies
        return logit(column[images].clip(LEAST_LISTED, 1 - LEAST_LISTED))

    def _listed(self, word: int) -> tuple[Ints, Floats]:
        own = slice(*self.applies.indptr[word : word + 2])
        return self.applies.indices[own], self.applies.data[own]


def _counts(tags: TagMatrix, images: Ints) -> Ints:
    """How many of the images carry each word."""
    own = runs(tags.indptr[images], tags.indptr[images + 1] - tags.indptr[images])
    return np.bincount(tags.indices[own], minlength=tags.shape[1])
