"""Check, search and teaching on large collections of synthetic vectors.

    python benchmarks/scale.py WORK [--images 100000 1000000] [--words 10000] [--width 512]

Each word has a direction; an image is the sum of its two to five words' directions, and noise. Words follow
Zipf's law, and 3% of the tags are then replaced. The files are kept in WORK.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from common import command, print_table, python
from sklearn.metrics import average_precision_score

TEACH = """
import sys, bagwise
concept = bagwise.Project.open(sys.argv[1]).concept("w20")
for _ in range(4):
    for number, question in enumerate(concept.ask(5)):
        concept.answer(question, number % 2 == 0)
concept.forget()
"""


def generate(folder, images, words, width):
    rng = np.random.default_rng(0)
    directions = rng.standard_normal((words, width), np.float32)
    odds = 1 / np.arange(10, words + 10)
    true = rng.choice(words, (images, 5), p=odds / odds.sum())
    used = np.arange(5) < rng.integers(2, 6, (images, 1))
    vectors = np.empty((images, width), np.float16)
    for rows in np.array_split(np.arange(images), images // 10_000 + 1):
        shown = (directions[true[rows]] * used[rows, :, None]).sum(axis=1)
        vectors[rows] = shown + rng.standard_normal(shown.shape, np.float32)
    claimed = np.where(rng.random(true.shape) < 0.03, rng.permutation(true), true)
    names = [f"{number:07}.jpg" for number in range(images)]
    folder.mkdir(parents=True)
    np.savez(folder / "vectors.npz", names=names, vectors=vectors, true=np.where(used, true, -1))
    with (folder / "tags.csv").open("w", newline="") as file:
        tags = (";".join(f"w{word}" for word in row[kept]) for row, kept in zip(claimed, used, strict=True))
        csv.writer(file).writerows([("image", "tags"), *zip(names, tags, strict=True)])


def average_precision(folder, out):
    true = np.load(folder / "vectors.npz")["true"].tolist()
    with out.open(newline="") as file:
        rows = [
            (int(r[2][1:]) not in true[int(r[1][:7])], float(r[3]))
            for r in csv.reader(file)
            if r[0] == "wrong"
        ]
    return average_precision_score(*zip(*rows, strict=True))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work", type=Path)
    parser.add_argument("--images", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--words", type=int, default=10_000)
    parser.add_argument("--width", type=int, default=512)
    args = parser.parse_args()
    for images in args.images:
        folder, out = args.work / f"{images}-{args.words}-{args.width}", args.work / "findings.csv"
        if not folder.exists():
            generate(folder, images, args.words, args.width)
        runs = {
            "index --vectors": command("index", folder, "--vectors", folder / "vectors.npz"),
            "check --out": command("check", folder, "--tags", folder / "tags.csv", "--out", out),
            "search by image": command("search", folder, "0000001.jpg"),
            "open a concept and answer 20": python("-c", TEACH, folder),
        }
        print_table(
            (f"{images:,} images", "seconds", "peak MB"),
            [(name, f"{s:.1f}", f"{mb:.0f}") for name, (s, mb) in runs.items()],
        )
        print(f"Average precision of the wrong tags: {average_precision(folder, out):.3f}\n", flush=True)


if __name__ == "__main__":
    main()
