"""All that is learnt from an archive of scans, and what it says of each scan by itself."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Protocol, Self

import numpy as np

from bagwise.checking.cargo.amounts import (
    EXTENTS,
    AmountModel,
    Estimates,
    Items,
    extent_of,
    held_out,
    look_of,
)
from bagwise.checking.cargo.goods import GoodsModel, belonging
from bagwise.checking.cargo.risk import Tail
from bagwise.core.arrays import Bools, Floats, Ints, highest, spread, unit
from bagwise.core.bags import Bags
from bagwise.core.encoded import Images
from bagwise.core.sparse import TagMatrix, row_of

FAMILIAR = 3
"""With fewer other consignments of a word, the archive does not know all the ways that it looks."""
ALIKE = 0.2
"""The cosine from which two regions of one scan are taken for the same goods."""
STRONGEST = 3
"""Goods cover several regions, so a scan's score is the mean of its highest few. One odd region is noise."""
SCANS_FOR_TEXT = 50
"""Their thousand regions give a similarity's mean and spread closely enough."""
RIVALS, SAME_TEXT = 100, 0.999
"""Without rivals, every rifle would pass for a pistol. More of them would slow each scan."""
TRIED = 3
"""The words whose maps are highest on what is left over are tried on it. The right one is among so few."""


class Scans(Images, Protocol):
    def labels(self, position: int) -> Ints | None:
        """The region of each cell of a grid over the image."""


class Declarations(NamedTuple):
    """The amounts of some manifests: a row for each item of each consignment."""

    consignment: Ints
    word: Ints
    series: Ints
    quantity: Floats


@dataclass(frozen=True, kw_only=True)
class Cargo:
    """Scans and their manifests. The words begin with the archive's."""

    scans: Scans
    tags: TagMatrix
    texts: Floats
    """Per word, a unit vector in the space of words, or zero."""
    consignments: Ints
    """Per scan, the first view of its consignment."""
    groups: Ints
    """Per scan, its group in the archive, or −1."""
    declared: Declarations

    def regions(self, scan: int) -> Floats:
        return self.scans.bags(np.array([scan])).vectors


class CargoScores(NamedTuple):
    leftover: Bags
    """Per region of each scan: how far it is from being explained."""
    amounts: Estimates
    """Per row of `Declarations`."""


@dataclass(frozen=True)
class CargoModel:
    goods: GoodsModel
    carriers: Floats
    """Per word, the number of groups that declare it."""
    texts: Floats
    backdrop: Floats
    """Some of the archive's regions in the space of words, beside which a similarity is high or low."""
    amounts: AmountModel
    tail: Tail
    archive: CargoScores
    """Each of the archive's scans, judged as a new one would be."""

    @classmethod
    def fit(cls, cargo: Cargo, *, trusted: bool) -> Self:
        """A `trusted` archive has no false manifests."""
        scans, (scan, word) = cargo.scans, cargo.tags.nonzero()
        carriers = np.bincount(
            np.unique([cargo.groups[scan], word], axis=1)[1], minlength=cargo.tags.shape[1]
        )
        backdrop = scans.encoder.text_part(scans.bags(spread(len(cargo.groups), SCANS_FOR_TEXT)).vectors)
        goods = GoodsModel.fit(scans, cargo.tags, cargo.groups)
        items = _items(goods, cargo)
        amounts = AmountModel.fit(items)
        own = held_out(items, amounts.estimate(items)) if trusted else amounts.estimate(items)
        # The last two fields are found with the help of the others.
        estimates = CargoScores(Bags(np.empty(0), np.empty(0, int)), own)
        model = cls(
            goods, carriers.astype(np.float32), cargo.texts, backdrop, amounts, Tail(0, 1, 1), estimates
        )
        leftover = model._leftover(cargo)
        tail = Tail.of(strongest(leftover)[np.unique(scan)], trusted=trusted)
        return replace(model, tail=tail, archive=estimates._replace(leftover=leftover))

    def inspect(self, cargo: Cargo) -> CargoScores:
        """Each consignment is judged without regard to the others."""
        return CargoScores(self._leftover(cargo), self.amounts.estimate(_items(self.goods, cargo)))

    def leftover(self, cargo: Cargo, scan: int, declared: Ints) -> Floats:
        """Per region. Declared goods that the archive hardly knows account for what fits their text best."""
        regions, own = cargo.regions(scan), cargo.groups[scan]
        points = self.goods.points(regions)
        leftover = self.goods.unexplained(points, declared, own)
        carriers = np.append(self.carriers - (own >= 0), 0)[np.minimum(declared, self.goods.words)]
        unfamiliar = declared[carriers < FAMILIAR]
        for fit in self.describing(cargo.texts[unfamiliar])(regions) if len(unfamiliar) else ():
            same = alike(points, (leftover + fit).argmax())
            leftover[same] = np.minimum(leftover[same], 0)
        return leftover

    def describing(self, texts: Floats) -> Callable[[Floats], Floats]:
        """From regions to their fit to each text, (texts, regions), in the archive's standard deviations.

        The archive's usual text is taken off first, since any noun fits any object. A zero text scores zero.
        """
        usual = self.texts.sum(axis=0) / np.float32(self.texts.any(axis=1).sum() + 1)
        contrasts = unit(texts - usual) * texts.any(axis=1, keepdims=True)
        scores = contrasts @ self.backdrop.T
        mean, deviation = scores.mean(axis=1, keepdims=True), scores.std(axis=1, keepdims=True) + 1e-6
        return lambda regions: (contrasts @ regions[:, regions.shape[1] - len(usual) :].T - mean) / deviation

    def seeking(self, text: Floats) -> Callable[[Floats], Floats]:
        """From regions to their fit to one description, plus its lead over the archive's commonest goods."""
        common = self.texts[highest(self.carriers, RIVALS)]
        describe = self.describing(np.vstack([text, common[common @ text < SAME_TEXT]]))

        def shown(regions: Floats) -> Floats:
            fits = describe(regions)
            return np.asarray(2 * fits[0] - fits[1:].max(axis=0, initial=0))

        return shown

    def known_as(self, cargo: Cargo, scan: int, leftover: Floats) -> tuple[int, float]:
        """The archive's word that would explain most of what is left over, and the share that it would."""
        points, own = self.goods.points(cargo.regions(scan)), cargo.groups[scan]
        place, declared = self.around(cargo, scan, leftover), row_of(cargo.tags, scan)
        words = np.setdiff1d(np.flatnonzero(self.carriers >= FAMILIAR), declared)
        if not len(words):
            return -1, 0
        words = words[highest(self.goods.maps(points[place], words, own).mean(axis=1), TRIED)]
        left = [
            self.goods.unexplained(points[place], np.append(declared, word), own).mean() for word in words
        ]
        return int(words[np.argmin(left)]), float(1 - min(left) / max(leftover[place].mean(), 1))

    def is_familiar(self, word: int) -> bool:
        return bool(0 <= word < self.goods.words and self.carriers[word] >= FAMILIAR)

    def outline(self, cargo: Cargo, scan: int, word: int) -> Bools:
        """The regions in which a word lies: by its map if the archive knows it, and else by its text."""
        regions, own = cargo.regions(scan), cargo.groups[scan]
        points = self.goods.points(regions)
        if self.is_familiar(word):
            [scores] = self.goods.maps(points, np.array([word]), own)
            return (belonging(scores, scores.max()) > 0.5) | (scores == scores.max())
        return self.around(cargo, scan, self.describing(cargo.texts[[word]])(regions)[0])

    def around(self, cargo: Cargo, scan: int, scores: Floats) -> Bools:
        """The best region, and those like it that score at least half as far above the scan's median."""
        same = alike(self.goods.points(cargo.regions(scan)), scores.argmax())
        return same & (scores >= (scores.max() + np.median(scores)) / 2)

    def set_aside(self, cargo: Cargo, scan: int, leftover: Floats) -> Floats:
        """What is still left over once the strongest goods are accounted for."""
        same = alike(self.goods.points(cargo.regions(scan)), leftover.argmax())
        return np.where(same, np.minimum(leftover, 0), leftover)

    def _leftover(self, cargo: Cargo) -> Bags:
        scans = [self.leftover(cargo, scan, row_of(cargo.tags, scan)) for scan in range(len(cargo.groups))]
        return Bags(np.concatenate(scans), np.array(list(map(len, scans))))


def watched(shown: Floats, leftover: Floats) -> Floats:
    """Per region: it shows goods that are watched for, and the manifest does not explain it.

    The second part is bounded, or any new goods would pass for them.
    """
    return shown + leftover.clip(-2, 2)


def strongest(scores: Iterable[Floats]) -> Floats:
    """Per scan, from its regions' scores."""
    return np.array([np.sort(regions)[-STRONGEST:].mean() for regions in scores])


def alike(points: Floats, region: np.integer) -> Bools:
    return np.asarray((points @ points[region] > ALIKE) | (np.arange(len(points)) == region))


def _items(goods: GoodsModel, cargo: Cargo) -> Items:
    """What the scans show of each declared amount: the mean over a consignment's views."""
    declared, scans = cargo.declared, cargo.scans
    looks = np.zeros((len(declared.word), len(goods.projection.mean)), np.float32)
    extents = np.zeros((len(declared.word), EXTENTS))
    order = np.argsort(cargo.consignments, kind="stable")
    first, last = (
        np.searchsorted(cargo.consignments[order], declared.consignment, side) for side in ("left", "right")
    )

    @lru_cache(maxsize=16)  # A consignment's items follow each other, and it has no more views.
    def seen(scan: int) -> tuple[Floats, Floats, Ints]:
        regions, labels = cargo.regions(scan), scans.labels(scan)
        grid = np.arange(len(regions))[None] if labels is None else labels
        directions = goods.projection.directions(regions)
        return directions, unit(directions @ goods.projection.axes), grid

    for row in np.flatnonzero(declared.series >= 0):
        for scan in (views := order[first[row] : last[row]]).tolist():
            directions, points, grid = seen(scan)
            [scores] = goods.maps(points, declared.word[[row]], cargo.groups[scan])
            looks[row] += look_of(directions, scores, grid, scans.encoder)
            extents[row] += extent_of(scores, grid) / len(views)
    return Items(declared.series, cargo.groups[declared.consignment], declared.quantity, unit(looks), extents)
