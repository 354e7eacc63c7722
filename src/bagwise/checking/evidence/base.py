"""What every kind of evidence is given: the training set, and a block of images to speak about.

A feature is computed in the same way for a real tag and for a decoy, with the image's own group left out. If
it saw the image's own tags, the weights would learn that leak and nothing else.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol, Self, TypeVar

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.embedding import NeighbourIndex, Neighbours, Ridge
from bagwise.checking.words import WordModel, Words
from bagwise.core.arrays import Bools, Floats, Ints, blocks
from bagwise.core.bags import Bags
from bagwise.core.encoded import Images
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress
from bagwise.core.sparse import Pairs, TagMatrix, look_up, membership, resized

T = TypeVar("T")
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

    def fit(self, data: "TrainingSet", images: Images) -> Self:
        return self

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
        counts, index, ridge = shares.sum(axis=0), NeighbourIndex.of(centres), Ridge.fit(centres, shares)
        return cls(row[groups], tagged[first], tags, shares, counts, together, index, ridge, words)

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
    points: Floats
    probabilities: Floats | None
    """From the user's own model."""
    positions: Ints
    """Of each query, in `images`, `points` and `probabilities`."""
    tags: TagMatrix
    tagged: Bools
    """Whether each query's tag set is known. An empty row may be a claim of nothing."""
    group: Ints
    """In the training set, or −1."""
    familiarity: Floats
    """How like its nearest images of its own collection each query is; zero if that is not known."""

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.positions), self.points.shape[1]

    def __getitem__(self, rows: slice | Ints) -> Floats:
        """Their points. An image that is part of a group is judged in that group's place."""
        group, own = self.group[rows], self.points[self.positions[rows]]
        return np.where(group[:, None] >= 0, self.data.index.points[group], own)

    def take(self, rows: Ints) -> Self:
        own = ("positions", "tags", "tagged", "group", "familiarity")
        return replace(self, **{name: getattr(self, name)[rows] for name in own})

    def retagged(self, rows: Ints, tags: TagMatrix) -> Self:
        return replace(self.take(rows), tags=tags, tagged=np.ones(len(rows), bool))

    def text_similarities(self, rows: Ints, words: Ints) -> Floats:
        """Shape (rows, words), in standard deviations over the collection."""
        model, images = self.data.words, self.images
        parts = np.array_split(self.positions[rows], len(rows) // 4096 + 1)
        cosines = [images.encoder.text_part(images.vectors[part]) @ model.looks[words].T for part in parts]
        return model.standardised(np.vstack(cosines), words)

    def map_blocks(self, work: Callable[["Block"], T]) -> Iterator[T]:
        near, (count, words) = self.data.index.search(self, NEIGHBOURS, skip=self.group), self.tags.shape
        most = IMAGES_PER_BLOCK * (2 if count > 10 * IMAGES_PER_BLOCK else 1)
        size = min(CELLS_PER_BLOCK // words + 1, most)
        parts = [np.arange(part.start, part.stop) for part in blocks(count, size)]
        done = map_on_threads(lambda part: work(Block(self.take(part), near.take(part))), parts)
        return progress(done, "Checking", total=len(parts))


class Block:
    """A few queries, against every word. Arrays are (images, words), and pairs count from its start."""

    def __init__(self, queries: Queries, near: Neighbours) -> None:
        data, images, words = queries.data, queries.images, queries.data.words
        self.queries, self.near = queries, near
        self.data, self.tags, self.positions = data, queries.tags, queries.positions
        fitted = (queries.group >= 0).astype(np.float32)
        self.own = (data.tags[queries.group] * fitted[:, None]).toarray()
        """What the image's group adds to the training set, and evidence has to take out again."""
        self.others = np.maximum(len(data) - fitted, 1)
        self.support = data.ridge.predict(queries[:], without=self.own, fitted=fitted)
        """How far the other images say that the word applies here; roughly a probability."""
        self.rates = (data.counts + 1) / np.float32(len(data) + 2)
        self.cosines = images.encoder.text_part(images.vectors[self.positions]) @ words.looks.T
        self.similarities = words.standardised(self.cosines)
        self.probabilities = None if queries.probabilities is None else queries.probabilities[self.positions]

    @cached_property
    def bags(self) -> Bags:
        return self.queries.images.bags(self.positions)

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

    def best_region(self, pairs: Pairs, score: Callable[[Floats, Ints, int], Floats], where: Bools) -> Floats:
        """Per pair, the highest of `score(bag, words, group)`, which is (words, regions); else zero."""
        best, order = np.zeros(len(where), np.float32), np.flatnonzero(where)
        order = order[np.argsort(pairs.image[order], kind="stable")]
        images, starts = np.unique(pairs.image[order], return_index=True)
        for image, own in zip(images.tolist(), np.split(order, starts)[1:], strict=True):
            best[own] = score(self.bags[image], pairs.word[own], int(self.queries.group[image])).max(axis=1)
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
