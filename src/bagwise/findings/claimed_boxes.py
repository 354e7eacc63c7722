"""The source's boxes as arrays for the methods, and the findings that their geometry alone gives."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from bagwise.checking.boxes.geometry import iou, on_image
from bagwise.core.arrays import Floats, Ints
from bagwise.core.findings import Finding, Flag, Kind
from bagwise.core.tags import Annotation
from bagwise.findings.scored import Tagged

DOUBLED = 0.9
"""The IoU from which two boxes of one class are one box. Two things in a crowd seldom reach 0.8."""
OVERHANG = 0.02
"""How far past the image's border a box may reach, in shares of the image. Rounding explains that much."""
EVERY_BOX: tuple[Kind, ...] = ("wrong box", "loose box")
"""The kinds of which every box has a row."""


class ClaimedBoxes(NamedTuple):
    """The boxes that can be judged, as they stand after the answers, image by image."""

    positions: Ints
    """Of the images whose boxes are known, in the collection."""
    starts: Ints
    """Image i has the boxes from `starts[i]` to `starts[i + 1]`."""
    objects: list[Annotation]
    boxes: Floats
    """Clipped to the image."""
    classes: Ints
    words: Ints
    """Each class's word among the check's claims."""
    set_aside: list[Finding]
    """The rows of invalid boxes and of crowds."""

    @classmethod
    def of(cls, checked: Tagged) -> Self:
        column, spellings = cache(checked.claims.column), set(checked.claims.spellings)
        positions, starts, objects, set_aside = [], [0], list[Annotation](), list[Finding]()
        for position, name in enumerate(checked.collection.names):
            # An image with tags but no boxes has not been boxed yet.
            if name not in checked.corrections.objects and checked.corrections.tag_sets.get(name) != ():
                continue
            own = [each for each in checked.corrections.objects.get(name, ()) if each.word in spellings]
            for each, fault in zip(own, _faults(own, column), strict=True):
                if reason := fault or _overhang(each):
                    set_aside.append(
                        Finding("invalid box", name, each.word, 1.0, "yes", "", reason, each.box)
                    )
                if fault:
                    set_aside += unjudged(name, each, "no", "It is not judged, since it is an invalid box.")
                elif each.crowd:
                    set_aside += unjudged(name, each, "unsure", "It is around a crowd, so it is not judged.")
                else:
                    objects.append(each)
            positions.append(position)
            starts.append(len(objects))
        words, classes = np.unique(
            np.array([column(each.word) for each in objects], int), return_inverse=True
        )
        boxes = on_image(corners(objects))
        return cls(np.array(positions, int), np.array(starts), objects, boxes, classes, words, set_aside)

    def of_image(self, at: int) -> slice:
        return slice(self.starts[at], self.starts[at + 1])

    @property
    def images(self) -> Ints:
        """Per box, its image's position in the collection."""
        return self.positions.repeat(np.diff(self.starts))


def unjudged(image: str, each: Annotation, flag: Flag, reason: str) -> list[Finding]:
    return [Finding(kind, image, each.word, 0.0, flag, "", reason, each.box) for kind in EVERY_BOX]


def corners(objects: Sequence[Annotation]) -> Floats:
    return np.array([each.box for each in objects], float).reshape(-1, 4)


def _faults(objects: Sequence[Annotation], column: Callable[[str], int]) -> Iterator[str]:
    """Why each of an image's boxes stands for no object of its own, or "". Annotators each have their own."""
    boxes, kinds = corners(objects), dict[tuple[int, str, bool], list[int]]()
    for at, each in enumerate(objects):
        earlier = kinds.setdefault((column(each.word), each.annotator, each.crowd), [])
        if not each.box.area:
            yield "It is empty: its width or its height is zero or less."
        elif not each.box.clipped():
            yield "It lies off the image."
        elif earlier and iou(boxes[at], boxes[earlier]).max() >= DOUBLED:
            yield "It is doubled: another box of its class lies in the same place."
        else:
            earlier.append(at)
            yield ""


def _overhang(each: Annotation) -> str:
    past = max(-each.box.left, -each.box.top, each.box.right - 1, each.box.bottom - 1)
    return f"It reaches past the image's border, by {past:.0%} of the image." if past > OVERHANG else ""
