"""Both sides of finding copies, beside imagededup: planted copies found, and other images paired in error.

    python benchmarks/duplicates.py IMAGES... [--peer PYTHON] [--count 400] [--each 20]

Each folder should hold few copies of its own. PYTHON has imagededup, whose hashes run with their defaults.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from common import print_table
from PIL import Image, ImageOps

import bagwise
from bagwise.images.find import find_images

PEER = """
import json, sys
from imagededup import methods
print(json.dumps(getattr(methods, sys.argv[2])(verbose=False).find_duplicates(image_dir=sys.argv[1])))
"""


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
    parser.add_argument("--peer", default=sys.executable)
    parser.add_argument("--count", type=int, default=400)
    parser.add_argument("--each", type=int, default=20)
    args = parser.parse_args()
    for source in args.images:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, "images")).mkdir()
            planted = plant(source, folder, args.count, args.each)
            findings = bagwise.Project.open(folder, Path(scratch, "project")).check(only="duplicate")
            rows = [row("bagwise", [(each.image, each.suggestion) for each in findings], planted)]
            for method in ("PHash", "DHash"):
                twins = json.loads(subprocess.check_output([args.peer, "-c", PEER, folder, method]))
                pairs = [(name, twin) for name in twins for twin in twins[name]]
                rows.append(row(f"imagededup, {method}", pairs, planted))
        print_table((source, *CHANGES, "other images paired"), rows)


if __name__ == "__main__":
    main()
