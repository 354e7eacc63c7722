"""What an image shows around a box. Each edge is described by profiles across it, turned so that all four
look like a left edge. No profile is particular to a class, so rare classes learn from all the others.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from bagwise.checking.boxes.detector import DenseMaps
from bagwise.checking.boxes.geometry import THINNEST, box_weights, cell_weights, coverage, iou, sides
from bagwise.checking.boxes.inputs import FOLDS, BoxedImage, log_sides
from bagwise.core.arrays import Bools, Floats, Ints, blocks, unit

_STEPS_IN = np.array([0.045, 0.14, 0.26, 0.4, 0.6], np.float32)
LINES = np.concatenate([-_STEPS_IN[::-1], _STEPS_IN, 1 - _STEPS_IN[2::-1], 1 + _STEPS_IN])
"""They cut a box and its surroundings into cells, in shares of its side, which are finest at the edges."""
ACROSS = 2 * len(_STEPS_IN) - 1
"""The cells of a profile. Its middle one straddles the edge."""
INWARDS = np.array([1, 1, -1, -1], np.float32)
SHARPNESS = 15
"""A token whose cosine is 0.15 lower counts a tenth as much, so that a handful of look-alikes decide."""


@dataclass(frozen=True)
class UsualSizes:
    """The mean and spread of each class's size and shape, without each fold. Shape (folds, classes, 3)."""

    means: Floats
    spreads: Floats

    @classmethod
    def of(cls, log_sizes: Floats, classes: Ints, folds: Ints, count: int) -> Self:
        """A class is drawn towards all boxes, as if it had four more."""
        shapes, sums = _shapes(log_sizes), np.zeros((3, FOLDS, count, 3))
        for power, total in enumerate(sums):
            np.add.at(total, (folds, classes), shapes**power)
            total[:] = total.sum(axis=0) - total + 4 * (shapes**power).mean(axis=0)
        means = sums[1] / sums[0]
        spreads = np.sqrt(np.maximum(sums[2] / sums[0] - means**2, 0) + 0.03**2)
        return cls(means.astype(np.float32), spreads.astype(np.float32))


@dataclass(frozen=True)
class EdgeEvidence:
    """What one image shows around any box."""

    image: BoxedImage
    maps: DenseMaps
    sizes: UsualSizes

    def features(self, boxes: Floats, classes: Ints, own: Ints) -> Floats:
        """Shape (boxes, 4, features). `own` is the claimed box that each stands for, or −1."""
        parts = []
        for at in blocks(len(boxes), 256):
            cells = np.hstack([self._token_cells(boxes[at], classes[at]), self._pixel_cells(boxes[at])])
            sizes = self.size_features(boxes[at], classes[at], own[at])[:, None].repeat(4, axis=1)
            parts.append(np.dstack([_profiles(cells), sizes, self._hints(boxes[at], classes[at], own[at])]))
        return np.concatenate(parts, dtype=np.float32)

    def _hints(self, boxes: Floats, classes: Ints, own: Ints) -> Floats:
        """Per edge: where the detector would put it, whether its side is too long, and which edge it is."""
        image, maps, peers = self.image, self.maps, self._peers(classes, own)
        votes = box_weights(boxes, image.grid) * maps.centreness**2 + 1e-12
        voted = np.arcsinh(3 * edge_offsets(boxes, votes / votes.sum(axis=1, keepdims=True) @ maps.boxes))
        lengths, count = log_sides(boxes, image.aspect), peers.sum(axis=1, keepdims=True)
        excess = np.arcsinh(
            4 * (count * lengths - peers @ log_sides(image.boxes, image.aspect)) / (count + 0.3)
        )
        mean, spread = (each[image.fold, classes, 2] for each in (self.sizes.means, self.sizes.spreads))
        too_wide = ((lengths[:, 0] - lengths[:, 1] - mean) / spread).clip(-5, 5)
        at_border = 2.0 * (np.abs(boxes - [0, 0, 1, 1]) < THINNEST)
        hints = [
            *(np.roll(each, turn, axis=1) for each in (voted, at_border) for turn in (0, 2)),
            *(np.tile(each, 2) for each in (lengths, excess, excess[:, ::-1])),
            too_wide[:, None] * [1, -1, 1, -1],
            np.array([0, 1, 0, 1]),
            np.array([0, 1, 0, -1]),
        ]
        return np.stack(np.broadcast_arrays(*hints), axis=2, dtype=np.float32)

    def _peers(self, classes: Ints, own: Ints) -> Bools:
        """The image's other boxes of each box's class."""
        theirs = self.image.classes
        return (classes[:, None] == theirs) & (own[:, None] != np.arange(len(theirs)))

    def size_features(self, boxes: Floats, classes: Ints, own: Ints) -> Floats:
        """A box's size and shape beside those of its class: in the collection, and in this image."""
        image = self.image
        ours, theirs = log_sides(boxes, image.aspect), log_sides(image.boxes, image.aspect)
        shapes = _shapes(ours)
        means, spreads = self.sizes.means[image.fold, classes], self.sizes.spreads[image.fold, classes]
        peers = self._peers(classes, own)
        count = peers.sum(axis=1, keepdims=True)
        unlike = np.where(peers, np.abs(ours[:, None] - theirs).sum(axis=2), 3)
        nearest = np.sort(np.pad(unlike, ((0, 0), (0, 3)), constant_values=3), axis=1)[:, :3]
        departure = (count * shapes - peers @ _shapes(theirs)) / (count + 0.3)
        overlaps = iou(boxes[:, None], image.boxes) * peers
        return np.hstack(
            [
                shapes[:, :2],
                ((shapes - means) / spreads).clip(-5, 5),
                means,
                np.log(spreads),
                np.log(nearest + 0.05),
                np.arcsinh(4 * departure),
                np.log1p(count),
                5 * overlaps.max(axis=1, initial=0, keepdims=True),
            ],
            dtype=np.float32,
        )

    def outlines(self, boxes: Floats) -> Floats:
        """Unit vectors that are alike where the pixels in and around two boxes have their edges alike."""
        cells = self._pixel_cells(boxes)[:, :, 2:-2, 2:-2]
        return unit(
            (cells - cells.mean(axis=(2, 3), keepdims=True)).reshape(len(boxes), np.prod(cells.shape[1:]))
        )

    def _token_cells(self, boxes: Floats, classes: Ints) -> Floats:
        """Shape (boxes, maps, cells, cells). The factors give each map a spread of about one."""
        image, maps, directions = self.image, self.maps, self.image.directions
        core, whole, wide = (box_weights(boxes, image.grid, margin=m) @ directions for m in (-0.2, 0, 0.6))
        boxed_share = coverage(boxes, image.grid) @ self._lookalikes
        layers = np.broadcast_arrays(
            4 * boxed_share,
            4 * boxed_share @ self._lookalikes @ self._lookalikes,
            3 * unit(core) @ directions.T - 1,
            3 * unit(whole - wide) @ directions.T,
            3 * maps.classes[:, classes].T,
            2 * (1 - maps.classes[:, -1]),
            4 * maps.centreness,
            3 * iou(boxes[:, None], maps.boxes),
            np.float32(1),  # Where the image ends.
            *self._token_gradients,
        )
        rows, columns = cell_weights(boxes, LINES, image.grid)
        stacked = np.stack(layers, axis=1).reshape(len(boxes), -1, *image.grid)
        return rows[:, None] @ stacked @ columns[:, None].swapaxes(2, 3)

    @cached_property
    def _lookalikes(self) -> Floats:
        """A column for each token, which averages a map over the tokens most like it. Spread in this way, a
        box fills the rest of its object, and drains from the background that it holds.
        """
        weights = np.exp(SHARPNESS * (self.image.directions @ self.image.directions.T))
        np.fill_diagonal(weights, 0)
        return weights / weights.sum(axis=0)

    @cached_property
    def _token_gradients(self) -> list[Floats]:
        """How fast the tokens change, across and down."""
        grid = self.image.directions.reshape(self.image.tokens.shape)
        return [5 * np.linalg.norm(each, axis=2).ravel() for each in np.gradient(grid, axis=(1, 0))]

    def _pixel_cells(self, boxes: Floats) -> Floats:
        """The same for the pixels' gradients, across and down in turn, in units of their usual strength."""
        sums = self._gradient_sums
        size = np.array(sums.shape[1::-1]) - 1
        ends = (boxes[:, :2, None] + sides(boxes)[..., None] * LINES) * size[:, None]
        within = ends.clip(0, size[:, None] - 1e-3)
        whole = within.astype(int)
        (x, y), (right, down) = whole.swapaxes(0, 1), (within - whole).swapaxes(0, 1)
        corner = y[:, :, None] * sums.shape[1] + x[:, None]
        flat, right, down = sums.reshape(-1, sums.shape[2]), right[:, None, :, None], down[:, :, None, None]
        upper, lower = (
            (1 - right) * flat.take(at, axis=0) + right * flat.take(at + 1, axis=0)
            for at in (corner, corner + sums.shape[1])
        )
        totals = np.diff(np.diff(upper + down * (lower - upper), axis=1), axis=2).transpose(0, 3, 1, 2)
        widths, heights = np.diff(ends).swapaxes(0, 1)
        cells = np.abs(totals / (heights[:, :, None] * widths[:, None])[:, None]).astype(np.float32)
        cells[:, 2:] = np.sqrt(cells[:, 2:])
        return 2 * cells / (cells[:, :2].mean(axis=(1, 2, 3), keepdims=True) + 0.3)

    @cached_property
    def _gradient_sums(self) -> Floats:
        """Summed-area tables of the gradients' strength, which any outline has, and of the signed gradients
        of brightness, which cancel unless the outline is straight.
        """
        down, across = self.image.gradients
        layers = [np.sqrt(np.abs(each).sum(axis=0)) for each in (across, down)]
        layers += [across.sum(axis=0), down.sum(axis=0)]
        sums = np.zeros((down.shape[1] + 1, down.shape[2] + 1, len(layers)))
        sums[1:, 1:] = np.stack(layers, axis=2)
        pairs = sums.view(complex)  # A running sum waits for each addition, and these come two at a time.
        pairs.cumsum(axis=0, out=pairs).cumsum(axis=1, out=pairs)
        return sums


def edge_offsets(boxes: Floats, targets: Floats) -> Floats:
    """How far inwards each edge is from its target, in shares of the box's side."""
    return (targets - boxes) / np.tile(sides(boxes), 2) * INWARDS


def _shapes(log_sizes: Floats) -> Floats:
    """Size, elongation either way, and width over height."""
    ratio = log_sizes[:, 0] - log_sizes[:, 1]
    return np.column_stack([log_sizes.mean(axis=1), np.abs(ratio), ratio])


def _profiles(cells: Floats) -> Floats:
    """(boxes, maps, cells, cells) → (boxes, 4, features): across each edge at its middle, on average, at
    its strongest, and beyond its ends. The last six maps are directed, and turn with the box.
    """
    count, end = cells.shape[1], len(_STEPS_IN)
    turned = cells[:, [*range(count - 6), -5, -6, -3, -4, -1, -2]].swapaxes(2, 3)
    edges = np.stack([each[..., :ACROSS] for each in (cells, turned, cells[..., ::-1], turned[..., ::-1])], 1)
    along, beyond = edges[..., end:-end, :], edges[..., [end - 3, end - 2, 1 - end, 2 - end], :]
    profiles = [along[..., 2:-2, :].mean(axis=3), along.mean(axis=3), along.max(axis=3), beyond.mean(axis=3)]
    return np.stack(profiles, axis=2).reshape(len(cells), 4, -1)
