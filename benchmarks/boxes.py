"""The check of boxes: what it finds beside cleanlab's ObjectLab, how long it takes, and in how much memory.

    python benchmarks/boxes.py quality DATA... --work WORK [--detr] [--seeds 0 1 2]
    python benchmarks/boxes.py speed DATA --work WORK [--images 150]
    python benchmarks/boxes.py scale DATA --work WORK [--boxes 100000]

DATA holds images/ and boxes.csv, with the columns image, tag, x0, y0, x1 and y1, in pixels. --detr is for
COCO's classes. It needs the `benchmarks` extra, and timm for its first run, whose results are kept in WORK.
"""

import argparse
import csv
import json
import os
import shutil
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from common import command, print_table
from PIL import Image
from sklearn.metrics import average_precision_score

import bagwise
from bagwise.core.tags import Box

FAULTS = ("wrong", "loose", "missing")
SHARE, LEAST_SIDE = 0.05, 0.03
"""Each fault is given to this share of the boxes. Any with a shorter side is neither changed nor scored."""
DETR = "facebook/detr-resnet-50"
DETR_SIZE = {"shortest_edge": 480, "longest_edge": 800}
"""The smallest that it was trained on. Photos of at most 480 pixels are still enlarged."""


class Thing(NamedTuple):
    image: str
    tag: str
    box: Box
    fault: str = ""

    @property
    def counts(self):
        return self.fault or min(self.box.right - self.box.left, self.box.bottom - self.box.top) >= LEAST_SIDE


class DataSet:
    def __init__(self, folder, most_images=None):
        self.folder, self.images = folder, folder / "images"
        with (folder / "boxes.csv").open(newline="", encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        names = sorted({row["image"] for row in rows})[:most_images]
        self.sizes = {name: Image.open(self.images / name).size for name in names}
        self.things = [
            Thing(
                row["image"], row["tag"], self.box(row["image"], [row[c] for c in ("x0", "y0", "x1", "y1")])
            )
            for row in rows
            if row["image"] in self.sizes
        ]
        self.classes = sorted({thing.tag for thing in self.things})

    def box(self, image, pixels):
        return Box(*(np.array(pixels, float) / np.tile(self.sizes[image], 2)).tolist())

    def pixels(self, thing):
        return np.array(thing.box) * np.tile(self.sizes[thing.image], 2)

    def entry(self, thing, **more):
        left, top, right, bottom = self.pixels(thing).tolist()
        place = [left, top, right - left, bottom - top]
        return {"image_id": thing.image, "category_id": self.classes.index(thing.tag), "bbox": place, **more}

    def write(self, path, things):
        images = [{"id": n, "file_name": n, "width": w, "height": h} for n, (w, h) in self.sizes.items()]
        entries = [self.entry(thing, id=id) for id, thing in enumerate(things) if thing.fault != "missing"]
        categories = [{"id": id, "name": name} for id, name in enumerate(self.classes)]
        path.write_text(json.dumps({"images": images, "categories": categories, "annotations": entries}))
        return path


def planted(things, rng):
    """A wrong class is another box's. A loose box has noise on each edge, and an IoU of 0.3 to 0.55."""
    things, tags = list(things), np.array([thing.tag for thing in things])
    fit = rng.permutation([at for at, thing in enumerate(things) if thing.counts])
    for fault, chosen in zip(FAULTS, fit[: 3 * int(SHARE * len(fit))].reshape(3, -1), strict=True):
        for at in chosen:
            _, tag, box, _ = old = things[at]
            if fault == "wrong":
                tag = str(rng.choice(tags[tags != tag]))
            sides = np.tile(np.subtract(box[2:], box[:2]), 2)
            while fault == "loose" and not 0.3 <= box.overlap(old.box) <= 0.55:
                box = Box(*rng.normal(old.box, 0.3 * sides).clip(0, 1).tolist())
            things[at] = Thing(old.image, tag, box, fault)
    return things


def measured(things, fault, doubts):
    """Average precision, and the share of flags that are right. `doubts` are (thing, score, is flagged)."""
    rivals, found, outcomes = defaultdict(list), set(), []
    for thing in things:
        if (thing.fault == "missing") == (fault == "missing"):
            rivals[thing.image, thing.tag].append(thing)
    for doubted, score, is_flagged in sorted(doubts, key=lambda doubt: -doubt[1]):
        meant = max(rivals[doubted[:2]], key=lambda thing: thing.box.overlap(doubted.box), default=None)
        if fault == "missing":
            is_hit = bool(meant) and meant not in found and meant.box.overlap(doubted.box) >= 0.3
            found |= {meant} if is_hit else set()
            outcomes.append((is_hit, score, is_flagged))
        elif meant.counts and meant.fault in ("", fault):
            outcomes.append((meant.fault == fault, score, is_flagged))
    hits, scores, flags = np.array(outcomes or [(0, 0, 0)], float).T
    recall = hits.sum() / sum(thing.fault == fault for thing in things)
    precision = average_precision_score(hits, scores) * recall if recall else 0.0
    return precision, hits @ flags, flags.sum()


def ours(data, things, work, **options):
    (work / "project" / "cache" / "box-check.npz").unlink(missing_ok=True)
    with bagwise.Project.open(data.images, work / "project") as project:
        findings = project.check(data.write(work / "boxes.json", things), **options)
        rows = {fault: findings.where(kind=f"{fault} box") for fault in FAULTS}
        doubts = {
            fault: [(Thing(f.image, f.tag, f.box), f.probability, f.flagged == "yes") for f in own]
            for fault, own in rows.items()
        }
    return [measured(things, fault, doubts[fault]) for fault in FAULTS]


def detr(data, path):
    """(thing, score) pairs from 0.05 up."""
    if not path.exists():
        from transformers import AutoImageProcessor, pipeline

        resizer = AutoImageProcessor.from_pretrained(DETR, size=DETR_SIZE)
        detect = pipeline("object-detection", DETR, image_processor=resizer)
        found = [
            [name, each["label"], list(each["box"].values()), each["score"]]
            for name in data.sizes
            for each in detect(str(data.images / name), threshold=0.05)
        ]
        path.write_text(json.dumps(found))
    return [
        (Thing(image, tag, data.box(image, corners)), score)
        for image, tag, corners, score in json.loads(path.read_text())
        if tag in data.classes
    ]


def objectlab(data, things, detected, least):
    """Its three scores per box. `least` is the confidence from which it heeds a detection, or its own."""
    from cleanlab.object_detection import rank

    claimed, found = defaultdict(list), defaultdict(list)
    for thing in things:
        claimed[thing.image] += [thing] if thing.fault != "missing" else []
    for thing, score in sorted(detected, key=lambda pair: pair[0].tag):
        found[thing.image].append((thing, score))
    labels, predictions = [], []
    for name in data.sizes:
        boxes = np.array([data.pixels(thing) for thing in claimed[name]]).reshape(-1, 4)
        labels.append(
            {"bboxes": boxes, "labels": np.array([data.classes.index(t.tag) for t in claimed[name]])}
        )
        predictions.append(np.empty(len(data.classes), object))
        for at, tag in enumerate(data.classes):
            rows = [[*data.pixels(thing), score] for thing, score in found[name] if thing.tag == tag]
            predictions[-1][at] = np.array(rows).reshape(-1, 5)
    given = {"labels": labels, "predictions": predictions}
    qualities = [
        rank.compute_swap_box_scores(**given, high_probability_threshold=least),
        rank.compute_badloc_box_scores(**given, low_probability_threshold=least),
        rank.compute_overlooked_box_scores(**given, high_probability_threshold=least),
    ]
    subjects = claimed, claimed, {name: [thing for thing, _ in found[name]] for name in data.sizes}
    results = []
    for fault, of_image, scores in zip(FAULTS, subjects, qualities, strict=True):
        pairs = (
            pair
            for n, own in zip(data.sizes, scores, strict=True)
            for pair in zip(of_image[n], own, strict=True)
        )
        results.append(measured(things, fault, [(t, 1 - q, False) for t, q in pairs if not np.isnan(q)]))
    return results


def quality(folder, work, options):
    data, runs = DataSet(folder), defaultdict(list)
    if options.detr:
        detected, results = detr(data, work / "detr.json"), work / "results.json"
        results.write_text(json.dumps([data.entry(thing, score=score) for thing, score in detected]))
    for seed in options.seeds:
        things = planted(data.things, np.random.default_rng(seed))
        runs["bagwise"].append(ours(data, things, work))
        if options.detr:
            runs["bagwise with DETR"].append(ours(data, things, work, probabilities=results))
            for least in (None, 0.3, 0.5, 0.7, 0.9):
                runs[f"ObjectLab, from {least or 'its default'}"].append(
                    objectlab(data, things, detected, least)
                )
    rows = []
    for name, own in runs.items():
        precision, right, flags = np.mean(own, axis=0).T
        shares = (f"{a / b:.0%} of {b:.0f}" if b else "" for a, b in zip(right, flags, strict=True))
        rows.append([name, *precision.tolist(), *shares])
    print_table([folder.name, *(f"{f} AP" for f in FAULTS), *(f"{f} flags right" for f in FAULTS)], rows)


def speed(folder, work, options):
    data, images = DataSet(folder, options.images), work / "speed" / "images"
    shutil.rmtree(images.parent, ignore_errors=True)
    images.mkdir(parents=True)
    tags = defaultdict(set)
    for thing in data.things:
        tags[thing.image].add(thing.tag)
    for name in tags:
        shutil.copyfile(data.images / name, images / name)
    with (table := work / "tags.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(
            [("image", "tags"), *((name, ";".join(own)) for name, own in tags.items())]
        )

    def run(verb, project, *options):
        """Seconds on the clock, and of the CPU."""
        before = sum(os.times()[2:4])
        seconds = command(verb, images, "--project", images.parent / project, *options).seconds
        return np.array([seconds, sum(os.times()[2:4]) - before])

    indexing = run("index", "tags")
    _, of_tags = (run("check", "tags", "--tags", table) for _ in range(2))
    source = data.write(work / "boxes.json", data.things)
    first, second = (run("check", "boxes", "--tags", source) for _ in range(2))
    edited = run("check", "boxes", "--tags", data.write(source, data.things[5:]))
    cases = [
        ("First check with boxes", first, "indexing alone", indexing),
        ("Second check", second, "a check of the tags", of_tags),
        ("After five boxes are deleted", edited, "a check of the tags", of_tags),
    ]
    print_table(
        [f"{len(tags)} images, {len(data.things)} boxes", "Seconds", "Against", "Seconds", "Ratio", "By CPU"],
        [[name, own[0], other, theirs[0], *own / theirs] for name, own, other, theirs in cases],
    )


def scale(folder, work, options):
    """The set's own boxes, and synthetic ones of the same sizes at random places."""
    data, rng = DataSet(folder), np.random.default_rng(0)
    things, names = list(data.things), list(data.sizes)
    for at in rng.integers(len(things), size=max(options.boxes - len(things), 0)):
        size = np.subtract(things[at].box[2:], things[at].box[:2])
        start = rng.random(2) * (1 - size)
        things.append(Thing(names[rng.integers(len(names))], things[at].tag, Box(*start, *start + size)))
    source = data.write(work / "boxes.json", things)
    run = command(
        "check", data.images, "--tags", source, "--project", work / "project", "--out", work / "out.csv"
    )
    print_table(
        ["Images", "Boxes", "Seconds", "Peak MB"],
        [[len(names), len(things), round(run.seconds), round(run.megabytes)]],
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["quality", "speed", "scale"])
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--detr", action="store_true")
    parser.add_argument("--images", type=int)
    parser.add_argument("--boxes", type=int, default=100_000)
    arguments = parser.parse_args()
    for folder in arguments.data:
        (home := arguments.work.absolute() / folder.name).mkdir(parents=True, exist_ok=True)
        {"quality": quality, "speed": speed, "scale": scale}[arguments.job](folder, home, arguments)
