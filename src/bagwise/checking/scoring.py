"""From the features of a block of images to its scores, with their reasons and suggestions."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from bagwise.checking.classifier import log_odds
from bagwise.checking.embedding import Neighbours, membership
from bagwise.checking.evidence.base import Features, Queries, TrainingSet
from bagwise.checking.features import FeatureTables
from bagwise.checking.heads import Head, Heads
from bagwise.checking.inputs import Pairs, look_up
from bagwise.checking.scores import (
    LEAST_LISTED,
    LOOKALIKES,
    MISSING_PER_IMAGE,
    PairScores,
    Scores,
    best_per_image,
)
from bagwise.core.arrays import Floats, Ints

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


def score_block(
    heads: Heads,
    evidence: Sequence[str],
    queries: Queries,
    near: Neighbours,
    rows: Ints,
    tables: FeatureTables,
) -> Scores:
    (tags, candidates, sets), data = tables, queries.data
    names = (*evidence, "cooccurrence", "rival", "confusion")
    nearest = data.representatives[near.positions[rows, :LOOKALIKES]]
    lookalikes = np.where(near.similarities[rows, :LOOKALIKES] > -1, nearest, -1)

    def scored(head: Head, pairs: Pairs, features: Features) -> PairScores:
        probability, shown = head.probability(features), lookalikes[pairs.image]
        carriers = (look_up(data.image_tags, shown, pairs.word[:, None]) * (shown >= 0)).sum(axis=1)
        moved = head.contributions(features, names) * np.where(probability > 0.5, 1, -1)[:, None]
        reason = np.where(moved.max(axis=1) > 0, moved.argmax(axis=1), -1)
        return PairScores.of(rows[pairs.image], pairs.word, probability, carriers=carriers, reason=reason)

    wrong = scored(heads.wrong, tags.pairs, tags.features)
    wrong = wrong.where(tags.seen, scored(heads.unseen, tags.pairs, tags.as_if_unseen))
    fits, (image, word) = heads.applies.probability(tags.alone), candidates.pairs
    applies = scored(heads.applies, candidates.pairs, candidates.alone)
    trust = _trust_if_untagged(
        data, word, near.similarities[rows, 0][image], queries.familiarity[rows][image]
    )
    suggested = applies._replace(probability=applies.probability * trust)
    missing = scored(heads.missing, candidates.pairs, candidates.features)
    missing = missing.where(queries.tagged[rows][image], suggested)
    covered = look_up(csr_array(queries.tags[rows] @ data.words.vectors.hierarchy.covers), image, word) > 0
    order = best_per_image(image, np.where(covered, -1, missing.probability), len(rows), MISSING_PER_IMAGE)
    listed = order[order >= 0]

    rivals = best_per_image(image, applies.probability, len(rows), RIVALS)[tags.pairs.image]
    # A position of −1 reads the value appended here.
    words, chances = np.append(word, -1)[rivals], np.append(applies.probability, 0)[rivals]
    likely = (applies.probability > LEAST_LISTED) | (np.diff(queries.tags.indptr)[rows][image] == 1)
    places = np.hstack([tags.pairs, [image[likely], word[likely]]])
    chance = np.append(fits, applies.probability[likely]).astype(np.float32)
    return Scores(
        tags=wrong._replace(suggestion=_substitutes(data, tags.pairs, fits, words, chances)),
        candidates=missing.take(listed[~covered[listed]]),
        mismatch=heads.mismatch.probability(sets),
        lookalikes=lookalikes.astype(np.int32),
        applies=csr_array((chance, tuple(places.astype(np.int32))), (len(rows), len(data.counts))),
        evidence=names,
    )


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
