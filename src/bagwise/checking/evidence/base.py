"""What every kind of evidence is given: the training set, and a block of images to speak about.

A feature is computed in the same way for a real tag and for a decoy, with the image's own group left out. If
it saw the image's own tags, the weights would learn that leak and nothing else.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.embedding import NeighbourIndex, Neighbours, membership
from bagwise.checking.inputs import Images, Pairs, TagMatrix, as_probabilities, look_up, resized
from bagwise.checking.ridge import Ridge
from bagwise.checking.words import WordModel, Words
from bagwise.core.arrays import Bools, Floats, Ints, blocks
from bagwise.core.bags import Bags

Features = dict[str, Floats]
"""One value per case, by the name of the feature."""

NEIGHBOURS = 32
"""Votes fall off so quickly with distance that further images would not count."""
CELLS_PER_BLOCK, IMAGES_PER_BLOCK = 1 << 21, 320
"""A block's (images, words) arrays and its regions take a few tens of megabytes. Where there are enough
blocks for the cores anyway, they are twice as large."""
LEAST_DOUBT = 0.02
"""No probability is taken as surer than this, either way, so that its logarithm stays bounded."""


class Evidence(Protocol):
    name: str

    def fit(self, data: "TrainingSet", images: Images) -> Self: ...

    def features(self, block: "Block", pairs: Pairs) -> Features: ...


@dataclass(frozen=True)
class TrainingSet:
    """The tagged images. Near-copies share their mistakes, so each group of them is one row."""

    group: Ints
    """Per image: the row that it is part of, and that may not speak about it; −1 if there is none."""
    representatives: Ints
    """One image of each group."""
    image_tags: TagMatrix
    tags: csr_array
    """Shape (groups, words): the share of its images that carry the word."""
    counts: Floats
    together: csr_array
    """Shape (words, words): how many groups carry both."""
    index: NeighbourIndex
    ridge: Ridge
    words: WordModel

    @classmethod
    def of(cls, points: Floats, tags: TagMatrix, tagged: Ints, groups: Ints, words: WordModel) -> Self:
        """`tagged` lists the images whose tag set is known; `groups` gives every image's group."""
        present, first, numbers = np.unique(groups[tagged], return_index=True, return_inverse=True)
        members = membership(numbers, len(present)) @ membership(tagged, len(groups)).T
        averaging = csr_array(members / members.sum(axis=1)[:, None])
        shares, centres = csr_array(averaging @ tags), averaging @ points
        together = csr_array(shares.T @ shares)
        for matrix in (shares, together):
            matrix.sum_duplicates()  # It also sorts the rows, which makes look-ups binary searches.
        row = np.full(groups.max() + 1, -1)
        row[present] = np.arange(len(present))
        index, ridge = NeighbourIndex.of(centres), Ridge.fit(centres, shares)
        return cls(
            row[groups], tagged[first], tags, shares, shares.sum(axis=0), together, index, ridge, words
        )

    def __len__(self) -> int:
        return len(self.representatives)

    @cached_property
    def by_size(self) -> Ints:
        """How many groups carry no word, one word, two, and so on."""
        return np.bincount(np.diff(self.tags.indptr))

    def extended(self, words: Words) -> Self:
        """For a vocabulary that goes on with words that no image here carries."""
        count, ridge = len(words.looks), self.ridge
        if not (extra := count - len(self.counts)):
            return self
        weights, means = np.pad(ridge.weights, [(0, 0), (0, extra)]), np.pad(ridge.means, (0, extra))
        return replace(
            self,
            image_tags=resized(self.image_tags, len(self.group), count),
            tags=resized(self.tags, len(self), count),
            counts=np.pad(self.counts, (0, extra)),
            together=resized(self.together, count, count),
            ridge=replace(ridge, weights=weights, means=means),
            words=self.words.extended(words),
        )


@dataclass(frozen=True)
class Queries:
    """Images that are to be judged. They are taken a block at a time, so that memory stays flat."""

    data: TrainingSet
    images: Images
    positions: Ints
    """Of each query, in `images`, `points` and `probabilities`."""
    points: Floats
    probabilities: Floats | None
    """From the user's own model."""
    tags: TagMatrix
    tagged: Bools
    """Whether each query's tag set is known. An empty row may be a claim of nothing."""
    group: Ints
    """In the training set, or −1."""
    familiarity: Floats
    """How like its nearest images of its own collection each query is; zero if that is not known."""

    @classmethod
    def of(
        cls,
        data: TrainingSet,
        images: Images,
        points: Floats,
        tags: TagMatrix,
        *,
        tagged: Bools | None = None,
        probabilities: Any = None,
        group: Ints | None = None,
        familiarity: Floats | None = None,
    ) -> Self:
        known = np.diff(tags.indptr) > 0 if tagged is None else np.asarray(tagged, bool)
        own = None if probabilities is None else as_probabilities(probabilities, tags.shape)
        group = np.full(len(points), -1) if group is None else group
        familiarity = np.zeros(len(points)) if familiarity is None else familiarity
        return cls(data, images, np.arange(len(points)), points, own, tags, known, group, familiarity)

    def retagged(self, rows: Ints, tags: TagMatrix) -> Self:
        """Some of the queries, with other tags."""
        own = {name: getattr(self, name)[rows] for name in ("positions", "group", "familiarity")}
        return replace(self, tags=tags, tagged=np.ones(len(rows), bool), **own)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.positions), self.points.shape[1]

    def __getitem__(self, rows: slice | Ints) -> Floats:
        """Their points. An image that is part of a group is judged in that group's place."""
        group, own = self.group[rows], self.points[self.positions[rows]]
        return np.where(group[:, None] >= 0, self.data.index.points[group], own)

    def text_similarities(self, rows: Ints, words: Ints) -> Floats:
        """Shape (rows, words), in standard deviations over the collection."""
        model, text_part = self.data.words, self.images.encoder.text_part
        parts = (
            self.images.vectors[self.positions[part]] for part in np.array_split(rows, len(rows) // 4096 + 1)
        )
        cosines = np.vstack([text_part(vectors) @ model.vectors.looks[words].T for vectors in parts])
        return (cosines - model.scales[0, words]) / model.scales[1, words]

    def neighbours(self) -> Neighbours:
        return self.data.index.search(self, NEIGHBOURS, skip=self.group)

    def in_blocks(self, rows: Ints) -> list[Ints]:
        most = IMAGES_PER_BLOCK * (2 if len(rows) > 10 * IMAGES_PER_BLOCK else 1)
        size = min(CELLS_PER_BLOCK // self.tags.shape[1] + 1, most)
        return [rows[block] for block in blocks(len(rows), size)]


class Block:
    """Some of the queries, against every word. Arrays are (images, words), and pairs count from its start."""

    def __init__(self, queries: Queries, rows: Ints, near: Neighbours) -> None:
        data, words, images = queries.data, queries.data.words, queries.images
        self.data, self.images, self.positions = data, images, queries.positions[rows]
        self.tags, self.tagged, self.group = queries.tags[rows], queries.tagged[rows], queries.group[rows]
        self.near = Neighbours(near.positions[rows], near.similarities[rows])
        fitted = (self.group >= 0).astype(np.float32)
        self.own = (data.tags[self.group] * fitted[:, None]).toarray()
        """What the image's group adds to the training set, and evidence has to take out again."""
        self.others = np.maximum(len(data) - fitted, 1)
        self.support = data.ridge.predict(queries[rows], without=self.own, fitted=fitted)
        """How far the other images say that the word applies here; roughly a probability."""
        self.rates = (data.counts + 1) / np.float32(len(data) + 2)
        self.cosines = images.encoder.text_part(images.vectors[self.positions]) @ words.vectors.looks.T
        self.similarities = (self.cosines - words.scales[0]) / words.scales[1]
        """Of the image to the word's text, in standard deviations over the collection."""
        self.probabilities = None if queries.probabilities is None else queries.probabilities[self.positions]

    @cached_property
    def bags(self) -> Bags:
        return self.images.bags(self.positions)

    @cached_property
    def candidate_scores(self) -> Floats:
        """A cheap score by which the words worth weighing are chosen."""
        support = self.support if self.probabilities is None else np.fmax(self.support, self.probabilities)
        return np.log(support.clip(0) + 0.3 * self.rates) + 0.6 * self.similarities * self.data.words.readable

    @cached_property
    def related_support(self) -> Floats:
        """The support of the words that resemble each word, beyond what is usual for them."""
        lift = (self.support - self.data.ridge.means) / np.sqrt(self.rates + np.float32(1 / len(self.data)))
        return (self.data.words.kin @ lift.T).T

    @cached_property
    def text_norms(self) -> tuple[Floats, Floats, Floats]:
        """Per image, over the known words: the mean similarity, and the logs of two softmax denominators."""
        words = self.data.words
        competing = np.flatnonzero(words.readable[: words.known])
        similarities = self.similarities[:, competing]
        return (
            similarities.sum(axis=1) / np.float32(len(competing) + 2),
            _log_mean_exp(words.logit_scale * self.cosines[:, competing], np.ones(len(competing))),
            _log_mean_exp(2 * similarities, self.rates[competing]),
        )

    def count(self, pairs: Pairs) -> Floats:
        """How many other groups carry the word."""
        count = self.data.counts[pairs.word] - self.own[pairs]
        return np.where(count > 1e-3, count, 0)

    def rate(self, pairs: Pairs) -> Floats:
        """The share of the other groups that carry the word, kept away from zero and one."""
        return (self.count(pairs) + 1) / (self.others[pairs.image] + 2)

    def carried(self, pairs: Pairs) -> Floats:
        """Whether each of the image's nearest groups carries the word. Shape (pairs, neighbours)."""
        tags = look_up(self.data.tags, self.near.positions[pairs.image], pairs.word[:, None])
        return tags * (self.near.similarities[pairs.image] > -1)

    def best_region(
        self, pairs: Pairs, score: Callable[[Floats, Ints, int], Floats], *, where: Bools
    ) -> Floats:
        """Per pair, the highest of `score(bag, words, group)`, which is (words, regions); else zero."""
        best, order = np.zeros(len(where), np.float32), np.flatnonzero(where)
        order = order[np.argsort(pairs.image[order], kind="stable")]
        images, starts = np.unique(pairs.image[order], return_index=True)
        for image, own in zip(images.tolist(), np.split(order, starts)[1:], strict=True):
            best[own] = score(self.bags[image], pairs.word[own], int(self.group[image])).max(axis=1)
        return best


def unclaimed(values: Floats, tags: csr_array, instead: float) -> Floats:
    """A copy of (images, words) `values`, with `instead` where there is a tag."""
    values = values.copy()
    values[tags.nonzero()] = instead
    return values


def log_ratio(support: Floats, rate: Floats) -> Floats:
    """Zero where the support is just the word's usual rate; bounded where there is none."""
    floor = 0.3 * rate + 0.001
    return np.log((support.clip(0) + floor) / (rate + floor))


def bounded_log(probability: Floats) -> Floats:
    return np.log(probability + LEAST_DOUBT)


def bounded_logit(probability: Floats) -> Floats:
    return np.log((probability + LEAST_DOUBT) / (1 + LEAST_DOUBT - probability))


def _log_mean_exp(values: Floats, weights: Floats) -> Floats:
    if not len(weights):
        return np.zeros(len(values), np.float32)
    peaks = values.max(axis=1)
    return peaks + np.log(np.exp(values - peaks[:, None]) @ (weights / weights.sum()).astype(np.float32))
