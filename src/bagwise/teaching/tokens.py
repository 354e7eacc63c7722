"""The concept on single tokens, which see things that are too small for a stored region.

A region's vector starts with the mean of its DINOv2 tokens. So what was learnt on regions carries over to
tokens by regression, and is then refined on the tokens of the answered images. All tokens have length one.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bagwise.core.arrays import Bools, Floats, highest, unit
from bagwise.teaching.linear import BASE_VARIANCE, Linear, ridge, soft_best

REGRESSION_NOISE = 3.0
"""Enough to keep a regression on the regions of a few images from following their noise."""
COMPONENTS = 128
"""Principal components in which tokens are learnt from. The others hold a tenth of their variance."""
CARRIED = 0.7
"""How much of the region model is believed of tokens, which scatter more widely than their means."""
BASE = -0.8
"""Nearly all tokens are a no."""
YES_NOISE, NO_NOISE = 1.0, 3.0
"""An image gives one yes and about twenty noes, so the yes counts for more."""
HARD_NEGATIVES, SHARPNESS, ROUNDS = 6, 25.0, 3
"""More and sharper than for regions, and each round's negatives are kept: tokens have many look-alikes."""
HEAD_START = 0.3
"""For the tokens of a confirmed part. It is no more, since a knife's handle is not what tells a knife."""
BEST_TOKENS = 3
"""An image is scored by the mean of this many: one could be noise, and a small thing has few more."""


class LabelledTokens(NamedTuple):
    """An answered image."""

    tokens: Floats
    """Shape (tokens, width)."""
    yes: bool | None
    parts: Sequence[tuple[Bools, bool]]
    """Which tokens each answered part holds, and its answer."""


class TokenSpace:
    """How tokens relate to a sample of regions, whose first `width` columns are a mean of tokens."""

    def __init__(self, regions: Floats, width: int) -> None:
        self._regions, self._centre = regions, regions[:, :width].mean(axis=0)
        self._looks = regions[:, :width] - self._centre
        scatter = self._looks.T @ self._looks
        self._gram = scatter + REGRESSION_NOISE * np.eye(width, dtype=np.float32)
        self._lift = np.linalg.solve(self._gram, self._looks.T @ regions[:, width:])
        variances, axes = np.linalg.eigh(scatter / len(regions))
        # Half whitened: a small thing differs from its surroundings in directions of little variance.
        variances, axes = variances[-COMPONENTS:].clip(0), axes[:, -COMPONENTS:]
        scales = (variances + 0.1 * variances.mean() + 1e-6) ** -0.5
        self._axes = axes * (scales / max(scales @ variances, 1e-3)) ** 0.5

    def regressed(self, value: Callable[[Floats], Floats], more: Floats) -> Linear:
        """Ridge regression from tokens to the `value` of their region, on the sample and on `more`."""
        values, looks = value(self._regions), more[:, : len(self._centre)] - self._centre
        mean = values.mean()
        moments = (values - mean) @ self._looks + (value(more) - mean) @ looks
        weights = np.linalg.solve(self._gram + looks.T @ looks, moments)
        return Linear(weights, float(mean - self._centre @ weights))

    def as_regions(self, tokens: Floats, masks: Floats, mixes: Floats) -> Floats:
        """The region vectors of parts of an image, with `masks` (parts, tokens) over its `tokens`.

        Their first columns are their own tokens' mean. The others start from `mixes` of the stored regions
        that they overlap, and move by the regression on how far those mixes look unlike them.
        """
        looks, width = unit(masks @ tokens), tokens.shape[1]
        return np.hstack([looks, mixes[:, width:] + (looks - mixes[:, :width]) @ self._lift])

    def fit(self, start: Linear, examples: Iterable[LabelledTokens]) -> Linear:
        """Multiple-instance learning on the tokens of answered images, of which there must be some."""
        # Each token's first score rides along as a last column, so that a mean of tokens has its own.
        reduced = [
            each._replace(
                tokens=np.column_stack([(each.tokens - self._centre) @ self._axes, start(each.tokens)])
            )
            for each in examples
        ]
        scores = [each.tokens[:, -1] / CARRIED for each in reduced]
        noes = [row for each in reduced for row in _background(each)]
        for _ in range(ROUNDS):
            yeses = []
            for example, own in zip(reduced, scores, strict=True):
                yeses += [_witness(example, own)] if example.yes else []
                noes += _hard_negatives(example, own)
            rows, is_yes = np.array(yeses + noes), np.arange(len(yeses) + len(noes)) < len(yeses)
            features = np.column_stack([rows[:, :-1], np.full(len(rows), BASE_VARIANCE**0.5, np.float32)])
            solved = ridge(features, 2 * is_yes - 1 - rows[:, -1], np.where(is_yes, YES_NOISE, NO_NOISE))
            scores = [each.tokens[:, :-1] @ solved[:-1] + each.tokens[:, -1] for each in reduced]
        weights = self._axes @ solved[:-1]
        offset = float(BASE_VARIANCE**0.5 * solved[-1] - self._centre @ weights)
        return Linear(start.weights + weights, start.offset + offset)


def tempered(carried: Linear) -> Linear:
    """Where to start from, given the region model's regression on tokens."""
    return Linear(CARRIED * carried.weights, CARRIED * carried.offset + (1 - CARRIED) * BASE)


def image_score(token_scores: Floats) -> float:
    return float(np.sort(token_scores, axis=None)[-BEST_TOKENS:].mean())


def _background(example: LabelledTokens) -> list[Floats]:
    """The mean of each refused part, and of the whole image: only its best tokens tell a thing."""
    tokens = example.tokens
    return [tokens.mean(axis=0), *(tokens[mask].mean(axis=0) for mask, yes in example.parts if not yes)]


def _witness(example: LabelledTokens, scores: Floats) -> Floats:
    """The likeliest token of a positive image, outside its refused parts."""
    said = sum(mask * np.float32(HEAD_START if yes else -10) for mask, yes in example.parts)
    return soft_best(example.tokens, scores + said, sharpness=SHARPNESS)


def _hard_negatives(example: LabelledTokens, scores: Floats) -> list[Floats]:
    return list(example.tokens[highest(scores, HARD_NEGATIVES)]) if example.yes is False else []
