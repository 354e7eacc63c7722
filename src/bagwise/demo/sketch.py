"""A small vocabulary for sketching things as an X-ray beam meets them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from bagwise.core.arrays import Floats

# A material is the optical depth of one layer at a low and a high beam energy. Heavier elements stop
# the low energy more, and that ratio is what a scanner shows as colour.
ORGANIC = 0.5 * np.array([1.15, 1], np.float32)
MINERAL = 0.5 * np.array([1.55, 1], np.float32)
STEEL = 0.7 * np.array([2.1, 1], np.float32)

SIDE = 100
PIXELS_PER_UNIT = 3


class Sketch:
    """A square of 100 units, with y downwards. Shapes add up, and a negative material cuts a hole.

    Points are written as in SVG: "x,y x,y ...".
    """

    def __init__(self) -> None:
        self._depth = np.zeros((2, SIDE * PIXELS_PER_UNIT, SIDE * PIXELS_PER_UNIT), np.float32)

    def depth(self) -> Floats:
        """The optical depth at both energies, cropped to the drawing. Shape (2, height, width)."""
        rows, columns = np.nonzero(self._depth[1] > 0)
        return self._depth[:, rows.min() : rows.max() + 1, columns.min() : columns.max() + 1].clip(0)

    def box(self, material: Floats, corners: str, *, radius: float = 0, wall: float = 0) -> None:
        """A rectangle, or with `wall` only its outline."""
        mask, pen = self._blank()
        wall_pixels = round(wall * PIXELS_PER_UNIT)
        fill = None if wall else 255
        pen.rounded_rectangle(_points(corners).tolist(), radius * PIXELS_PER_UNIT, fill, 255, wall_pixels)
        self._add(material, mask)

    def disc(self, material: Floats, centres: str, radius: float, *, wall: float = 0) -> None:
        """A disc at each centre, or with `wall` a ring."""
        mask, pen = self._blank()
        for centre in _points(centres).tolist():
            fill = None if wall else 255
            pen.circle(centre, radius * PIXELS_PER_UNIT, fill, 255, round(wall * PIXELS_PER_UNIT))
        self._add(material, mask)

    def rays(
        self, material: Floats, centres: str, radii: tuple[float, float], *, count: int, width: float
    ) -> None:
        """Spokes or teeth around each centre, from the first radius to the second."""
        mask, pen = self._blank()
        for centre in _points(centres):
            for angle in np.linspace(0, 2 * np.pi, count, endpoint=False):
                ends = centre + np.outer(radii, [np.sin(angle), -np.cos(angle)]) * PIXELS_PER_UNIT
                pen.line(ends.ravel().tolist(), 255, round(width * PIXELS_PER_UNIT))
        self._add(material, mask)

    def line(self, material: Floats, width: float, *paths: str, smooth: bool = False) -> None:
        mask, pen = self._blank()
        for path in paths:
            points = _rounded(_points(path)) if smooth else _points(path)
            pen.line(points.ravel().tolist(), 255, round(width * PIXELS_PER_UNIT))
            for joint in points.tolist():
                pen.circle(joint, (width * PIXELS_PER_UNIT - 1) / 2, 255)
        self._add(material, mask)

    def plate(self, material: Floats, *outlines: str) -> None:
        """Flat polygons."""
        mask, pen = self._blank()
        for outline in outlines:
            pen.polygon(_points(outline).ravel().tolist(), 255)
        self._add(material, mask)

    def blob(self, material: Floats, *outlines: str) -> None:
        """Polygons with their corners rounded off, each thinner towards its edge."""
        for outline in outlines:
            mask, pen = self._blank()
            pen.polygon(_rounded(_points(outline)).ravel().tolist(), 255)
            plump = np.asarray(mask.filter(ImageFilter.BoxBlur(3 * PIXELS_PER_UNIT)))
            self._add(material, np.minimum(np.asarray(mask), plump))

    def turned(self, material: Floats, profile: str, *, wall: float = SIDE) -> None:
        """A vessel about the vertical middle, from "radius,y" points. A chord of 40 units is one layer."""
        radii, heights = _points(profile).T
        grid = np.arange(SIDE * PIXELS_PER_UNIT)
        outer = np.interp(grid, heights, radii, left=0, right=0)[:, None]
        inner = (outer - wall * PIXELS_PER_UNIT).clip(0)
        whole, hollow = (2 * np.sqrt((r**2 - (grid - grid.mean()) ** 2).clip(0)) for r in (outer, inner))
        self._add(material, 255 * (whole - hollow) / (40 * PIXELS_PER_UNIT))

    def _blank(self) -> tuple[Image.Image, ImageDraw.ImageDraw]:
        mask = Image.new("L", (SIDE * PIXELS_PER_UNIT, SIDE * PIXELS_PER_UNIT))
        return mask, ImageDraw.Draw(mask)

    def _add(self, material: Floats, mask: Image.Image | Floats) -> None:
        self._depth += material[:, None, None] / 255 * np.asarray(mask, np.float32)


def _points(text: str) -> Floats:
    return np.array([pair.split(",") for pair in text.split()], float) * PIXELS_PER_UNIT


def _rounded(points: Floats) -> Floats:
    """Chaikin's corner cutting. The two ends stay, and so does a point that is given twice."""
    for _ in range(3):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1)
        points = np.concatenate([points[:1], cuts.reshape(-1, 2), points[-1:]])
    return points
