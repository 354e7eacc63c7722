"""Mistakes that were made again and again. Their images vouch for each other, so they are found together.

A word that is wrong on some of its images is a habit. A word that is wrong throughout leaves no trace in the
tags: only its text, summed over all its images, can speak against it.
"""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from bagwise.checking.classifier import JUDGEABLE
from bagwise.checking.embedding import row_of
from bagwise.checking.evidence.base import Queries
from bagwise.checking.habits import LEAST_CARRIERS, LEAST_MISTAKES, POORER, HabitSearch
from bagwise.checking.inputs import TagMatrix
from bagwise.checking.scores import Confusion, Scores
from bagwise.core.arrays import Bools, Floats, Ints, highest, spread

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
    found += _by_habit(search, tags, by_word, known=found)
    # A word that is mostly given by habit fits poorly too, but it does fit some of its images.
    told = {each.given for each in found}
    found += [each for each in throughout if each.given not in told and (each.probability > 0.5).mean() > 0.9]
    found = [
        each
        for each in found
        if each.given not in dismissed and not (each.is_throughout and each.meant in dismissed)
    ]
    return _told(scores, found, np.diff(by_word.indptr))


def _by_habit(
    search: HabitSearch, tags: TagMatrix, by_word: csr_array, known: list[Mistakes]
) -> list[Mistakes]:
    found, latest = list[Mistakes](), known
    for _ in range(ATTEMPTS):
        for each in latest:
            is_likely = np.isin(np.arange(tags.shape[0]), each.images[each.probability > 0.5])
            tags = _without(tags, is_likely, each.given)
        pairs, heard, latest = {each[:2] for each in known + found}, csr_array(tags.T), []
        for habit in search.habits(tags, heard):
            if habit[:2] not in pairs:
                carriers = np.setdiff1d(row_of(by_word, habit.given), row_of(by_word, habit.meant))
                probability = search.probabilities(habit, row_of(heard, habit.meant), carriers)
                latest.append(Mistakes(habit.given, habit.meant, False, carriers, probability))
        if not latest:
            break
        found += latest
    return found


def _misnamed(queries: Queries, by_word: csr_array, aucs: Floats) -> list[tuple[int, int]]:
    """Words whose images are another word's, or fit no better than any do; with the other word, or −1."""
    images, model, counts = queries.images, queries.data.words, np.diff(by_word.indptr)
    words = highest(counts * model.readable, MOST_WORDS)
    words = words[
        (counts[words] >= LEAST_CARRIERS) & (model.readable[words] > 0) & (aucs[words] >= JUDGEABLE)
    ]
    if len(words) < 2:
        return []
    samples = (row_of(by_word, word)[spread(counts[word], SAMPLE)] for word in words)
    centres = np.array([images.encoder.text_part(images.vectors[own]).mean(axis=0) for own in samples])
    cosines, (means, spreads) = centres @ model.vectors.looks[words].T, model.scales[:2, words]
    lacking = np.maximum(1 - counts[words] / len(queries.data), 0.2)
    fits = (cosines - means) / spreads / lacking[:, None]  # How far a word's images stand out, by each text.
    meant = _best_assignment(fits)
    is_moved = meant != np.arange(len(words))
    shares = queries.data.together[words][:, words].toarray() / queries.data.counts[words, None]
    is_unfit = (
        _fit_nothing(fits, model.logit_scale * cosines, meant, shares) & (aucs[words] > PLAIN) & ~is_moved
    )
    if model.vectors.concrete is not None:
        is_unfit &= model.vectors.concrete[words]
    better = np.where(is_unfit, -1, words[meant])
    return list(zip(words[is_moved | is_unfit].tolist(), better[is_moved | is_unfit].tolist(), strict=True))


def _fit_nothing(fits: Floats, logits: Floats, meant: Ints, shares: Floats) -> Bools:
    """Whose text fits its images like any other word's, where the texts of most words do tell.

    Matrices are (carried word, other word); `shares` is how often the other stands beside it. A word for a
    part or a small thing, such as a dog's mouth, fits poorly too, but then a word beside it fits well.
    """
    own, usual = logits.diagonal(), np.median(logits[:, meant].diagonal())
    is_like_any = (
        (fits.diagonal() < POORER) & (own < np.median(logits, axis=1) + 1) & (own < usual - FAR_BELOW)
    )
    is_part = ((shares > 0.5) & (logits > usual)).any(axis=1)
    return is_like_any & ~is_part & (np.median(fits[:, meant].diagonal()) > 2 * POORER)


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
    for given, meant, is_throughout, images, probability in sorted(
        found, key=lambda each: -each.probability.sum()
    ):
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
            confusions.append(
                Confusion(given, meant, False, share, members, float(probability[likely].mean()))
            )
        tags.probability[rows] = np.maximum(tags.probability[rows], probability)
        tags.suggestion[told], tags.confusion[told] = meant, number
        tags.reason[told] = scores.evidence.index("confusion")
    return replace(scores, tags=tags, confusions=tuple(confusions))
