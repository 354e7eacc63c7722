"""From scores to probabilities, and from risks to a cut that keeps a promise about false alarms."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from bagwise.checking.scores import PairScores, Scores
from bagwise.core.arrays import Bools, Floats, Ints

ENOUGH_FOR_A_TAIL = 20
TAIL, LEAST_IN_TAIL = 0.1, 10
"""The tail is this share of trusted scores, but enough of them to tell its scale to within a third."""
ROBUST_TAIL = 0.3
"""Of scores that may hold faults, the tail starts lower, and its highest `TAIL` is not looked at."""
FAULTS, REACH = 0.02, 8
"""The share of faults, and over how many of the tail's scales their scores are taken to be spread."""
LEAST_SCALE = 0.1
"""Scores are in standard deviations or log odds. Where all scans are alike, a hair's breadth is no sign."""


class Tail(NamedTuple):
    """Honest scans' scores, as an exponential tail. No faults are needed to learn it."""

    start: float
    scale: float
    share: float
    """Of the scores, those above `start`."""

    @classmethod
    def of(cls, scores: Floats, *, trusted: bool) -> Self:
        """With too few scores, every probability is zero."""
        if len(scores) < ENOUGH_FOR_A_TAIL:
            return cls(math.inf, 1, 1)
        if trusted:
            start, *above = np.sort(scores)[-1 - max(round(TAIL * len(scores)), LEAST_IN_TAIL) :].tolist()
            return cls(start, max(float(np.mean(above)) - start, LEAST_SCALE), len(above) / len(scores))
        start, end = np.quantile(scores, [1 - ROBUST_TAIL, 1 - TAIL]).tolist()
        return cls(start, max((end - start) / math.log(ROBUST_TAIL / TAIL), LEAST_SCALE), ROBUST_TAIL)

    def probability(self, scores: Floats) -> Floats:
        """Bayes' rule, between that tail and faults whose scores are spread evenly."""
        beyond = (scores.astype(np.float64) - self.start) / self.scale
        return np.asarray(expit(beyond + math.log(FAULTS / REACH / self.share)))


LOG_ODDS = Tail(0, 1, FAULTS / REACH)
"""For scores that are log odds already."""


def tag_risks(scores: Scores, consignments: Ints, judged: Bools, *, sets_judged: bool) -> Floats:
    """At each consignment's first view, the highest probability of a fault that the check of tags gives it.

    Goods are there if any view shows them. So the least doubtful view decides on what is declared, and the
    most doubtful on what is not.
    """
    tags, candidates = (pairs.take(judged[pairs.word]) for pairs in (scores.tags, scores.candidates))
    risks, scans = (
        np.zeros(len(consignments)),
        np.unique(scores.tags.image if sets_judged else tags.image[:0]),
    )
    np.maximum.at(risks, consignments[candidates.image], candidates.probability)
    for claims in (tags, PairScores.of(scans, np.zeros(len(scans), int), scores.mismatch[scans])):
        items, item = np.unique([consignments[claims.image], claims.word], axis=1, return_inverse=True)
        least = np.ones(items.shape[1])
        np.minimum.at(least, item.ravel(), claims.probability)
        np.maximum.at(risks, items[0], least)
    return risks


def needed_for(false_alarms: float) -> int:
    """The fewest honest risks from which so small a share can be promised."""
    return math.ceil(1 / false_alarms - 1e-9) - 1


def conformal_cut(honest: Floats, false_alarms: float) -> float:
    """A new risk that is exchangeable with the `honest` ones lies above this with at most that chance.

    It is the ⌈(n + 1)(1 − α)⌉-th smallest of them (Vovk et al. 2005). With fewer than are `needed_for` α
    there is no such one, and it is the largest, for which the chance is 1 / (n + 1).
    """
    above = max(math.floor((len(honest) + 1) * false_alarms + 1e-9), 1)
    return float(np.sort(honest)[-min(above, len(honest))])
