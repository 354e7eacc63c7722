"""Mistakes that were made again and again. Their images vouch for each other, so they are found together.

A *habit* gives one word for another on some of its images. It splits the images that look like the meant word
between two words that exclude each other. The split must be no accident, the two sides must look the same,
and the words' text says which side is right.

A word that is wrong *throughout* leaves no trace in the tags. Only its text, summed over all its images, can
speak against it.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import betainc, expit, gammainc, logit

from bagwise.checking.classifier import JUDGEABLE, roc_auc
from bagwise.checking.evidence.base import Queries
from bagwise.checking.scores import LEAST_LISTED, Confusion, Scores
from bagwise.core.arrays import Bools, Floats, Ints, highest, spread
from bagwise.core.bags import runs
from bagwise.core.sparse import TagMatrix, row_of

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
PER_SIDE = 200
"""Images per side of a test. More would not make it surer."""
STEPS = 12
"""Newton's method has converged by then."""
MOST_WORDS, SAMPLE = 2000, 150
"""The commonest words, whose texts are compared with so many of each other's images."""
ATTEMPTS = 3
"""One habit can hide another, until its mistakes are taken out."""
PLAIN = 0.95
"""Unless its images plainly show one thing, by this AUC, a word may have a sense that cannot be seen."""
FAR_BELOW = 4.5
"""In logits, below the usual word on its own images. Words for drawn or tiny things fit better than that."""
SURE = 0.95
"""Of a tag whose word is wrong throughout. A few may be right by accident."""


class Mistakes(NamedTuple):
    """Images that carry `given`, with the probability that `meant` is what they show; −1 is no known word."""

    given: int
    meant: int
    is_throughout: bool
    images: Ints
    probability: Floats

    def is_dismissed(self, words: Collection[int]) -> bool:
        return self.given in words or (self.is_throughout and self.meant in words)


def with_confusions(
    scores: Scores, queries: Queries, *, aucs: Floats, dismissed: Collection[int] = ()
) -> Scores:
    """`aucs` says how well the images tell each word from others. `dismissed` words are in no pattern."""
    by_word = csr_array(queries.tags.T)
    is_heard = np.isin(np.arange(len(queries.tagged)), queries.data.representatives)  # Copies count once.
    tags = _without(queries.tags, ~is_heard)
    misnamed = _misnamed(queries, csr_array(tags.T), aucs)
    # An image that shows both things of a swap has the right tags after all.
    spared = {meant: row_of(by_word, given) for given, meant in misnamed}
    throughout = [
        _throughout(queries, given, meant, np.setdiff1d(row_of(by_word, given), spared.get(given, [])))
        for given, meant in misnamed
    ]
    found = [each for each in throughout if each.meant >= 0]
    search = HabitSearch(queries, scores.applies.tocsc(), float(scores.tags.probability.mean()))
    found += search.mistakes(tags, by_word, known=found)
    # A word that is mostly given by habit fits poorly too, but it does fit some of its images.
    told = {each.given for each in found}
    found += [each for each in throughout if each.given not in told and (each.probability > 0.5).mean() > 0.9]
    found = [each for each in found if not each.is_dismissed(dismissed)]
    return _told(scores, found, np.diff(by_word.indptr))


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

    def mistakes(self, tags: TagMatrix, everyone: csr_array, *, known: list[Mistakes]) -> list[Mistakes]:
        """Habits are sought in `tags`, less the `known` mistakes, and told of `everyone` (words, images)."""
        found, latest = list[Mistakes](), known
        for _ in range(ATTEMPTS):
            for each in latest:
                is_likely = np.isin(np.arange(tags.shape[0]), each.images[each.probability > 0.5])
                tags = _without(tags, is_likely, each.given)
            pairs, by_word, latest = {each[:2] for each in known + found}, csr_array(tags.T), []
            for given, meant, share in self._habits(tags, by_word):
                if (given, meant) not in pairs:
                    carriers = np.setdiff1d(row_of(everyone, given), row_of(everyone, meant))
                    probability = self._probabilities(given, meant, share, row_of(by_word, meant), carriers)
                    latest.append(Mistakes(given, meant, False, carriers, probability))
            if not latest:
                break
            found += latest
        return found

    def _habits(self, tags: TagMatrix, by_word: csr_array) -> Iterator[tuple[int, int, float]]:
        """The given word, the meant one, and the share of its images. `by_word` is `tags`, transposed."""
        covers = self.queries.data.words.hierarchy.covers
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
                is_accident = chance > (MOST_CHANCE if many >= LEAST_CARRIERS else 1)
                if is_accident or is_noise or covers[meant, given]:
                    continue
                others = np.setdiff1d(row_of(by_word, given), carriers)
                sides = [named, np.intersect1d(others, unnamed), np.setdiff1d(others, unnamed)]
                if len(sides[2]) > 2 and self._split(meant, given, sides, chance, rate > 0.6).is_habit:
                    yield given, meant, min(many / (many + len(named)), 0.9)

    def _probabilities(self, given: int, meant: int, share: float, named: Ints, carriers: Ints) -> Floats:
        """That each of the given word's `carriers` is one of the habit's mistakes.

        A logistic model learns what the meant word looks like from the `named` images, knowing that the
        habit's `share` of those that show it carry the other word (Ward et al. 2009, on presence-only data).
        """
        images = np.append(named, carriers)
        similarities = self.queries.text_similarities(images, np.array([meant, given]))
        design = np.column_stack([self._log_odds(meant, images), similarities])
        design = np.column_stack([(design - design.mean(0)) / (design.std(0) + 1e-3), np.ones(len(images))])
        showing = min(len(named) / len(images) / (1 - share), 0.98)
        weights = first = 3 * np.array([1, 0, 0, -np.quantile(design[:, 0], 1 - showing)])
        penalty, is_named = np.array([1, 1, 1, 0.01]), np.arange(len(images)) < len(named)
        for _ in range(STEPS):
            shows = expit(design @ weights)
            beliefs = np.where(is_named, 1, expit(design @ weights + np.log(share)))
            slope = design.T @ (beliefs - shows) - penalty * (weights - first)
            curvature = design.T * (shows * (1 - shows)) @ design + np.diag(penalty)
            weights = weights + np.linalg.solve(curvature, slope)
        return beliefs[~is_named]

    def _lookalikes(self, word: int, carriers: Ints) -> Ints:
        least = min(expit(np.quantile(self._log_odds(word, carriers), LOOKS_LIKE)), PLAINLY)
        listed, applies = self._listed(word)
        return listed[applies >= least - 1e-6]

    def _split(self, meant: int, given: int, sides: list[Ints], chance: float, is_only_name: bool) -> Split:
        named, suspects, rest = sides = [side[spread(len(side), PER_SIDE)] for side in sides]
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


def _misnamed(queries: Queries, by_word: csr_array, aucs: Floats) -> list[tuple[int, int]]:
    """Words whose images are another word's, or fit no better than any do; with the other word, or −1."""
    images, model, counts = queries.images, queries.data.words, np.diff(by_word.indptr)
    words = highest(counts * model.readable, MOST_WORDS)
    words = words[((counts >= LEAST_CARRIERS) & (model.readable > 0) & (aucs >= JUDGEABLE))[words]]
    if len(words) < 2:
        return []
    samples = (row_of(by_word, word)[spread(counts[word], SAMPLE)] for word in words)
    centres = np.array([images.encoder.text_part(images.vectors[own]).mean(axis=0) for own in samples])
    cosines = centres @ model.looks[words].T
    lacking = np.maximum(1 - counts[words] / len(queries.data), 0.2)
    fits = model.standardised(cosines, words) / lacking[:, None]  # How far a word's images stand out.
    meant = _best_assignment(fits)
    is_moved = meant != np.arange(len(words))
    shares = queries.data.together[words][:, words].toarray() / queries.data.counts[words, None]
    is_unfit = _fit_nothing(fits, model.logit_scale * cosines, meant, shares)
    is_unfit &= (aucs[words] > PLAIN) & ~is_moved
    if model.concrete is not None:
        is_unfit &= model.concrete[words]
    better = np.where(is_unfit, -1, words[meant])
    return list(zip(words[is_moved | is_unfit].tolist(), better[is_moved | is_unfit].tolist(), strict=True))


def _fit_nothing(fits: Floats, logits: Floats, meant: Ints, shares: Floats) -> Bools:
    """Whose text fits its images like any other word's, where the texts of most words do tell.

    Matrices are (carried word, other word); `shares` is how often the other stands beside it. A word for a
    part or a small thing, such as a dog's mouth, fits poorly too, but then a word beside it fits well.
    """
    own, usual = logits.diagonal(), np.median(logits[:, meant].diagonal())
    is_like_any = (fits.diagonal() < POORER) & (own < np.median(logits, axis=1) + 1)
    is_part = ((shares > 0.5) & (logits > usual)).any(axis=1)
    do_texts_tell = np.median(fits[:, meant].diagonal()) > 2 * POORER
    return is_like_any & (own < usual - FAR_BELOW) & ~is_part & do_texts_tell


def _best_assignment(fits: Floats) -> Ints:
    """A text for each word's images. Words change places only all round, each to a better fit."""
    own = fits.diagonal()
    gain = np.minimum(fits - own[:, None], fits - own)
    if ((gain > POORER).any(axis=0) & (gain > POORER).any(axis=1)).sum() < 2:
        return np.arange(len(fits))
    from scipy.optimize import linear_sum_assignment  # It is slow to import.

    costs = np.where(gain > POORER / 2, POORER - fits, np.inf)
    np.fill_diagonal(costs, -own)
    return linear_sum_assignment(costs)[1]


def _throughout(queries: Queries, given: int, meant: int, carriers: Ints) -> Mistakes:
    """An image that the word's own text fits well is spared."""
    other, own = queries.text_similarities(carriers, np.array([meant, given])).T
    margin = other - own if meant >= 0 else -2 * own.clip(0)
    return Mistakes(given, meant, True, carriers, expit(logit(SURE) + np.minimum(margin, 2)))


def _without(tags: TagMatrix, images: Bools, word: int | None = None) -> TagMatrix:
    """Less one word on these images, or less all their tags."""
    kept = tags.copy()
    kept.data[images[tags.tocoo().row] & (word is None or tags.indices == word)] = 0
    kept.eliminate_zeros()
    return kept


def _told(scores: Scores, found: list[Mistakes], counts: Ints) -> Scores:
    """Raise the probabilities of the patterns' tags, and list each pattern once."""
    tags, confusions, numbers = scores.tags.copy(), list[Confusion](), dict[tuple[int, int], int]()
    largest_first = sorted(found, key=lambda each: -each.probability.sum())
    for given, meant, is_throughout, images, probability in largest_first:
        rows = np.flatnonzero(tags.word == given)
        rows = rows[np.searchsorted(tags.image[rows], images)]
        likely, order = probability > 0.5, np.argsort(-probability, kind="stable")
        told = rows[likely & (tags.confusion[rows] < 0)]
        if len(told) < max(LEAST_MISTAKES, likely.sum() / 2):  # Else it is a larger pattern over again.
            continue
        members = images[order][likely[order]]
        if is_throughout and (meant, given) in numbers:
            other = confusions[number := numbers[meant, given]]
            confusions[number] = other._replace(swapped=True, images=np.append(other.images, members))
        else:
            share = 1.0 if is_throughout else float(probability.sum() / (probability.sum() + counts[meant]))
            number = numbers[given, meant] = len(confusions)
            confusions.append(Confusion(given, meant, False, share, members, probability[likely].mean()))
        tags.probability[rows] = np.maximum(tags.probability[rows], probability)
        tags.suggestion[told], tags.confusion[told] = meant, number
        tags.reason[told] = scores.evidence.index("confusion")
    return replace(scores, tags=tags, confusions=tuple(confusions))
