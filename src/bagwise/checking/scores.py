"""What a check says of each tag and each image, with reasons and suggestions, from a block's features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import expit

from bagwise.checking.classifier import Head, log_odds
from bagwise.checking.evidence.base import Features, TrainingSet
from bagwise.checking.features import FeatureTables
from bagwise.core.arrays import Bools, Floats, Ints
from bagwise.core.sparse import Pairs, look_up, membership

MISSING_PER_IMAGE = 3
"""A person will not look further down the list."""
LOOKALIKES = 10
"""Few enough to show, and a round number to count from."""
LEAST_LISTED = 0.002
"""A word that is less likely to apply is left out of `applies`, which keeps that small."""
WORTH_SUGGESTING = 0.2
"""A word that is less likely than this to apply would mislead more often than help."""
RIVALS = 5
"""An image's likeliest unclaimed words, among which the right one is sought."""
OF_A_KIND = 3
"""The log odds by which a word is likelier to have been replaced by one that means the same sort of thing."""
LEAST_EXPECTED, EXCLUSIVE = 4, 0.2
"""Two words exclude each other if chance would join them this often, and they have under this share of it."""
LEAST_WITHOUT = 3
"""Unless so many tagged images lack a word, they do not show what it is that the others have."""


class PairScores(NamedTuple):
    """A row for each pair of an image and a word. −1 stands for none."""

    image: Ints
    word: Ints
    probability: Floats
    carriers: Ints
    """How many of the image's look-alikes carry the word."""
    reason: Ints
    """The evidence that moved the probability most, towards its side of 0.5."""
    suggestion: Ints
    """A word that could take the tag's place."""
    confusion: Ints
    """The pattern that the tag is part of."""

    @classmethod
    def of(cls, image: Ints, word: Ints, probability: Floats, **known: Ints) -> "PairScores":
        rest = (known.get(name, np.full(len(image), -1)).astype(np.int32) for name in cls._fields[3:])
        return cls(image.astype(np.int32), word.astype(np.int32), probability, *rest)

    @classmethod
    def joined(cls, parts: Sequence["PairScores"], starts: Ints) -> "PairScores":
        """Each part's images count from its start."""
        offsets = zip(parts, starts.tolist(), strict=True)
        moved = (part._replace(image=part.image + start) for part, start in offsets)
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def take(self, rows: Ints | Bools) -> "PairScores":
        return PairScores._make(np.asarray(column)[rows] for column in self)

    def where(self, kept: Bools, other: "PairScores") -> "PairScores":
        return PairScores._make(np.where(kept, *columns) for columns in zip(self, other, strict=True))

    def copy(self) -> "PairScores":
        return PairScores._make(map(np.copy, self))


class Confusion(NamedTuple):
    """A mistake that was made again and again."""

    given: int
    meant: int
    """−1 if the given word fits none of its images, and no other word stands out."""
    swapped: bool
    """Whether each of the two was given for the other."""
    share: float
    """Of the images that look like `meant`, those that are tagged `given`."""
    images: Ints
    """The likeliest first."""
    probability: float


@dataclass(frozen=True, kw_only=True)
class Scores:
    tags: PairScores
    """The probability that each tag is wrong, in the order of the tag matrix."""
    candidates: PairScores
    """For each image, the few words that are likeliest to be missing."""
    mismatch: Floats
    """Per image: the probability that its tag set is another image's."""
    lookalikes: Ints
    """Shape (images, 10): the most similar fitted images that are no copies of it; −1 if there are fewer."""
    applies: csr_array
    """Shape (images, words): the probability that a word applies whatever the tags are, unless nil."""
    evidence: tuple[str, ...] = ()
    """The names that `reason` counts in."""
    confusions: tuple[Confusion, ...] = ()
    dense: bool = False

    @property
    def wrong(self) -> Any:
        """Like Y, dense or sparse: the probability that each tag is wrong."""
        return self._matrix(self.tags)

    @property
    def missing(self) -> Any:
        """Like Y: the probability that a word is missing. It is zero past an image's three likeliest."""
        return self._matrix(self.candidates)

    @classmethod
    def empty(cls, images: int) -> Self:
        """For a collection with no tags."""
        nothing = np.empty(0, int)
        none, lookalikes = PairScores.of(nothing, nothing, np.empty(0)), np.empty((images, 0), int)
        mismatch, applies = np.zeros(images), csr_array((images, 0))
        return cls(tags=none, candidates=none, mismatch=mismatch, lookalikes=lookalikes, applies=applies)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        starts = np.cumsum([0, *(len(part.mismatch) for part in parts[:-1])])
        return replace(
            parts[0],
            tags=PairScores.joined([part.tags for part in parts], starts),
            candidates=PairScores.joined([part.candidates for part in parts], starts),
            mismatch=np.concatenate([part.mismatch for part in parts]),
            lookalikes=np.concatenate([part.lookalikes for part in parts]),
            applies=csr_array(vstack([part.applies for part in parts])),
        )

    def _matrix(self, pairs: PairScores) -> Any:
        matrix = csr_array((pairs.probability, pairs[:2]), shape=self.applies.shape)
        return matrix.toarray() if self.dense else matrix


def score_block(tables: FeatureTables, heads: Mapping[str, Head], evidence: Sequence[str]) -> Scores:
    (queries, near, tags, candidates, sets), data = tables, tables.queries.data
    names, count = (*evidence, "cooccurrence", "rival", "confusion"), len(queries.tagged)
    nearest = near.take(np.s_[:, :LOOKALIKES])
    lookalikes = np.where(nearest.similarities > -1, data.representatives[nearest.positions], -1)

    def scored(head: str, pairs: Pairs, features: Features) -> PairScores:
        (probability, reason), shown = heads[head].explained(features, names), lookalikes[pairs.image]
        carriers = (look_up(data.image_tags, shown, pairs.word[:, None]) * (shown >= 0)).sum(axis=1)
        return PairScores.of(*pairs, probability, carriers=carriers, reason=reason)

    wrong = scored("wrong", tags.pairs, tags.features)
    wrong = wrong.where(tags.seen, scored("unseen", tags.pairs, tags.as_if_unseen))

    applies, (image, word) = scored("applies", candidates.pairs, candidates.alone), candidates.pairs
    trust = _trust_if_untagged(data, word, near.similarities[image, 0], queries.familiarity[image])
    suggested = applies._replace(probability=applies.probability * trust)
    missing = scored("missing", candidates.pairs, candidates.features).where(queries.tagged[image], suggested)
    missing = missing.take(~data.words.hierarchy.is_covered(queries.tags, image, word))
    listed = best_per_image(missing.image, missing.probability, count, MISSING_PER_IMAGE)

    fits = heads["applies"].probability(tags.alone)
    rivals = best_per_image(image, applies.probability, count, RIVALS)[tags.pairs.image]
    # A position of −1 reads the value appended here.
    words, chances = np.append(word, -1)[rivals], np.append(applies.probability, 0)[rivals]
    likely = applies.take((applies.probability > LEAST_LISTED) | (np.diff(queries.tags.indptr)[image] == 1))
    places = tuple(np.hstack([tags.pairs, likely[:2]], dtype=np.int32))
    return Scores(
        tags=wrong._replace(suggestion=_substitutes(data, tags.pairs, fits, words, chances)),
        candidates=missing.take(listed[listed >= 0]),
        mismatch=heads["mismatch"].probability(sets),
        lookalikes=lookalikes.astype(np.int32),
        applies=csr_array((np.append(fits, likely.probability), places), queries.tags.shape, np.float32),
        evidence=names,
    )


def best_per_image(image: Ints, scores: Floats, images: int, count: int) -> Ints:
    """The positions of each image's highest scores, highest first, padded with −1. Shape (images, count)."""
    order = np.lexsort((-scores, image))
    ranks = np.arange(len(order)) - np.searchsorted(image[order], image[order])
    best = np.full((images, count), -1)
    best[image[order][ranks < count], ranks[ranks < count]] = order[ranks < count]
    return best


def _trust_if_untagged(data: TrainingSet, word: Ints, nearest_tagged: Floats, nearest: Floats) -> Floats:
    """Three tagged cows say nothing of a bench. An image's tagged look-alikes speak for it as far as they
    are about as like it as its nearest images are, tagged or not.
    """
    is_near = expit(15 * (nearest_tagged / np.maximum(nearest, 0.1) - 0.55))
    return is_near * np.where(len(data) - data.counts[word] < LEAST_WITHOUT, 0.5, 1)


def _substitutes(data: TrainingSet, tags: Pairs, fits: Floats, words: Ints, chances: Floats) -> Ints:
    """Per tag, which of its image's rival `words` (tags, rivals) could take its place, or −1.

    It must apply better than the tag does, and none of the tags that stay may exclude it.
    """
    own = tags.word[:, None]
    expected = data.counts[own] * data.counts[words] / len(data)
    excludes = (expected >= LEAST_EXPECTED) & (look_up(data.together, own, words) < EXCLUSIVE * expected)
    by_others = (membership(tags.image, tags.image.max(initial=0) + 1) @ excludes)[tags.image] - excludes
    is_fit = (chances > np.maximum(fits, WORTH_SUGGESTING)[:, None]) & (by_others == 0)
    worth = log_odds(chances) + OF_A_KIND * look_up(data.words.similar, own, words)
    best = np.where(is_fit, worth, -np.inf).argmax(axis=1)
    return np.where(is_fit.any(axis=1), words[np.arange(len(words)), best], -1).astype(np.int32)
