"""Synthetic dual-energy X-ray scans of loaded containers."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from bagwise.core.arrays import Floats, Pixels
from bagwise.core.progress import progress
from bagwise.core.tags import Box
from bagwise.demo.goods import GOODS, Goods
from bagwise.demo.sketch import MINERAL, ORGANIC, STEEL
from bagwise.formats.atomic import write_atomically

WIDTH, HEIGHT = 640, 288
LEFT, TOP, RIGHT, FLOOR = 16, 14, 624, 270
"""The inside of the container, in pixels."""
PHOTONS = 2500
"""How many reach one pixel through air, at each energy."""


class DrawnGoods(NamedTuple):
    """One kind of goods in one container, with a box around each piece."""

    code: str
    description: str
    boxes: tuple[Box, ...]


def draw_scans(
    folder: Path, count: int, *, seed: int = 0, goods: Sequence[Goods] = GOODS
) -> dict[str, tuple[DrawnGoods, ...]]:
    """Write `count` scans into `folder` as JPEG files, and return what each truly holds, by file name.

    A container holds one to three of `goods`. A lower count gives the first scans of a higher one.
    """
    rng = np.random.default_rng(seed)
    loads = _loads(goods, rng)
    truth = {}
    for number in progress(range(count), "Drawing scans", unit="scans"):
        depth = _container(rng)
        name = f"DEMU{seed:03}{number:04}.jpg"
        truth[name] = _stow(depth, next(loads), rng)
        with write_atomically(folder / name) as draft:
            Image.fromarray(_expose(depth, rng)).save(draft, quality=88)
    return truth


def _loads(goods: Sequence[Goods], rng: np.random.Generator) -> Iterator[list[Goods]]:
    """Deal from a shuffled deck, so that even a small collection has every kind."""
    while True:
        deck = [goods[kind] for kind in rng.permutation(len(goods))]
        while deck:
            kinds = rng.choice([1, 2, 3], p=[0.2, 0.5, 0.3])
            yield deck[:kinds]
            deck = deck[kinds:]


def _container(rng: np.random.Generator) -> Floats:
    """The optical depth of a container with only packing in it. Shape (2, HEIGHT, WIDTH)."""
    layers = np.zeros((HEIGHT, WIDTH), np.float32)
    ribs = np.sin(np.arange(LEFT, RIGHT) * rng.uniform(0.24, 0.34) + rng.uniform(0, 2 * np.pi))
    layers[TOP - 5 : FLOOR + 9, LEFT - 7 : RIGHT + 7] = 1.3
    layers[TOP:FLOOR, LEFT:RIGHT] = rng.uniform(0.06, 0.12) * (1 + 0.6 * (np.abs(ribs) < 0.5))
    layers[FLOOR + 9 : FLOOR + 14, LEFT - 7 : RIGHT + 7] = 1.3 * (np.arange(RIGHT - LEFT + 14) % 41 < 7)
    depth = STEEL[:, None, None] * layers
    for _ in range(rng.integers(2, 7)):
        width, height = rng.integers(50, 170, 2)
        left = rng.integers(LEFT, RIGHT - width)
        carton = np.pad(np.full((height - 4, width - 4), rng.uniform(0.05, 0.3)), 2, constant_values=0.45)
        depth[:, FLOOR - height : FLOOR, left : left + width] += ORGANIC[:, None, None] * carton
    return depth


def _stow(depth: Floats, load: list[Goods], rng: np.random.Generator) -> tuple[DrawnGoods, ...]:
    """Give each kind a stretch of the floor, longer for larger goods. Neighbours overlap a little."""
    shares = np.array([kind.size for kind in load]) * rng.uniform(0.75, 1.25, len(load))
    edges = LEFT + (RIGHT - LEFT) * np.cumsum([0, *shares]) / shares.sum()
    return tuple(
        DrawnGoods(kind.code, kind.description, tuple(_stack(depth, kind, left - 12, right + 12, rng)))
        for kind, left, right in zip(load, edges[:-1], edges[1:], strict=True)
    )


def _stack(depth: Floats, kind: Goods, left: float, right: float, rng: np.random.Generator) -> Iterator[Box]:
    """Fill a stretch of the floor with uneven piles of one kind."""
    room = np.array([FLOOR - TOP, right - left])
    shape = np.array(kind.depth.shape[1:])
    usual = kind.size * room[0] / shape.max()
    height, width = shape * min(usual * rng.uniform(0.85, 1.2), 0.97 * (room / shape).min())
    most_pieces, most_piles = (room / (0.85 * height, 0.85 * width)).astype(int)
    piles = rng.integers((most_piles + 1) // 2, most_piles + 1)
    for pile in range(piles):
        middle = left + (pile + rng.uniform(0.35, 0.65)) * room[1] / piles
        for level in range(rng.integers((most_pieces + 1) // 2, most_pieces + 1)):
            piece = _posed(kind, np.array([width, height]) * rng.uniform(0.9, 1, 2), rng)
            yield _put(depth, piece, middle + rng.normal(0, 5), FLOOR - 0.9 * height * level)


def _posed(kind: Goods, size: Floats, rng: np.random.Generator) -> Floats:
    """One piece at the given (width, height), leaning, facing either way, and a little thicker or thinner."""
    angle = rng.uniform(-kind.tilt, kind.tilt)
    smooth = Image.Resampling.BILINEAR
    upright = [Image.fromarray(energy).resize((int(size[0]), int(size[1])), smooth) for energy in kind.depth]
    leaning = [energy.rotate(angle, smooth, expand=True) for energy in upright]
    piece = np.stack([np.asarray(energy.crop(leaning[0].getbbox())) for energy in leaning])
    return piece[:, TOP - FLOOR :, :: rng.choice([-1, 1])] * rng.uniform(0.75, 1.2)


def _put(depth: Floats, piece: Floats, middle: float, bottom: float) -> Box:
    _, height, width = piece.shape
    left = int(np.clip(middle - width / 2, LEFT, RIGHT - width))
    top = int(max(bottom - height, TOP))
    depth[:, top : top + height, left : left + width] += piece
    return Box(left / WIDTH, top / HEIGHT, (left + width) / WIDTH, (top + height) / HEIGHT)


def _expose(depth: Floats, rng: np.random.Generator) -> Pixels:
    """Beer-Lambert: a share exp(−depth) gets through, with the noise of counting that many photons."""
    through = np.exp(-depth)
    through += np.sqrt(through / PHOTONS) * rng.standard_normal(depth.shape, np.float32)
    low, high = (255 * through.clip(0, 1)).astype(np.uint16)
    return _palette().take(256 * low + high, axis=0)


@cache
def _palette() -> Pixels:
    """A scanner's colours for each pair of readings: organic is orange, mineral green and steel blue."""
    low, high = -np.log((np.mgrid[:256, :256].reshape(2, -1) + 1) / 256)
    ratios = [material[0] / material[1] for material in (ORGANIC, MINERAL, STEEL)]
    absorbed = np.array([[0.16, 0.75, 2.3], [1.3, 0.5, 1.3], [2.1, 1.15, 0.45]])  # Of red, green and blue.
    tint = np.stack([np.interp(low / (high + 1e-6), ratios, channel) for channel in absorbed.T], axis=1)
    return (255 * np.exp(-high[:, None] * tint)).astype(np.uint8)
