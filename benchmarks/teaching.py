"""Teaching a concept: quality beside scikit-activeml and zero-shot SigLIP, what each part adds, and speed.

    python benchmarks/teaching.py quality FOLDER... [--projects DIR] [--seeds N] [--words N]
    python benchmarks/teaching.py parts FOLDER...   [--projects DIR] [--seeds N] [--words N]
    python benchmarks/teaching.py speed [--images 100000]

A FOLDER holds images/, and masks/ with classes.txt or else boxes.csv. The answers are simulated from those.
`quality` and `speed` need scikit-activeml. Each FOLDER is indexed into --projects, once. To be quick, only
the first three words of each are taught, unless --words says more.
"""

import argparse
import shutil
import tempfile
import time
import tracemalloc
import warnings
from collections import defaultdict
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import print_table
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score

import bagwise
from bagwise.formats.options import ReadOptions
from bagwise.formats.outlines import read_outlines
from bagwise.indexing.tokens import fine_tokens
from bagwise.project.texts import look_vectors
from bagwise.regions.masks import regridded

BATCH = 5
GRID = (64, 64)
LOCATED = 12
"""Pixel AP is measured on this many held-out images that show the word."""
PARTS = {
    "everything": {},
    "no description": {
        "project.teach.survey.prompt_vectors": lambda texts: np.zeros((len(texts), 768), "f4")
    },
    'nothing taken off for "a thing"': {"teaching.model.ANYTHING_SHARES": (0, 0)},
    "no feedback from text to looks": {"teaching.prior.FEEDBACK": 0},
    "images scored without regions": {"teaching.model.REGION_SHARE": 0},
    "images scored by regions alone": {"teaching.model.REGION_SHARE": 1},
    "no novelty or diversity": {"teaching.choice.REPETITION": 0},
    "no region questions": {"teaching.choice.REGION_HANDICAP": 1e6},
    "heat from stored regions alone": {
        "project.teach.default.fine_heat": lambda model, tokens, coarse: coarse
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
        """A region is a yes if half of it is the thing, or if it holds half of the thing."""
        truth = self.masks.get(question.image)
        if truth is None or question.mask is None:
            return truth is not None
        region = regridded(question.mask.astype(np.float32), GRID)
        return bool(region[truth].sum() >= min(region.sum(), truth.sum()) / 2)

    def vectors(self, names):
        collection = self.project.workspace.collection
        return collection.vectors[np.array([collection.position(name) for name in names])]

    def image_ap(self, scores):
        return average_precision_score([name in self.masks for name in self.held_out], scores)

    def pixel_ap(self, locate):
        heat = [regridded(locate(name), GRID) for name in self.located]
        return average_precision_score(np.ravel([self.masks[name] for name in self.located]), np.ravel(heat))


def tasks_of(folder, home, options):
    """Those of the words that are on at least 25 images, and on at most three fifths of them."""
    masks, outlines = defaultdict(dict), read_outlines(folder, ReadOptions())
    names = [outline.image.relative_to(folder / "images").as_posix() for outline in outlines]
    for name, outline in zip(names, outlines, strict=True):
        for word, mask in outline.masks(*GRID).items():
            masks[word][name] = mask
    bagwise.Project.open(folder / "images", options.projects / folder.name).index()
    project = bagwise.Project.open(folder / "images", shutil.copytree(options.projects / folder.name, home))
    words = [word for word in sorted(masks) if 25 <= len(masks[word]) <= 0.6 * len(names)][: options.words]
    return [Task(project, word, masks[word], names, seed) for word in words for seed in range(options.seeds)]


def taught(task, marks, kinds="mixed"):
    """Image AP after each number of answers in `marks`, and pixel AP after the last."""
    concept, figures = task.project.concept(task.word, from_tags=False), []
    for answers in range(BATCH, marks[-1] + 1, BATCH):
        for question in concept.ask(BATCH, task.pool, kinds):
            concept.answer(question, task.answer(question))
        if answers in marks:
            predicted = concept.predict()
            figures.append(task.image_ap([predicted[name] for name in task.held_out]))
    figures.append(task.pixel_ap(concept.locate))
    concept.forget()
    return figures


def zero_shot(task, marks):
    collection, [text] = task.project.workspace.collection, look_vectors([task.word])

    def locate(name):
        at = collection.position(name)
        return (collection.bags(np.array([at])).vectors[:, -len(text) :] @ text)[collection.labels(at)]

    return [task.image_ap(task.vectors(task.held_out)[:, -len(text) :] @ text)] * len(marks) + [
        task.pixel_ap(locate)
    ]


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
    return [*figures, np.nan]


def quality(sets):
    methods = {
        "bagwise": taught,
        'bagwise, `kinds="images"`': partial(taught, kinds="images"),
        "zero-shot SigLIP": zero_shot,
    }
    methods |= {
        f"scikit-activeml, {name}": partial(peer, name) for name in ("margin", "TypiClust", "DropQuery")
    }
    rows = (
        (name, method, *cells(np.mean([run(task, (10, 20, 80)) for task in tasks], axis=0)))
        for name, tasks in sets.items()
        for method, run in methods.items()
    )
    print_table(("Set", "Method", "Image AP at 10", "at 20", "at 80", "Pixel AP at 80"), rows)


def parts(sets):
    def changed(changes):
        with ExitStack() as stack:
            for target, value in changes.items():
                stack.enter_context(patch(f"bagwise.{target}", value))
            means = [np.mean([taught(task, (10, 30)) for task in tasks], axis=0) for tasks in sets.values()]
        return np.mean(means, axis=0)

    rows = ((name, *cells(changed(changes))) for name, changes in PARTS.items())
    print_table(("Learner", "Image AP at 10", "at 30", "Pixel AP at 30"), rows)


def cells(figures):
    return ["" if np.isnan(figure) else f"{figure:.3f}" for figure in figures]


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


def speed(scratch, options):
    from skactiveml.pool import UncertaintySampling

    shown = synthetic(scratch / "vectors.npz", options)
    project = bagwise.Project.open(scratch)
    project.index(vectors=scratch / "vectors.npz")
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
    project.index()  # Forgets the sample and the sketch, so that the memory includes them.
    _ = project.workspace.collection
    tracemalloc.start()
    concept.ask(BATCH)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    rows = {
        "From the last answer to the next batch (median)": f"{np.median(ours) * 1000:.0f} ms",
        "scikit-activeml's fit and margin query (median)": f"{np.median(theirs) * 1000:.0f} ms",
        "Ratio": f"{np.median(theirs) / np.median(ours):.1f}x",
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
    with tempfile.TemporaryDirectory() as scratch:
        if options.job == "speed":
            return speed(Path(scratch), options)
        sets = {
            folder.name: tasks_of(folder, Path(scratch, folder.name), options) for folder in options.folders
        }
        if not sets:
            parser.error("name at least one FOLDER")
        with patch("bagwise.project.teach.default.fine_tokens", cache(fine_tokens)):  # Each image once.
            return {"quality": quality, "parts": parts}[options.job](sets)


if __name__ == "__main__":
    main()
