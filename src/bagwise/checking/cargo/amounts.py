"""How much of a thing a scan shows, learnt from the amounts that other manifests declare.

A series is one word in one unit. Each has its own level, so amounts are never compared across units. What
they share is how an amount grows with the look and the extent of the goods. The model is a Gaussian process
on the log of the amount, whose leave-one-out prediction has a closed form.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import ndimage
from scipy.special import ndtr, ndtri

from bagwise.checking.cargo.goods import belonging
from bagwise.core.arrays import Bools, Floats, Ints, blocks, spread, unit
from bagwise.core.encoded import Encoder
from bagwise.core.sparse import membership

ENOUGH = 5
"""Other consignments of a series. With fewer, its level is a guess."""
MOST, BATCH = 400, 1200
"""The examples kept of one series, and those fitted together. So time grows in step with the archive."""
NOISE = 0.05
"""The variance of the log amount that no scan shows, beside a kernel of about 2."""
TEXT_SHARE = 2 / 3
"""Of the look. SigLIP's part tells numbers of things better than DINOv2's."""
EXTENTS = 7
"""Area, regions, separate patches, perimeter, scatter, and the sum and the peak of the word's map."""
EXTENT_WEIGHT, OWN_SLOPE = 0.1, 0.3
"""The prior variance of the slope on the extent, and how much of that each series may add of its own."""
ROUNDS, STEPS = 3, 20
"""Of refitting the process, and of EM for the errors within each. The figures have settled by then."""
SCALES, SCALE_SPREAD = np.geomspace(0.003, 30, 37), 0.5
"""The scales that are tried, and how far the log of a series' own is taken to lie from the whole's."""
LEAST_SPREAD = 0.08
"""Of the log amount. Even where every manifest so far gave the same, a few per cent more is no fault."""
LIES = np.log([2.5, 8, 100, 1 / 2.5, 1 / 8, 1 / 100])
BLURS, LIE_SHARES = np.tile([0.3, 0.5, 2], 2), np.tile([0.35, 0.11, 0.04], 2)
"""A false amount is off by about one of these factors: most by a little, and a few by a misplaced digit."""
USUAL_SHARE, PRIOR_CASES = 0.04, 50
"""The share of false amounts starts from this one, as if from so many cases. It never falls below it: a
trusted archive has none, and new consignments may."""
FIRST_DOUBT = 0.25
"""Fitting starts distrustful, so that false amounts are not learnt before they are found."""
TINY = 1e-300
"""The least likelihood of an honest amount. That of a false one is higher, so an absurd amount is false."""
FOLDS = 5
"""Four fifths of an archive judge nearly as the whole does, and each fold takes a fit."""
COVERAGE = 0.9
"""Of the range that an amount is said to look like."""


class Items(NamedTuple):
    """Declared items, and what their scans show of them."""

    series: Ints
    """−1 for one that the archive lacks."""
    groups: Ints
    """Items of one group do not speak for each other; −1 for a new consignment."""
    quantities: Floats
    looks: Floats
    extents: Floats

    def take(self, rows: Ints) -> "Items":
        return Items(
            self.series[rows], self.groups[rows], self.quantities[rows], self.looks[rows], self.extents[rows]
        )


class Estimates(NamedTuple):
    probability: Floats
    """That the amount is false; NaN where too few other consignments declare the series."""
    low: Floats
    likely: Floats
    high: Floats


def look_of(directions: Floats, scores: Floats, grid: Ints, encoder: Encoder) -> Floats:
    """What one word's goods look like in one scan. `scores` are its map, and `grid` each cell's region."""
    areas = belonging(scores, scores.max()) * np.bincount(grid.ravel(), minlength=len(scores))
    pooled = areas / grid.size @ directions
    visual, text = unit(encoder.visual_part(pooled)), unit(encoder.text_part(pooled))
    return unit(np.concatenate([visual * (1 - TEXT_SHARE) ** 0.5, text * TEXT_SHARE**0.5]))


def extent_of(scores: Floats, grid: Ints) -> Floats:
    """The logs of `EXTENTS` measures of how much there is of them. Each is kept off zero by a little."""
    shares = belonging(scores, scores.max())
    mask = shares[grid]
    patches = np.mean([ndimage.label(mask > level)[1] for level in (0, 0.4, 0.8)])
    perimeter = sum(np.abs(np.diff(np.pad(mask, 1), axis=axis)).sum() for axis in (0, 1))
    cells, weights = np.indices(grid.shape).reshape(2, -1), mask.ravel() / (mask.sum() + 1e-6)
    scatter = ((cells - (cells @ weights)[:, None]) ** 2 @ weights).sum()
    strength = scores.clip(0)[grid].sum()
    sizes = mask.mean() + 1e-3, shares.sum() + 0.1, patches + 0.1, perimeter + 1, (scatter + 0.5) ** 0.5
    return np.log([*sizes, strength + 0.5, max(scores.max(), 0.05)])


@dataclass(frozen=True)
class Process:
    """One Gaussian process, for a few whole series."""

    examples: Items
    inverse: Floats
    """Of the kernel matrix with its noise."""
    weights: Floats

    @classmethod
    def fit(cls, examples: Items, targets: Floats, noise: Floats) -> Self:
        inverse = np.linalg.inv(_kernel(examples, examples) + np.diag(noise))
        return cls(examples, inverse, inverse @ targets)

    def predict(self, items: Items) -> tuple[Floats, Floats]:
        """The mean and variance, without the example of the item's own series and group, if there is one."""
        kernel = _kernel(items, self.examples)
        solved = kernel @ self.inverse
        mean, variance = (
            kernel @ self.weights,
            _kernel(items, items).diagonal() - np.einsum("ij,ij->i", solved, kernel),
        )
        is_own = (items.series[:, None] == self.examples.series) & (
            items.groups[:, None] == self.examples.groups
        )
        row, own = is_own.nonzero()
        mean[row] -= solved[row, own] * self.weights[own] / self.inverse[own, own]
        variance[row] += solved[row, own] ** 2 / self.inverse[own, own]
        return mean, variance.clip(0) + NOISE


@dataclass(frozen=True)
class AmountModel:
    processes: list[Process]
    batches: Ints
    """Per series, its process; −1 if it has too few examples."""
    levels: Floats
    """Per series: the median log amount."""
    extents: Floats
    """Per series: the mean extent."""
    scales: Floats
    """Per series: the variance of its errors, over that which the process expects."""
    is_count: Bools
    """Per series: whether its amounts are whole numbers."""
    share: float
    """Of false amounts."""

    @classmethod
    def fit(cls, items: Items) -> Self:
        """The items may hold false amounts. Each round trusts those less that the last one doubted."""
        count = items.series.max(initial=-1) + 1
        runs = [_examples(items, series) for series in range(count)]
        sizes = np.array([len(run) * (len(run) > ENOUGH) for run in runs], int)
        model = cls(
            processes=[],
            batches=np.where(sizes > 0, (sizes.cumsum() - sizes) // BATCH, -1),
            levels=np.array([np.median(np.log(items.quantities[run])) if len(run) else 0 for run in runs]),
            extents=np.array([items.extents[run].sum(axis=0) / max(len(run), 1) for run in runs]),
            scales=np.ones(count),
            is_count=np.array([(items.quantities[run] % 1 == 0).all() for run in runs], bool),
            share=USUAL_SHARE,
        )
        if not sizes.any():
            return model
        examples = items.take(np.concatenate([runs[at] for at in np.flatnonzero(sizes)]))
        return model._fitted(model._centred(examples))

    def estimate(self, items: Items) -> Estimates:
        estimates = np.full((len(Estimates._fields), len(items.series)), np.nan)
        batches = np.append(self.batches, -1)[items.series]
        for batch, process in enumerate(self.processes):
            rows = np.flatnonzero(batches == batch)
            for block in blocks(len(rows), MOST):
                estimates[:, rows[block]] = self._estimate(self._centred(items.take(rows[block])), process)
        return Estimates(*estimates)

    def _estimate(self, items: Items, process: Process) -> Floats:
        mean, variance = process.predict(items)
        mean, deviation = mean + self.levels[items.series], _deviation(self.scales[items.series], variance)
        reach = deviation * ndtri((1 + COVERAGE) / 2)
        amounts = np.exp([mean - reach, mean, mean + reach])
        amounts = np.where(self.is_count[items.series], np.rint(amounts).clip(1), amounts)
        return np.vstack([_doubt(*self._likelihoods(items, mean, deviation), self.share), amounts])

    def _centred(self, items: Items) -> Items:
        return items._replace(extents=items.extents - self.extents[items.series])

    def _fitted(self, items: Items) -> Self:
        model, series, targets = self, items.series, np.log(items.quantities) - self.levels[items.series]
        rows = [np.flatnonzero(self.batches[series] == batch) for batch in range(self.batches.max() + 1)]
        errors, variance, doubt = targets.copy(), np.empty(len(series)), np.full(len(series), FIRST_DOUBT)
        for _ in range(ROUNDS):
            noise, processes = NOISE + doubt * np.maximum(errors**2, 1), []
            for own in rows:
                examples = items.take(own)
                fit = Process.fit(examples, targets[own], noise[own])
                processes.append(fit)
                errors[own] = fit.weights / fit.inverse.diagonal()
                variance[own] = 1 / fit.inverse.diagonal() - noise[own] + NOISE
            model, doubt = replace(model, processes=processes)._calibrated(items, errors, variance)
        return model

    def _calibrated(self, items: Items, errors: Floats, variance: Floats) -> tuple[Self, Floats]:
        """Choose each series' scale and the share of false amounts, by EM. Also each item's doubt."""
        mean, series, rows = np.log(items.quantities) - errors, items.series, np.arange(len(errors))
        by_scale = [self._likelihoods(items, mean, _deviation(scale, variance)) for scale in SCALES]
        honest, false = np.stack(by_scale, axis=2)
        share, by_series = FIRST_DOUBT, membership(series, len(self.scales))
        for _ in range(STEPS):
            fits = by_series @ np.log((1 - share) * honest + share * false)
            apart = np.log(SCALES / SCALES[fits.sum(axis=0).argmax()])
            chosen = (fits - (apart / SCALE_SPREAD) ** 2 / 2).argmax(axis=1)
            doubt = _doubt(honest[rows, chosen[series]], false[rows, chosen[series]], share)
            share = float(doubt.sum() + PRIOR_CASES * USUAL_SHARE) / (len(rows) + PRIOR_CASES)
        return replace(self, scales=SCALES[chosen], share=max(share, USUAL_SHARE)), doubt

    def _likelihoods(self, items: Items, mean: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        """Of each amount if it is honest, and if it is false. A count stands for all that round to it."""
        quantities = items.quantities.clip(1e-3)
        is_count = self.is_count[items.series] & (quantities >= 1)
        half = np.where(is_count, 0.5, 0.01 * quantities)
        low, high = np.log(quantities - half) - mean, np.log(quantities + half) - mean
        honest = _between(np.where(is_count & (quantities == 1), -np.inf, low) / deviation, high / deviation)

        def false_between(low: Floats, high: Floats) -> Floats:
            widths = np.hypot(deviation[:, None], BLURS)
            return _between((low[:, None] - LIES) / widths, (high[:, None] - LIES) / widths) @ LIE_SHARES

        possible = false_between(np.where(is_count, np.log(0.5) - mean, -np.inf), np.full(len(mean), np.inf))
        return honest + TINY, false_between(low, high) / possible + TINY / 1e-20


def held_out(items: Items, estimates: Estimates) -> Estimates:
    """The `estimates` of a model's own items, with the doubts of models that never saw their groups.

    The process leaves an item out, but its series' scale was chosen with it, which would halve the number of
    honest amounts that seem false. A doubt stays as it is where too few examples are left.
    """
    doubts = estimates.probability.copy()
    for fold in range(FOLDS if len(doubts) else 0):
        is_held = items.groups % FOLDS == fold
        model = AmountModel.fit(items._replace(series=np.where(is_held, -1, items.series)))
        rows = np.flatnonzero(is_held & (items.series < len(model.batches)))
        unseen = model.estimate(items.take(rows)).probability
        doubts[rows] = np.where(np.isnan(unseen), doubts[rows], unseen)
    return estimates._replace(probability=doubts)


def _examples(items: Items, series: int) -> Ints:
    """One item of each group."""
    rows = np.flatnonzero((items.series == series) & (items.quantities > 0))
    rows = rows[np.unique(items.groups[rows], return_index=True)[1]]
    return rows[spread(len(rows), MOST)]


def _kernel(a: Items, b: Items) -> Floats:
    """In float64, or an item's digits would depend on which others are estimated with it."""
    same = a.series[:, None] == b.series
    looks = np.exp(a.looks.astype(np.float64) @ b.looks.T - 1)
    return (1 + same) * looks + EXTENT_WEIGHT * (1 + OWN_SLOPE * same) * (a.extents @ b.extents.T) + same


def _deviation(scale: Floats, variance: Floats) -> Floats:
    return np.sqrt(scale * variance + LEAST_SPREAD**2)


def _doubt(honest: Floats, false: Floats, share: float) -> Floats:
    return share * false / (share * false + (1 - share) * honest)


def _between(low: Floats, high: Floats) -> Floats:
    """The normal mass between them, taken in the nearer tail so that it does not round to zero."""
    side = np.where(low > 0, -1, 1)
    return np.asarray(np.abs(ndtr(side * high) - ndtr(side * low)))
