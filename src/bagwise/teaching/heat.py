"""Heat maps: where in an image the concept is, and how answers about parts of images correct that.

Answers about whole images teach the most telling part of a thing. They cannot say where it ends, nor that the
water is no part of the boat. An answer about a part does, so the maps' errors on those parts are regressed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter, maximum_filter
from scipy.special import expit, logit

from bagwise.core.arrays import Bools, Floats, Pixels, unit
from bagwise.regions.masks import guided_filter, regridded
from bagwise.teaching.linear import TINY, probability

REGION_SLOPE, TOKEN_SLOPE = 6.0, 4.0
"""Less steep than an image's probability, so that a map still shows shades."""
REACH = 7
"""Often only one part of a thing is telling, so heat is also spread over this many cells around it."""
BLURS, WEIGHTS = (1.0, 3.0, 2.0), (0.75, 0.15, 0.1)
"""For the tokens' heat, its spread and the regions' heat. Widths are in cells of half a token."""
SELF_SUPPORT, HOTTEST = 0.5, 6
"""The share of the heat that goes by likeness to the image's own hottest tokens, and the power that singles
those out. Within one image a thing's parts resemble each other far more than they resemble other images'.
"""
LEAST_PEAK = 0.4
"""A map peaks at least at this power of the image's probability: 0.76 at one half, and 0.16 at 1%."""
EDGE_RADIUS = 2
"""In cells of half a token: a token is right only to within its own width."""

SURROUNDINGS = ((1, 3), (6, 2))
"""How far heat is spread, and then blurred, in two views of what lies around a cell."""
LOOK_SHARPNESS, SURROUNDINGS_SCALE, NOISE = 2.0, 3.0, 0.3
"""Of the Gaussian process. Pixel AP changes little within a factor of two of them."""
YES_FOCUS = 3.0
"""A yes may mean that a part holds the thing, not that it is all thing. So its warm cells count more."""
LEAST_HEAT = 0.01
"""Bounds the log odds, so that answers can warm even a cold place."""


def region_heat(scores: Floats) -> Floats:
    """The probability that regions with these scores show the concept."""
    return probability(scores, REGION_SLOPE).astype(np.float32)


def heat_map(tokens: Floats, fine: Floats, coarse: Floats, pixels: Pixels, *, shown: float) -> Floats:
    """The heat of `tokens` and of regions, each on its grid → one map from 0 to 1 on the grid of `pixels`.

    `shown` is the probability that the image shows the concept. If it does, the warmest place is it.
    """
    looks, peak = unit(tokens - tokens.mean(axis=(0, 1)) / 2), max(fine.max(), TINY)
    likeness = looks @ unit(np.tensordot((fine / peak) ** HOTTEST, looks))
    supported = peak * (likeness.clip(0) / max(likeness.max(), TINY)) ** 2
    fine = regridded((1 - SELF_SUPPORT) * fine + SELF_SUPPORT * supported, pixels.shape[:2])
    layers = fine, maximum_filter(fine, REACH), regridded(coarse, pixels.shape[:2])
    blurred = [
        gaussian_filter(each, width, mode="nearest") for each, width in zip(layers, BLURS, strict=True)
    ]
    mean = np.average(blurred, axis=0, weights=WEIGHTS).astype(np.float32)
    heat = guided_filter(mean, pixels, radius=EDGE_RADIUS).clip(0, 1)
    return heat * max(shown**LEAST_PEAK / max(float(heat.max()), TINY), 1)


@dataclass(frozen=True, eq=False)
class HeatCorrection:
    """Gaussian process regression of the error, an answer less its part's heat. Arrays have a row per part.

    All places share some of an error. They share more as far as their tokens look alike, which mends what is
    mistaken or overlooked, and as far as the heat around them is alike, which widens or narrows every patch.
    """

    looks: Floats
    """The mean token, of length one."""
    surroundings: Floats
    errors: Floats

    @classmethod
    def of(cls, tokens: Floats, heat: Floats, mask: Bools, *, yes: bool) -> Self:
        """From one part of an image. The `tokens`, the `heat` and the `mask` each have their own grid."""
        weights = regridded(mask.astype(np.float32), heat.shape) * np.exp(YES_FOCUS * yes * heat)
        weights /= max(weights.sum(), TINY)
        look = unit(np.tensordot(regridded(weights, tokens.shape), tokens))
        around, error = np.tensordot(weights, _surroundings(heat)), yes - (weights * heat).sum()
        return cls(look[None], around[None], np.array([error]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*((each.looks, each.surroundings, each.errors) for each in parts), strict=True)
        return cls(*(np.concatenate(column, dtype=np.float32) for column in columns))

    def corrected(self, tokens: Floats, heat: Floats) -> Floats:
        by_look = regridded(self._likeness(tokens) @ self._weights, heat.shape)
        error = gaussian_filter(by_look, 0.5) + _surroundings(heat) @ (self._weights @ self.surroundings)
        # Around one half, a probability moves a quarter as far as its log odds do.
        return expit(logit(heat.clip(LEAST_HEAT, 1 - LEAST_HEAT)) + 4 * error)

    @cached_property
    def _weights(self) -> Floats:
        covariance = self._likeness(self.looks) + self.surroundings @ self.surroundings.T
        return np.linalg.solve(covariance + NOISE * np.eye(len(covariance), dtype=np.float32), self.errors)

    def _likeness(self, tokens: Floats) -> Floats:
        return 1 + np.exp(LOOK_SHARPNESS * (tokens @ self.looks.T - 1))


def _surroundings(heat: Floats) -> Floats:
    """Shape (rows, columns, views): by how much it is warmer around each cell than in it."""
    views = [
        gaussian_filter(maximum_filter(heat, reach), blur, mode="nearest") for reach, blur in SURROUNDINGS
    ]
    return SURROUNDINGS_SCALE * (np.stack(views, axis=2) - heat[..., None])
