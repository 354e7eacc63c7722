"""Both sides of finding copies, beside fastdup: planted copies that are found, and other images that are not.

    python benchmarks/duplicates.py IMAGES... --fastdup PYTHON [--count 400] [--each 20]

Each folder should hold few copies of its own. fastdup pins old libraries, so PYTHON is that of an environment
of its own. It runs with its default model, and with its telemetry off.
"""

import argparse
import csv
import os
import random
import shutil
import subprocess
import tempfile
from pathlib import Path

from common import print_table
from PIL import Image, ImageOps

import bagwise
from bagwise.images.find import find_images

FASTDUP = "import fastdup, sys; fastdup.run(sys.argv[1], work_dir=sys.argv[2], threshold=0.9, num_threads=2)"
THRESHOLDS = (0.9, 0.96)
"""fastdup's defaults for similar pairs, and for its groups of duplicates."""


def cropped(image, rng):
    width, height = (side * rng.uniform(0.75, 0.95) for side in image.size)
    left, top = rng.uniform(0, image.width - width), rng.uniform(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


CHANGES = {
    "mirrored": lambda image, rng: (ImageOps.mirror(image), 85),
    "cropped": lambda image, rng: (cropped(image, rng), 85),
    "compressed": lambda image, rng: (image.resize((image.width * 2 // 3, image.height * 2 // 3)), 30),
}
"""Each gives the copy, and its JPEG quality."""


def plant(source, folder, count, each):
    """Returns each planted (original, copy) pair with its change."""
    rng, planted = random.Random(0), {}
    names = find_images(source)[:count]
    for number, name in enumerate(names):
        shutil.copyfile(source / name, folder / f"{number}{Path(name).suffix}")
    for number, change in zip(
        rng.sample(range(len(names)), each * len(CHANGES)), [*CHANGES] * each, strict=True
    ):
        copy, quality = CHANGES[change](Image.open(source / names[number]).convert("RGB"), rng)
        copy.save(folder / f"{number}-copy.jpg", quality=quality)
        planted[str(number)] = change
    return planted


def row(label, pairs, planted):
    """`pairs` are pairs of file names."""
    originals = [{Path(name).stem.removesuffix("-copy") for name in pair} for pair in pairs]
    found = [planted[number] for [number] in {tuple(each) for each in originals if len(each) == 1}]
    shares = (f"{found.count(change) / [*planted.values()].count(change):.0%}" for change in CHANGES)
    return label, *shares, len({number for each in originals if len(each) == 2 for number in each})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--fastdup", required=True)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--each", type=int, default=20)
    args = parser.parse_args()
    for source in args.images:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "images")).mkdir()
            planted = plant(source, folder, args.count, args.each)
            findings = bagwise.Project.open(folder, Path(scratch, "project")).check(only="duplicate")
            rows = [row("bagwise", [(each.image, each.suggestion) for each in findings], planted)]
            peer = [args.fastdup, "-c", FASTDUP, folder, Path(scratch, "peer")]
            subprocess.run(peer, env=os.environ | {"SENTRY_OPT_OUT": "1"}, capture_output=True, check=True)
            similar = list(csv.DictReader(Path(scratch, "peer", "similarity.csv").read_text().splitlines()))
            for least in THRESHOLDS:
                pairs = [(pair["from"], pair["to"]) for pair in similar if float(pair["distance"]) > least]
                rows.append(row(f"fastdup at {least}", pairs, planted))
        print_table((source, *CHANGES, "other images paired"), rows)


if __name__ == "__main__":
    main()
