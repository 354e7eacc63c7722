"""A rough detector on frozen tokens, taught by the claimed boxes.

As in FCOS, each token says how near the middle of an object it is, what class that has, and how far off
its four edges are. It sees its neighbours too, and how like them it is, which holds for every class alike.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit, softmax

from bagwise.checking.boxes.geometry import areas, on_image, sides
from bagwise.checking.boxes.inputs import BoxedImage
from bagwise.checking.boxes.network import Networks
from bagwise.core.arrays import Floats, Ints, blocks
from bagwise.regions.masks import regridded

DIRECTIONS = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]
WINDOW = [(down, across) for down in range(-2, 3) for across in range(-2, 3) if down or across]
COMPARED = (*WINDOW, *((far * down, far * across) for down, across in DIRECTIONS for far in (3, 4, 6, 9)))
"""The offsets of the tokens that each is compared with."""
NEIGHBOUR_WIDTH = 24
"""How many of the main axes a token sees of each of the eight around it."""
ALIKE = (0.35, 0.6)
"""Above these cosines, tokens tend to be of one class, and of one part."""
HIDDEN, NOISE = (192, 96), 0.3
STEPS = 500
"""Three times as many only make it surer of its mistakes."""


class DenseMaps(NamedTuple):
    """A row per token."""

    boxes: Floats
    centreness: Floats
    classes: Floats
    """Probabilities. The last column is the background's."""
    objectness: Floats
    """High in the middle of an object of any class."""


class TokenSample(NamedTuple):
    features: Floats
    folds: Ints
    distances: Floats
    centreness: Floats
    classes: Ints
    """−1 for the background."""


@dataclass(frozen=True)
class Detector:
    networks: Networks

    @classmethod
    def fit(cls, sample: TokenSample, classes: int) -> Self:
        def slope(outputs: Floats, rows: Ints) -> Floats:
            """Of a smooth L1 loss on the distances, and of cross-entropy on the rest."""
            centreness, labels = sample.centreness[rows, None], sample.classes[rows]
            errors = (10 * (outputs[:, :4] - sample.distances[rows])).clip(-1, 1)
            named = softmax(outputs[:, 5:], axis=1)
            named[np.arange(len(rows)), labels] -= 1
            weight = (labels[:, None] >= 0) * (0.3 + centreness)
            return np.hstack([errors * weight, 4 * (expit(outputs[:, 4:5]) - centreness), named / 2])

        widths = (*HIDDEN, 4 + 1 + classes + 1)
        return cls(
            Networks.fit(sample.features, sample.folds, slope, widths=widths, steps=STEPS, noise=NOISE)
        )

    def __call__(self, image: BoxedImage) -> DenseMaps:
        outputs = self.networks(_features(image, np.arange(len(image.flat))), image.fold)
        reach = np.sinh(outputs[:, :4].clip(-2, 5)) * [-1, -1, 1, 1]
        boxes = on_image((np.tile(_centres(image.grid), 2) + reach) / np.tile(image.grid[::-1], 2))
        centreness, classes = expit(outputs[:, 4]), softmax(outputs[:, 5:], axis=1)
        return DenseMaps(boxes, centreness, classes, centreness * (1 - classes[:, -1]))


def sample_tokens(image: BoxedImage, rng: np.random.Generator) -> TokenSample:
    """Some of the tokens of an image that has boxes, with what they should say. Most background is left out,
    and a large box gives few more than a small one.
    """
    centres, everyone = _centres(image.grid), np.arange(len(image.flat))
    boxes = image.boxes * np.tile(image.grid[::-1], 2).astype(np.float32)
    # In half sides from the middle. The margin gives the smallest box a token.
    away = np.abs(centres[:, None] - (boxes[:, :2] + boxes[:, 2:]) / 2) / ((sides(boxes) / 2).clip(0.5) + 0.3)
    reach, central = away.max(axis=2), np.exp(-1.5 * (away**2).sum(axis=2))
    owner = ((reach < 1) * central / np.sqrt(areas(boxes) + 1)).argmax(axis=1)
    inside = reach[everyone, owner] < 1
    centreness = central[everyone, owner] * inside
    sizes = np.bincount(owner, inside)[owner].clip(1)
    background = np.where(reach.min(axis=1) < 2, 0.15, 0.07)
    expected = np.where(inside, 2.5 * (0.3 + centreness) / np.sqrt(sizes), background)
    rows = everyone.repeat((expected + rng.random(len(expected))).astype(int))
    distances = (boxes[owner[rows]] - np.tile(centres[rows], 2)) * np.array([-1, -1, 1, 1], np.float32)
    return TokenSample(
        features=_features(image, rows),
        folds=np.full(len(rows), image.fold),
        distances=np.arcsinh(distances),
        centreness=centreness[rows],
        classes=np.where(inside, image.classes[owner], -1)[rows],
    )


def _features(image: BoxedImage, rows: Ints) -> Floats:
    """The factors give each part a spread of about one."""
    around, is_there = _neighbours(image.grid, tuple(DIRECTIONS))
    neighbours = image.flat[:, :NEIGHBOUR_WIDTH][around[rows]] * (is_there[rows, :, None] / 2)
    likeness = np.vstack([_likeness(image, rows[block]) for block in blocks(max(len(rows), 1), 1024)])
    place = 3 * (_centres(image.grid)[rows] / image.grid[::-1] - 0.5)
    parts = [image.flat[rows], neighbours.reshape(len(rows), len(DIRECTIONS) * NEIGHBOUR_WIDTH)]
    return np.hstack([*parts, likeness, place, _patches(image, rows)], dtype=np.float32)


def _patches(image: BoxedImage, rows: Ints) -> Floats:
    """The brightness and the strength of edges in and around each token, less their means.

    Tokens say little of where in their patch a thing ends, which decides the box of a small one.
    """
    grey = image.colours.mean(axis=0)
    down, across = image.gradients.mean(axis=1)
    parts = []
    for layer in (grey / 30, np.sqrt(np.abs(down) + np.abs(across))):
        cells = np.pad(regridded(layer, (3 * image.grid[0], 3 * image.grid[1])), 2, mode="edge")
        windows = sliding_window_view(cells, (7, 7))[::3, ::3].reshape(len(image.flat), -1)[rows]
        parts.append(windows - windows.mean(axis=1, keepdims=True))
    return np.hstack(parts)


def _likeness(image: BoxedImage, rows: Ints) -> Floats:
    """Cosines to the tokens around, and the mass, middle and spread of all the tokens that are alike."""
    centres, cosines = _centres(image.grid), image.directions[rows] @ image.directions.T
    compared, is_there = _neighbours(image.grid, COMPARED)
    parts = [4 * np.take_along_axis(cosines, compared[rows], axis=1) * is_there[rows]]
    powers = np.hstack([np.ones_like(centres[:, :1]), centres, centres**2])
    for least in ALIKE:
        sums = np.square(np.maximum(cosines - least, 0)) @ powers
        mass = sums[:, :1] + 1e-3
        middle = sums[:, 1:3] / mass
        variance = np.maximum(sums[:, 3:] / mass - middle**2, 0)
        parts += [0.7 * np.log(mass), np.arcsinh(middle - centres[rows]), 0.75 * np.log(variance + 0.1)]
    return np.hstack(parts)


@cache
def _centres(grid: tuple[int, ...]) -> Floats:
    """The x and y of each token, in tokens."""
    return np.indices(grid, np.float32).reshape(2, -1)[::-1].T + np.float32(0.5)


@cache
def _neighbours(grid: tuple[int, ...], offsets: tuple[tuple[int, int], ...]) -> tuple[Ints, Floats]:
    """Each token's neighbour at each offset, and a one where that is on the grid."""
    places = np.indices(grid).reshape(2, -1, 1) + np.array(offsets).T[:, None]
    is_there = ((places >= 0) & (places < np.reshape(grid, (2, 1, 1)))).all(axis=0)
    return np.ravel_multi_index(tuple(places), grid, mode="clip"), is_there.astype(np.float32)
