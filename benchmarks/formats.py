"""Time and memory of reading large tag files, beside the usual way to load each.

    python benchmarks/formats.py [--rows 1000000] [--megabytes 500] [--no-peers]

The files are synthetic, and each is also read at a tenth of its size. Every run has a process of its own.
The peers only parse: they do not match names to images, scale boxes or drop repeated tags.
"""

import argparse
import contextlib
import csv
import io
import json
import multiprocessing
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from common import print_table

WORDS = [f"word {number}" for number in range(2000)]
OBJECTS_PER_IMAGE = 7
"""As in COCO's own training file, whose polygons have about 25 points."""


def image_names(count):
    return [f"{number // 1000:04}/{number:08}.jpg" for number in range(count)]


def write_table(path, rows):
    rng = random.Random(0)
    with path.open("w", newline="") as file:
        lines = ((name, ";".join(rng.choices(WORDS, k=4))) for name in image_names(rows))
        csv.writer(file).writerows([("image", "tags"), *lines])
    return rows


def write_coco(path, megabytes):
    rng = random.Random(0)
    shapes = [
        json.dumps({"segmentation": [[round(rng.uniform(0, 480), 2) for _ in range(50)]], "area": 1234.5})[
            :-1
        ]
        + f', "iscrowd": 0, "bbox": {[round(rng.uniform(1, 240), 2) for _ in range(4)]}'
        for _ in range(1000)
    ]
    count = int(megabytes * 1e6 / (OBJECTS_PER_IMAGE * (len(shapes[0]) + 55) + 80))
    images = [
        {"id": id, "file_name": name, "width": 640, "height": 480}
        for id, name in enumerate(image_names(count))
    ]
    categories = [{"id": id, "name": word} for id, word in enumerate(WORDS[:80])]
    with path.open("w") as file:
        file.write(json.dumps({"images": images, "categories": categories})[:-1] + ', "annotations": [')
        for id in range(count * OBJECTS_PER_IMAGE):
            ids = f'"id": {id}, "image_id": {rng.randrange(count)}, "category_id": {rng.randrange(80)}'
            file.write(f"{', ' if id else ''}{rng.choice(shapes)}, {ids}}}")
        file.write("]}")
    return count


def with_bagwise(path, names):
    from bagwise.formats.options import ReadOptions
    from bagwise.formats.read import read_tags

    return len(read_tags(path.parent, names, ReadOptions(tags=str(path))).tag_sets)


def with_csv(path, names):
    with path.open(newline="") as file:
        return len({row["image"]: row["tags"].split(";") for row in csv.DictReader(file)})


def with_pycocotools(path, names):
    from pycocotools.coco import COCO

    with contextlib.redirect_stdout(io.StringIO()):
        return len(COCO(path).imgs)


def measure(reader, path, count):
    """Processor seconds, imports included, and the process's peak memory in MB."""
    names = image_names(count)
    start = time.process_time()
    assert reader(path, names) == count
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)


def in_new_process(function, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def measured(name, write, size, peer, *, with_peer):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        count = in_new_process(write, path, size)
        file = name, f"{count:,}", round(path.stat().st_size / 1e6)
        for reader in (with_bagwise, peer) if with_peer else (with_bagwise,):
            seconds, peak = in_new_process(measure, reader, path, count)
            yield *file, reader.__name__.removeprefix("with_"), f"{seconds:.1f}", f"{peak:,.0f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--no-peers", action="store_true")
    options = parser.parse_args()
    cases = [
        *(("tags.csv", write_table, options.rows // share, with_csv) for share in (10, 1)),
        *(("coco.json", write_coco, options.megabytes / share, with_pycocotools) for share in (10, 1)),
    ]
    header = ("File", "Images", "MB", "Reader", "CPU seconds", "Peak MB")
    print_table(header, (row for case in cases for row in measured(*case, with_peer=not options.no_peers)))


if __name__ == "__main__":
    main()
