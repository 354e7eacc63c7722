"""Images that are to be judged, taken a block at a time so that memory stays flat."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bagwise.checking.cases import Cases
from bagwise.checking.evidence import Knowledge, View
from bagwise.checking.inputs import Images, TagMatrix
from bagwise.checking.neighbours import Neighbours
from bagwise.checking.witnesses import Witnesses
from bagwise.core.arrays import Bools, Floats, Ints, blocks

NEIGHBOURS = 32
CELLS_PER_BLOCK = 1 << 21


@dataclass(frozen=True)
class Placed:
    """The points of images, where one that is part of a witness is judged in that witness's place."""

    points: Floats
    own: Ints
    witnesses: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.points.shape

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return np.where(self.own[rows, None] >= 0, self.witnesses[self.own[rows]], self.points[rows])


@dataclass(frozen=True)
class Docket:
    images: Images
    tags: TagMatrix
    tagged: Bools
    """Whether each image's tag set is known. An empty row may be a claim of nothing."""
    points: Placed
    own: Ints
    """The witness that each image is part of, or −1."""
    near: Neighbours
    """Among the witnesses, less the image's own."""

    @classmethod
    def of(
        cls, images: Images, tags: TagMatrix, tagged: Bools, points: Floats, own: Ints, witnesses: Witnesses
    ) -> Self:
        placed = Placed(points, own, witnesses.index.points)
        return cls(images, tags, tagged, placed, own, witnesses.index.search(placed, NEIGHBOURS, skip=own))

    def in_blocks(self, rows: Ints) -> list[Ints]:
        size = min(CELLS_PER_BLOCK // self.tags.shape[1] + 1, 320)
        return [rows[block] for block in blocks(len(rows), size)]

    def cases(self, known: Knowledge, rows: Ints) -> Cases:
        near = Neighbours(self.near.positions[rows], self.near.similarities[rows])
        view = View(known, self.images, rows, points=self.points[rows], own=self.own[rows], near=near)
        return Cases(view, self.tags[rows])
