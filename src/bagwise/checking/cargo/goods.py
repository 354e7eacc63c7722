"""Where each kind of goods lies in a scan, and which regions nothing that is declared explains.

Manifests say what a scan holds, but not where. Ridge regression from regions to words starts with every
region of a scan standing for all its words, and is fitted again to those that it scored highest, as in
mi-SVM (Andrews et al. 2002). The tag check's detectors find a word's best region, and only for the commonest
words; amounts and outlines need all its regions, for every word.

A region is explained if the archive has one like it, in the background or in goods that this scan declares.
That is PatchCore's nearest-neighbour distance (Roth et al. 2022), with a memory bank for each word.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from bagwise.checking.embedding import Projection, main_axes
from bagwise.core.arrays import Floats, Ints, blocks, spread, unit
from bagwise.core.bags import Bags
from bagwise.core.encoded import Images
from bagwise.core.sparse import TagMatrix

WIDTH = 320
SCANS_FOR_AXES = 200
CARRIERS_IN_ALL, CARRIERS = 8000, (10, 300)
"""The archive is sampled word by word, so that a rare code keeps its scans and memory stays bounded."""
ROUNDS = 6
"""The maps have stopped shrinking by then."""
PENALTY = 3.0
FOLDS = 10
BANK, BACKGROUND_BANK = 600, 2000
"""Regions kept of a word, and of the background. Each scan is compared with all of those that it may hold."""
OWNED = 0.3
"""A region goes into a word's bank from this membership on, and else into the background's."""
SCATTERED = 0.25
"""How much of a bank region's own distance to its neighbour is forgiven: some things never look the same."""
GOODS_WEIGHT = 0.6
"""Of looking like goods at all, beside being new. It keeps an odd background from counting as cargo."""


class Bank(NamedTuple):
    """The archive's regions, in order of their word. The background's come last."""

    points: Floats
    groups: Ints
    forgiven: Floats
    starts: Ints

    def distances(self, points: Floats, words: Ints, own: int) -> Floats:
        """From each point to its nearest region of these words or the background, outside the group `own`."""
        distances = np.ones(len(points), np.float32)
        for word in (*words[words < len(self.starts) - 2].tolist(), len(self.starts) - 2):
            rows = slice(*self.starts[word : word + 2])
            apart = 1 - points @ self.points[rows].T - self.forgiven[rows]
            distances = np.minimum(distances, apart.min(axis=1, where=self.groups[rows] != own, initial=1))
        return distances


@dataclass(frozen=True)
class GoodsModel:
    """A scan of the archive names its group as `own`, and is judged without it. A new scan's is −1."""

    projection: Projection
    weights: Floats
    """Shape (folds + 1, words + 1, width + 1). The last fold saw every scan; the last word is any goods."""
    bank: Bank
    scales: Floats
    """The mean and spread, over the archive's regions, of the two parts of `unexplained`. Shape (2, 2)."""

    @classmethod
    def fit(cls, images: Images, tags: TagMatrix, groups: Ints) -> Self:
        """At least one image must have a tag."""
        chosen = _sample(tags)
        tags, groups, projection = tags[chosen], groups[chosen], _projection(images, chosen)
        parts = (images.bags(chosen[block]) for block in blocks(len(chosen), 256))
        bags = Bags.of([_points(projection, bag) for part in parts for bag in part])
        design = np.column_stack([bags.vectors, np.ones(len(bags.vectors), np.float32)])
        members = _members(design, bags, tags)
        owners = np.where(
            members.max(axis=1).toarray().ravel() > OWNED, members.argmax(axis=1), tags.shape[1]
        )
        weights = _fold_weights(design, members, owners < tags.shape[1], groups[bags.owners] % FOLDS)
        bank = _bank(bags.vectors, owners, groups[bags.owners], tags.shape[1])
        unscaled = cls(projection, weights, bank, np.empty(0))
        usual = np.hstack(
            [
                unscaled._oddness(bags[at], tags.indices[slice(*tags.indptr[at : at + 2])], groups[at])
                for at in spread(len(bags), SCANS_FOR_AXES).tolist()
            ]
        )
        return cls(projection, weights, bank, np.array([usual.mean(axis=1), usual.std(axis=1) + 1e-3]))

    @property
    def words(self) -> int:
        return int(self.weights.shape[1] - 1)

    def points(self, regions: Floats) -> Floats:
        """One scan's regions as the other methods take them."""
        return _points(self.projection, regions)

    def maps(self, points: Floats, words: Ints, own: int) -> Floats:
        """Shape (words, regions): about 1 where a word lies, and else about 0. The archive must know them."""
        weights = self.weights[own % FOLDS if own >= 0 else FOLDS, words]
        return weights[:, :-1] @ points.T + weights[:, -1:]

    def unexplained(self, points: Floats, declared: Ints, own: int) -> Floats:
        """Per region, in standard deviations from the archive's usual region."""
        new, is_goods = (self._oddness(points, declared, own) - self.scales[0, :, None]) / self.scales[
            1, :, None
        ]
        return np.asarray((new + GOODS_WEIGHT * is_goods) / (1 + GOODS_WEIGHT))

    def _oddness(self, points: Floats, declared: Ints, own: int) -> Floats:
        """How new each region is, and how much more it looks like goods than like the declared ones."""
        maps = self.maps(points, np.append(declared[declared < self.words], self.words), own)
        return np.array(
            [self.bank.distances(points, declared, own), maps[-1] - maps[:-1].clip(0).sum(axis=0)]
        )


def belonging(scores: Floats, best: Floats) -> Floats:
    """From 0 to 1: whether a region belongs to a word, by its score beside the best one in its scan."""
    return ((scores / np.maximum(best, 1e-3) - 0.4) / 0.4).clip(0, 1)


def _sample(tags: TagMatrix) -> Ints:
    by_word, most = tags.tocsc(), int(np.clip(CARRIERS_IN_ALL // tags.shape[1], *CARRIERS))
    carriers = np.split(by_word.indices, by_word.indptr[1:-1])
    return np.unique(np.concatenate([scans[spread(len(scans), most)] for scans in carriers]))


def _projection(images: Images, chosen: Ints) -> Projection:
    sample = images.bags(chosen[spread(len(chosen), SCANS_FOR_AXES)]).vectors
    whole = Projection(sample.sum(axis=0) / (len(sample) + 2), images.encoder.text_width, np.empty(0))
    return Projection(whole.mean, whole.text_width, main_axes(whole.directions(sample), WIDTH))


def _points(projection: Projection, regions: Floats) -> Floats:
    return unit(projection.directions(regions) @ projection.axes)


def _gram(design: Floats) -> Floats:
    return design.T @ design + PENALTY * np.eye(design.shape[1], dtype=np.float32)


def _members(design: Floats, bags: Bags, tags: TagMatrix) -> csr_array:
    """Shape (regions, words): the membership of each region in the words of its scan."""
    inverse, by_word = np.linalg.inv(_gram(design)), tags.tocsc()
    rows, shares = [], []
    for scans in np.split(by_word.indices, by_word.indptr[1:-1]):
        rows.append(bags.rows(scans))
        own = Bags(design[rows[-1]], bags.sizes[scans])
        share = np.ones(len(own.vectors), np.float32)
        for _ in range(ROUNDS if len(scans) else 0):
            scores = own.vectors @ (inverse @ (share @ own.vectors))
            share = belonging(scores, np.maximum.reduceat(scores, own.starts)[own.owners])
        shares.append(share)
    places = np.concatenate(rows), np.arange(len(rows)).repeat(list(map(len, rows)))
    return csr_array((np.concatenate(shares), places), shape=(len(design), tags.shape[1]))


def _fold_weights(design: Floats, members: csr_array, is_goods: Floats, folds: Ints) -> Floats:
    def crossed(rows: Ints) -> Floats:
        return np.vstack([members[rows].T @ design[rows], is_goods[rows] @ design[rows]])

    gram, total = _gram(design), crossed(np.arange(len(design)))
    held_out = (np.flatnonzero(folds == fold) for fold in range(FOLDS + 1))
    solved = [
        np.linalg.solve(gram - design[rows].T @ design[rows], (total - crossed(rows)).T) for rows in held_out
    ]
    return np.array(solved, np.float32).transpose(0, 2, 1)


def _bank(points: Floats, owners: Ints, groups: Ints, words: int) -> Bank:
    kept, forgiven = [], []
    runs = np.split(np.argsort(owners, kind="stable"), np.bincount(owners, minlength=words + 1).cumsum()[:-1])
    for word, run in enumerate(runs):
        kept.append(rows := run[spread(len(run), BANK if word < words else BACKGROUND_BANK)])
        apart = 1 - points[rows] @ points[rows].T
        forgiven.append(SCATTERED * apart.min(axis=1, where=groups[rows, None] != groups[rows], initial=1))
    rows = np.concatenate(kept)
    return Bank(points[rows], groups[rows], np.concatenate(forgiven), np.cumsum([0, *map(len, kept)]))
