"""JSEG: its time, and the purity of its regions beside SLIC's and a grid's at the same count.

    python benchmarks/jseg.py FOLDER [--limit N] [--sheet FILE.png]

FOLDER holds images/, masks/ and classes.txt. Purity is the share of an image's labelled pixels whose class
is the commonest one in their region.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import print_table
from PIL import Image
from skimage.segmentation import find_boundaries, slic

from bagwise import read_image
from bagwise.formats.options import ReadOptions
from bagwise.formats.outlines import read_outlines
from bagwise.regions.jseg import jseg

TILE, ACROSS, SHOWN = 320, 5, 20


def slic_with(pixels, count):
    """SLIC gives fewer regions than it is asked for, so ask until the count is near. One call is timed."""
    tries, asked = [], count
    for _ in range(3):
        regions, seconds = with_seconds(slic, pixels, n_segments=asked, start_label=0)
        tries.append((regions, seconds))
        found = regions.max() + 1
        if abs(found - count) <= 1:
            break
        asked = max(round(asked * count / found), 1)
    return min(tries, key=lambda attempt: abs(attempt[0].max() + 1 - count))


def grid(shape, count):
    rows = max(round((count * shape[0] / shape[1]) ** 0.5), 1)
    columns = max(round(count / rows), 1)
    y, x = np.indices(shape)
    return y * rows // shape[0] * columns + x * columns // shape[1]


def purity(regions, masks):
    counts = np.array([np.bincount(regions[mask], minlength=regions.max() + 1) for mask in masks])
    return counts.max(axis=0).sum() / counts.sum()


def with_seconds(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def outlined(pixels, regions):
    image = Image.fromarray(np.where(find_boundaries(regions)[..., None], np.uint8([255, 0, 255]), pixels))
    image.thumbnail((TILE, TILE))
    return image


def main(folder, limit, sheet_path):
    outlines = read_outlines(folder, ReadOptions())[:limit]
    jseg(read_image(outlines[0].image))  # Numba compiles on first use, once per installation.
    sheet = Image.new("RGB", (ACROSS * TILE, SHOWN // ACROSS * TILE), "white")
    results = defaultdict(list)
    for number, outline in enumerate(outlines):
        pixels = read_image(outline.image)
        masks = outline.masks(*pixels.shape[:2]).values()
        regions, seconds = with_seconds(jseg, pixels)
        count = regions.max() + 1
        methods = {
            "JSEG": (regions, seconds),
            "SLIC": slic_with(pixels, count),
            "grid": with_seconds(grid, regions.shape, count),
        }
        for name, (parts, seconds) in methods.items():
            results[name].append((parts.max() + 1, purity(parts, masks) if masks else np.nan, seconds))
        if number < SHOWN:
            sheet.paste(outlined(pixels, regions), (number % ACROSS * TILE, number // ACROSS * TILE))
    means = {name: np.nanmean(rows, axis=0) for name, rows in results.items()}
    print_table(
        (f"{len(outlines)} images", "Regions per image", "Purity", "Seconds, one core"),
        [
            (name, count, f"{pure:.1%}", seconds * len(outlines))
            for name, (count, pure, seconds) in means.items()
        ],
    )
    if sheet_path:
        sheet.save(sheet_path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=int, help="Use only the first N images.")
    parser.add_argument("--sheet", type=Path, help="Save a contact sheet of the first 20 images.")
    arguments = parser.parse_args()
    main(arguments.folder, arguments.limit, arguments.sheet)
