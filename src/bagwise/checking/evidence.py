"""The evidence that a word applies to an image, with the image's own witness always left out.

Every figure is computed in the same way for a real tag and for a decoy. If one saw the image's own tags, the
weights would learn that leak and nothing else.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bagwise.checking.detectors import Detectors
from bagwise.checking.inputs import Images, TagMatrix
from bagwise.checking.lexicon import Lexicon, in_words
from bagwise.checking.neighbours import Neighbours
from bagwise.checking.witnesses import Witnesses, look_up
from bagwise.core.arrays import Bools, Floats, Ints

Figures = dict[str, Floats]
"""One value per pair, by the name of the evidence."""

SIGLIP_SCALE = 100
USUAL_AGREEMENT = 1.2
LEAST_DOUBT = 0.02
"""No belief is taken as surer than this, either way, so that its logarithm stays bounded."""


@dataclass(frozen=True)
class Knowledge:
    """All that a collection teaches about words, before any weighing."""

    witnesses: Witnesses
    detectors: Detectors
    lexicon: Lexicon
    agreement: Floats
    """Per word, how well its text fits the witnesses that carry it, summed over them."""

    def region_scores(self, bag: Floats, words: Ints, *, own: int) -> tuple[Floats, Floats]:
        """Each (words, regions): the similarity to the word's text, and the score of its detector."""
        looks = self.lexicon.contrasts
        return looks[words] @ bag[:, bag.shape[1] - looks.shape[1] :].T, self.detectors.scores(
            bag, words, own=own
        )

    def grounded(self, *, own: int) -> Bools:
        """Per word: whether it has text, a relative, or more witnesses than the `own` that are left out."""
        spoken_for = self.lexicon.readable + self.lexicon.similar.sum(axis=1) > 0
        return spoken_for | (self.witnesses.counts > own + 1e-3)


class Pairs(NamedTuple):
    image: Ints
    """Counted from the start of the block."""
    word: Ints

    @classmethod
    def of(cls, tags: TagMatrix) -> "Pairs":
        """Every tag, in the order of the matrix."""
        return cls(np.arange(tags.shape[0]).repeat(np.diff(tags.indptr)), tags.indices)


class View:
    """A block of images, against every word. Arrays are (images, words)."""

    def __init__(
        self, known: Knowledge, images: Images, rows: Ints, *, points: Floats, own: Ints, near: Neighbours
    ) -> None:
        witnesses, lexicon = known.witnesses, known.lexicon
        self.known, self.near, self.witness = known, near, own
        fitted = (own >= 0).astype(np.float32)
        self.own = (witnesses.tags[own] * fitted[:, None]).toarray()
        self.others = np.maximum(len(witnesses) - fitted, 1)
        self.support = witnesses.ridge.predict(points, without=self.own, fitted=fitted)
        """How far the other images say that the word applies here; roughly a probability."""

        rates = (witnesses.counts + 1) / np.float32(len(witnesses) + 2)
        lift = (self.support - witnesses.ridge.means) / np.sqrt(rates + np.float32(1 / len(witnesses)))
        self.kin_support = (lexicon.kin @ lift.T).T

        self.fit = in_words(images.vectors[rows], images.text_width) @ lexicon.words.looks.T
        self.standard_fit = (self.fit - lexicon.scales[0]) / lexicon.scales[1]
        competing = np.flatnonzero(lexicon.readable[: lexicon.known])
        fits = self.standard_fit[:, competing]
        self.usual_fit = fits.sum(axis=1) / np.float32(len(competing) + 2)
        self.fit_norm = _log_mean_exp(SIGLIP_SCALE * self.fit[:, competing], np.ones(len(competing)))
        self.standard_norm = _log_mean_exp(2 * fits, rates[competing])
        self.bags = images.bags(rows)
        self.promise = np.log(self.support.clip(0) + 0.3 * rates) + 0.6 * self.standard_fit * lexicon.readable
        """A cheap score by which the words worth weighing are chosen."""

    def count(self, pairs: Pairs) -> Floats:
        """How many other witnesses carry the word."""
        count = self.known.witnesses.counts[pairs.word] - self.own[pairs.image, pairs.word]
        return np.where(count > 1e-3, count, 0)

    def rate(self, pairs: Pairs) -> Floats:
        """The share of the other witnesses that carry the word, kept away from zero and one."""
        return (self.count(pairs) + 1) / (self.others[pairs.image] + 2)

    def carried(self, pairs: Pairs) -> Floats:
        """Whether each of the image's nearest witnesses carries the word. Shape (pairs, neighbours)."""
        tags = look_up(self.known.witnesses.tags, self.near.positions[pairs.image], pairs.word[:, None])
        return tags * (self.near.similarities[pairs.image] > -1)

    def best_regions(self, pairs: Pairs) -> Floats:
        """Shape (2, pairs): the image's best region score for the word's text, and for its detector."""
        best, order = np.empty((2, len(pairs.image)), np.float32), np.argsort(pairs.image, kind="stable")
        by_image = np.split(order, np.searchsorted(pairs.image[order], np.arange(1, len(self.bags))))
        for bag, mine, own in zip(self.bags, by_image, self.witness.tolist(), strict=True):
            best[:, mine] = np.max(self.known.region_scores(bag, pairs.word[mine], own=own), axis=2)
        return best


def from_other_images(view: View, pairs: Pairs, carried: Floats) -> Figures:
    image, word = pairs
    count, others = view.count(pairs), view.others[image]
    seen, rate = count > 0, view.rate(pairs)
    support = view.support[image, word] * seen
    similarities = view.near.similarities[image]
    weights = np.exp(8 * (similarities - similarities[:, :1]))
    votes = (carried * weights).sum(axis=1) / (weights.sum(axis=1) + 0.05)
    return {
        "count": np.log(rate),
        "examples": count / (count + 3),
        "support": support.clip(0, 1),
        "support ratio": log_ratio(support, rate) * seen,
        "support surprise": np.arcsinh(4 * (support - count / others) / np.sqrt(rate * (1 - rate))),
        "vote": votes,
        "vote ratio": log_ratio(votes, rate) * seen,
        "nearest carrier": (similarities.clip(0) * carried).max(axis=1),
        "nearest image": similarities[:, 0].clip(0),
        "similar words": view.kin_support[image, word],
        # Where text can be compared with the image, merely similar words add nothing to it; siblings do.
        "relatives": view.kin_support[image, word] * view.known.lexicon.needs_relatives[word],
    }


def from_text(view: View, pairs: Pairs, best: Floats) -> Figures:
    image, word = pairs
    known, lexicon = view.known, view.known.lexicon
    fit, standard = view.fit[image, word], view.standard_fit[image, word]
    standard_best = (best - lexicon.scales[2, word]) / lexicon.scales[3, word] - view.usual_fit[image]
    # A word's text is trusted as far as it fits the other images that carry it.
    counts = known.witnesses.counts @ lexicon.readable
    usual = (known.agreement @ lexicon.readable + 10 * USUAL_AGREEMENT) / (counts + 10)
    elsewhere = known.agreement[word] - view.own[image, word] * standard
    trust = (elsewhere + 2 * usual) / (view.count(pairs) + 2)
    figures = {
        "text": standard - view.usual_fit[image],
        "text cosine": 40 * fit,
        "text against words": SIGLIP_SCALE * fit - view.fit_norm[image],
        "text against tags": 2 * standard - view.standard_norm[image],
        "region": standard_best,
        "region cosine": 40 * best,
        "text trust": trust,
        "text trusted": trust * (standard - view.usual_fit[image]),
        "region trusted": trust * standard_best,
        "text readable": np.ones_like(trust),
    }
    gate = lexicon.readable[word] * np.clip(np.maximum(trust, usual) / 0.5, 0, 1)
    return {name: values * gate for name, values in figures.items()}


def from_regions(view: View, pairs: Pairs, best: Floats) -> Figures:
    present = view.known.detectors.rows[pairs.word] >= 0
    return {
        "detector": best,
        "detector ratio": log_ratio(best, view.rate(pairs)) * present,
        "detector present": present.astype(np.float32),
    }


def unclaimed(values: Floats, tags: TagMatrix, instead: float) -> Floats:
    """A copy of (images, words) `values`, with `instead` where there is a tag."""
    values = values.copy()
    values[tags.nonzero()] = instead
    return values


def log_ratio(support: Floats, rate: Floats) -> Floats:
    """Zero where the support is just the word's usual rate; bounded where there is none."""
    floor = 0.3 * rate + 0.001
    return np.log((support.clip(0) + floor) / (rate + floor))


def log_belief(belief: Floats) -> Floats:
    return np.log(belief + LEAST_DOUBT)


def log_odds(belief: Floats) -> Floats:
    return np.log((belief + LEAST_DOUBT) / (1 + LEAST_DOUBT - belief))


def _log_mean_exp(values: Floats, weights: Floats) -> Floats:
    if not len(weights):
        return np.zeros(len(values), np.float32)
    peaks = values.max(axis=1)
    return peaks + np.log(np.exp(values - peaks[:, None]) @ (weights / weights.sum()).astype(np.float32))
