"""An image with its boxes, as the methods take it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from bagwise.checking.boxes.geometry import sides
from bagwise.checking.classifier import PRIOR_CASES
from bagwise.core.arrays import Bools, Floats, Ints, Pixels, unit

Columns = TypeVar("Columns", bound=tuple[Any, ...])

FOLDS = 3
"""An image is judged by networks that learnt from the other folds. More cost time, and gain little."""
TRULY_FAULTY = 0.3
"""Of the cases that look just like faults, the share that are. The rest are things that are hidden, blurred
or crowded, and unboxed parts or pictures of things.
"""
WIDTH = 128
"""Of projected tokens. Twice as many axes name the classes no better."""


class Detections(NamedTuple):
    """What the user's own detector found in one image."""

    boxes: Floats = np.empty((0, 4), np.float32)
    classes: Ints = np.empty(0, int)
    scores: Floats = np.empty(0, np.float32)


@dataclass(frozen=True, kw_only=True)
class BoxedImage:
    tokens: Floats
    """Shape (rows, columns, width), over the whole image."""
    pixels: Pixels
    """The whole image, at any size and shape."""
    aspect: float
    """Its true width over its height."""
    boxes: Floats
    """Shape (boxes, 4). Each has an area, and lies on the image."""
    classes: Ints
    group: int
    """The same for an image and its copies, and in every run. It decides the fold."""
    region_masks: Floats
    """Shape (regions, rows, columns): the share of each token that each of the indexed regions covers."""
    region_words: Floats
    """Shape (regions, classes): the cosine of each region to each class's name, or zero."""
    detections: Detections = field(default_factory=Detections)

    @property
    def fold(self) -> int:
        return self.group % FOLDS

    @property
    def grid(self) -> tuple[int, ...]:
        return self.tokens.shape[:2]

    @cached_property
    def flat(self) -> Floats:
        """The tokens, row by row."""
        return self.tokens.reshape(-1, self.tokens.shape[-1])

    @cached_property
    def directions(self) -> Floats:
        return unit(self.flat)

    @cached_property
    def colours(self) -> Floats:
        """Shape (3, height, width)."""
        return self.pixels.transpose(2, 0, 1).astype(np.float32, order="C")

    @cached_property
    def gradients(self) -> Floats:
        """Of each colour, down and then across. Shape (2, 3, height, width)."""
        return np.array(np.gradient(self.colours, axis=(1, 2)))


def log_sides(boxes: Floats, aspect: float) -> Floats:
    """The logarithms of width and height, in units of the square root of the image's area."""
    return np.log(sides(boxes) * np.array([aspect**0.5, aspect**-0.5], np.float32))


@dataclass(frozen=True)
class TokenProjection:
    """Centres tokens and takes their main axes, half whitened, so that each has a variance of about one."""

    mean: Floats
    axes: Floats

    @classmethod
    def of(cls, tokens: Floats) -> Self:
        variances, axes = np.linalg.eigh(np.cov(tokens, rowvar=False))
        spreads = np.sqrt(variances[::-1][:WIDTH].clip(1e-6))
        axes = axes[:, ::-1][:, :WIDTH] / np.sqrt(spreads * spreads.mean())
        return cls(tokens.mean(axis=0), axes.astype(np.float32))

    def __call__(self, image: BoxedImage) -> BoxedImage:
        return replace(image, tokens=((image.flat - self.mean) @ self.axes).reshape(*image.grid, -1))


def joined(tables: Iterable[Columns]) -> Columns:
    """Named tuples of arrays, one under the other."""
    tables = list(tables)
    return type(tables[0])(*map(np.concatenate, zip(*tables, strict=True)))


def selected(table: Columns, rows: Ints | Bools) -> Columns:
    """Some rows of a named tuple of arrays."""
    return type(table)(*(column[rows] for column in table))


def drawn_to_usual(aucs: Floats, cases: Ints) -> Floats:
    """Each class's AUC, drawn towards that of all, and that towards chance, where the cases are few."""
    usual = (aucs @ cases + 0.5 * PRIOR_CASES) / (cases.sum() + PRIOR_CASES)
    return (aucs * cases + usual * PRIOR_CASES) / (cases + PRIOR_CASES)
