"""Teaching a concept: quality beside scikit-activeml and zero-shot SigLIP, what each part adds, and speed.

    python benchmarks/teaching.py quality FOLDER... [--projects DIR] [--seeds N] [--words N]
    python benchmarks/teaching.py parts FOLDER...   [--projects DIR] [--seeds N] [--words N]
    python benchmarks/teaching.py speed [--images 100000]

A FOLDER holds images/, and masks/ with classes.txt or else boxes.csv. The answers are simulated from those.
`quality` and `speed` need scikit-activeml. Each FOLDER is indexed into --projects, once. To be quick, only
three words of each are taught, evenly spaced through the alphabet, unless --words says more.
"""

import argparse
import tempfile
import time
import tracemalloc
import warnings
from collections import defaultdict
from contextlib import ExitStack
from functools import lru_cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import print_table, timed
from scipy import ndimage
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import bagwise
from bagwise.demo.scans import draw_scans
from bagwise.formats.options import ReadOptions
from bagwise.formats.outlines import read_outlines
from bagwise.project.teach.tokens import tokens_of
from bagwise.project.texts import look_vectors
from bagwise.regions.masks import bounding_box, regridded

BATCH = 5
GRID = (64, 64)
LOCATED = 20
"""Pixel AP is measured on this many held-out images that show the word."""
MOSTLY, HARDLY = 0.6, 0.25
"""Between these shares of the thing, a region is part one thing and part another, and is skipped."""
PARTS = {
    "everything": {},
    "no description": {
        "project.teach.sample.prompt_vectors": lambda texts: np.zeros((len(texts), 768), "f4")
    },
    'nothing taken off for "a thing"': {"teaching.model.ANYTHING_SHARES": (0, 0)},
    "images scored without regions": {"teaching.model.REGION_SHARE": 0},
    "no novelty or diversity": {"teaching.selection.REPETITION": 0},
    "pieces chosen without regard to clarity": {"teaching.selection.CLARITY": 0},
    "heat maps not corrected by answered parts": {"project.teach.default.DefaultLearner.correction": None},
    "no fine tokens in scores or heat maps": {
        "project.teach.default.DefaultLearner.token_model": None,
        "project.teach.default.DefaultLearner.correction": None,
        "project.teach.default.heat_map": lambda tokens, fine, coarse, pixels, shown: coarse,
    },
}


class Task:
    """One word on one split. Three fifths of the images may be asked about, and the rest measure."""

    def __init__(self, project, word, masks, names, seed):
        self.project, self.word, self.masks, self.seed = project, word, masks, seed
        shuffled = np.random.default_rng([seed, *word.encode()]).permutation(names).tolist()
        self.pool, self.held_out = shuffled[: len(names) * 3 // 5], shuffled[len(names) * 3 // 5 :]
        self.located = [name for name in self.held_out if name in masks][:LOCATED]

    def answer(self, question):
        """A region is a yes if it is mostly the thing or holds half of one. `None` skips it."""
        truth = self.masks.get(question.image)
        if truth is None or question.mask is None:
            return truth is not None
        region = regridded(question.mask.astype(np.float32), GRID)
        things, count = ndimage.label(truth)
        held = ndimage.mean(region, things, range(1, count + 1))
        share = region[truth].sum() / region.sum()
        if share >= MOSTLY or np.any(held >= 0.5):
            return True
        return False if share <= HARDLY else None

    def box(self, image):
        """What a person would drag around the largest of the things."""
        things, _ = ndimage.label(self.masks[image])
        return bounding_box(things == 1 + np.bincount(things.ravel())[1:].argmax())

    def vectors(self, names):
        collection = self.project.workspace.collection
        return collection.vectors[np.array([collection.position(name) for name in names])]

    def image_ap(self, scores):
        return average_precision_score([name in self.masks for name in self.held_out], scores)

    def pixel_ap(self, locate):
        heat = [regridded(locate(name), GRID) for name in self.located]
        return average_precision_score(np.ravel([self.masks[name] for name in self.located]), np.ravel(heat))


def tasks_of(folder, options):
    """Those of the words that are on at least 25 images, and on at most three fifths of them."""
    masks, outlines = defaultdict(dict), read_outlines(folder, ReadOptions())
    names = [outline.image.relative_to(folder / "images").as_posix() for outline in outlines]
    for name, outline in zip(names, outlines, strict=True):
        for word, mask in outline.masks(*GRID).items():
            masks[word][name] = mask
    project = bagwise.Project.open(folder / "images", options.projects / folder.name)
    project.index()
    words = [word for word in sorted(masks) if 25 <= len(masks[word]) <= 0.6 * len(names)]
    words = [part[len(part) // 2] for part in np.array_split(words, min(options.words, len(words)))]
    seeds = range(options.seeds)
    return [Task(project, str(word), masks[word], names, seed) for word in words for seed in seeds]


def taught(task, marks, kinds="mixed", *, pointing=False):
    """Image AP after each number of questions in `marks`, pixel AP after the last, and the share of the
    region questions that were answered. A skipped question counts as asked.
    """
    task.project.concept(task.word).forget()  # An interrupted run may have left answers.
    concept, figures, skipped, regions = task.project.concept(task.word, from_tags=False), [], [], 0
    for asked in range(BATCH, marks[-1] + 1, BATCH):
        for question in concept.ask(BATCH, task.pool, kinds, without=skipped):
            regions += bool(question.region)
            if (yes := task.answer(question)) is None:
                skipped.append(question)
            else:
                is_pointed = pointing and yes and not question.region
                concept.answer(question, yes, box=task.box(question.image) if is_pointed else None)
        if asked in marks:
            predicted = concept.predict()
            figures.append(task.image_ap([predicted[name] for name in task.held_out]))
    return [*figures, task.pixel_ap(concept.locate), 1 - len(skipped) / regions if regions else np.nan]


def zero_shot(task, marks):
    collection, [text] = task.project.workspace.collection, look_vectors([task.word])

    def locate(name):
        at = collection.position(name)
        return (collection.bags(np.array([at])).vectors[:, -len(text) :] @ text)[collection.labels(at)]

    image_ap = task.image_ap(task.vectors(task.held_out)[:, -len(text) :] @ text)
    return [*[image_ap] * len(marks), task.pixel_ap(locate), np.nan]


def peer_classifier():
    from skactiveml.classifier import SklearnClassifier

    return SklearnClassifier(LogisticRegression(C=30), classes=[0, 1], random_state=0)


def peer(strategy, task, marks):
    """Logistic regression on the image vectors. As a fair start, its first batch is the description's three
    best and two worst matches.
    """
    from skactiveml import pool
    from skactiveml.utils import call_func

    chooser = {
        "margin": partial(pool.UncertaintySampling, "margin_sampling"),
        "TypiClust": pool.TypiClust,
        "DropQuery": pool.DropQuery,
    }[strategy](random_state=task.seed)
    vectors, truth = task.vectors(task.pool), np.array([name in task.masks for name in task.pool])
    [text], labels, figures = look_vectors([task.word]), np.full(len(truth), np.nan), []
    picked, classifier = np.argsort(vectors[:, -len(text) :] @ text)[[0, 1, -3, -2, -1]], peer_classifier()
    for answers in range(BATCH, marks[-1] + 1, BATCH):
        if answers > BATCH:
            picked = call_func(
                chooser.query, X=vectors, y=labels, clf=classifier, fit_clf=False, batch_size=BATCH
            )
        labels[picked] = truth[picked]
        classifier.fit(vectors, labels)
        if answers in marks:
            figures.append(task.image_ap(classifier.predict_proba(task.vectors(task.held_out))[:, 1]))
    return [*figures, np.nan, np.nan]


def quality(sets):
    methods = {
        "bagwise": taught,
        'bagwise, `kinds="images"`': partial(taught, kinds="images"),
        "bagwise, a box with each yes": partial(taught, pointing=True),
        "zero-shot SigLIP": zero_shot,
    }
    methods |= {
        f"scikit-activeml, {name}": partial(peer, name) for name in ("margin", "TypiClust", "DropQuery")
    }
    rows = (
        (name, method, *cells([run(task, (10, 20, 80)) for task in tasks]))
        for name, tasks in sets.items()
        for method, run in methods.items()
    )
    header = "Set", "Method", "Image AP at 10", "at 20", "at 80", "Pixel AP at 80", "Regions answered"
    print_table(header, rows)


def parts(sets):
    def changed(changes):
        with ExitStack() as stack:
            for target, value in changes.items():
                stack.enter_context(patch(f"bagwise.{target}", value))
            return [taught(task, (10, 30)) for tasks in sets.values() for task in tasks]

    rows = ((name, *cells(changed(changes))) for name, changes in PARTS.items())
    print_table(("Learner", "Image AP at 10", "at 30", "Pixel AP at 30", "Regions answered"), rows)


def cells(runs):
    """The mean of each figure, over the runs that have it."""
    means = np.ma.masked_invalid(runs).mean(axis=0).tolist()
    return ["" if mean is None else f"{mean:.3f}" for mean in means]


def synthetic(path, options):
    """Write vectors in which one image in twenty holds the thing, and return which those are."""
    rng, count = np.random.default_rng(0), options.images
    shown = rng.random(count) < 0.05

    def drawn(width, *shape):
        kinds = rng.standard_normal((4096, 32), np.float32) @ rng.standard_normal((32, width), np.float32)
        kinds[:64] += 2 * kinds[-1]
        picks = rng.integers(64, 4000, (count, *shape))
        picks.reshape(count, -1)[shown, 0] %= 64
        return kinds.astype(np.float16)[picks]

    names = [f"{number:07}.jpg" for number in range(count)]
    np.savez(
        path, names=names, vectors=drawn(options.width), regions=drawn(options.region_width, options.regions)
    )
    return shown


def region_seconds(folder):
    """What a region question adds to its batch: for a photo that is new to teaching, and for a known one."""
    names = list(draw_scans(folder, 12))
    with bagwise.Project.open(folder) as project:
        concept, seconds = project.concept("bicycles"), []
        for name in names:
            concept.answer(bagwise.Question(name), True)
            concept.ask(1, kinds="images")  # The fit is part of every batch.
            seconds.append([timed(partial(concept.ask, 1, name, "regions")) for _ in range(2)])
    return np.median(seconds, axis=0)


def speed(scratch, options):
    """The large collection has no pictures, so the outlining of a region is timed on the demo's scans."""
    from skactiveml.pool import UncertaintySampling

    new, known = region_seconds(scratch / "scans")
    (folder := scratch / "vectors").mkdir()
    shown = synthetic(folder / "vectors.npz", options)
    project = bagwise.Project.open(folder)
    project.index(vectors=folder / "vectors.npz")
    start = time.perf_counter()
    concept = project.concept("thing", example=f"{shown.argmax():07}.jpg")
    batch, first = concept.ask(BATCH), time.perf_counter() - start
    vectors, labels = project.workspace.collection.vectors[:], np.full(len(shown), np.nan)
    labels[shown.argmax()] = 1
    margin, ours, theirs = UncertaintySampling("margin_sampling", random_state=0), [], []
    for turn in range(16):
        for question in batch:
            start = time.perf_counter()  # A person waits only after the batch's last answer.
            labels[int(question.image[:-4])] = yes = shown[int(question.image[:-4])]
            concept.answer(question, yes)
        batch = concept.ask(BATCH)
        ours.append(time.perf_counter() - start)
        if turn % 4 == 3:
            start = time.perf_counter()
            margin.query(vectors, labels, peer_classifier(), batch_size=BATCH)
            theirs.append(time.perf_counter() - start)
    start = time.perf_counter()
    found, predicting = list(concept.predict().values()), time.perf_counter() - start
    project.index()  # Forgets the sample and the compressed vectors, so that the memory includes them.
    _ = project.workspace.collection
    tracemalloc.start()
    concept.ask(BATCH)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    rows = {
        "From the last answer to the next batch (median)": f"{np.median(ours) * 1000:.0f} ms",
        "scikit-activeml's fit and margin query (median)": f"{np.median(theirs) * 1000:.0f} ms",
        "Ratio": f"{np.median(theirs) / np.median(ours):.1f}x",
        "Outlining a region of a scan (median)": f"{known * 1000:.0f} ms",
        "The same, if its tokens have yet to be made": f"{new * 1000:.0f} ms",
        "The first batch in a process": f"{first:.1f} s, {megabytes:.0f} MB",
        "`predict` for every image": f"{predicting:.1f} s, AP {average_precision_score(shown, found):.3f}",
    }
    print_table(
        (f"{options.images:,} synthetic images, {options.regions} regions each", "Result"), rows.items()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=("quality", "parts", "speed"))
    parser.add_argument("folders", nargs="*", type=Path)
    parser.add_argument("--projects", type=Path, default=Path(tempfile.gettempdir(), "bagwise-teaching"))
    numbers = {"seeds": 1, "words": 3, "images": 100_000, "width": 1536, "regions": 20, "region-width": 288}
    for name, default in numbers.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", module="skactiveml")  # It warns while all its answers are alike.
    if options.job == "speed":
        with tempfile.TemporaryDirectory() as scratch:
            return speed(Path(scratch), options)
    if not options.folders:
        parser.error("name at least one FOLDER")
    sets = {folder.name: tasks_of(folder, options) for folder in options.folders}
    with patch("bagwise.project.teach.default.tokens_of", lru_cache(1000)(tokens_of)):  # Unpacked once.
        return {"quality": quality, "parts": parts}[options.job](sets)


if __name__ == "__main__":
    main()
