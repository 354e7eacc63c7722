"""SetKernelSVC: its speed beside the usual implementation, its memory, and its accuracy.

    python benchmarks/set_kernel.py [MIL_FOLDER] [--only speed|memory|accuracy]

MIL_FOLDER holds musk1.csv.gz, musk2.csv.gz, elephant.csv.gz, fox.csv.gz and tiger.csv.gz.
"""

import argparse
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import psutil
from common import print_table, timed
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.svm import SVC

from bagwise.formats.bag_tables import read_bag_table
from bagwise.teaching.paper.samples import standardised
from bagwise.teaching.paper.svc import SetKernelSVC

FEATURES = 29


class UsualSetKernelSVC:
    """One `rbf_kernel` call per pair of bags. It uses symmetry, and scores against support bags only."""

    def __init__(self, gamma, C):
        self.gamma, self.svc = gamma, SVC(kernel="precomputed", C=C)

    def pair(self, a, b):
        return rbf_kernel(a, b, gamma=self.gamma).sum()

    def fit(self, bags, y):
        sums = np.empty((len(bags), len(bags)))
        for i, j in zip(*np.triu_indices(len(bags)), strict=True):
            sums[i, j] = sums[j, i] = self.pair(bags[i], bags[j])
        self.bags, self.lengths = bags, np.sqrt(sums.diagonal())
        self.svc.fit(sums / np.outer(self.lengths, self.lengths), y)
        return self

    def decision_function(self, bags):
        kernel = np.zeros((len(bags), len(self.bags)))
        for row, bag in zip(kernel, bags, strict=True):
            row[self.svc.support_] = [self.pair(bag, self.bags[j]) for j in self.svc.support_]
            row /= self.lengths * np.sqrt(self.pair(bag, bag))
        return self.svc.decision_function(kernel)


def synthetic(sizes):
    """Gaussian regions in float64. In every other bag, the first one is shifted."""
    rng, y = np.random.default_rng(0), np.arange(len(sizes)) % 2
    bags = [rng.normal(size=(size, FEATURES)) for size in sizes]
    for bag, label in zip(bags, y, strict=True):
        bag[0] += label
    return bags, y


def fit_and_score(model, bags, y, *, train):
    start = time.perf_counter()
    model.fit(bags[:train], y[:train])
    fitted = time.perf_counter()
    scores = model.decision_function(bags[train:])
    return fitted - start, time.perf_counter() - fitted, scores


def speed(count):
    bags, y = synthetic([26] * count)
    train = count * 4 // 5
    usual = fit_and_score(UsualSetKernelSVC(1 / FEATURES, 10), bags, y, train=train)
    ours = fit_and_score(SetKernelSVC(gamma=1 / FEATURES, C=10), bags, y, train=train)
    print_table(
        (f"{count:,} synthetic bags of 26 × {FEATURES}", "Usual, s", "SetKernelSVC, s", "Ratio"),
        [
            (name, usual[step], ours[step], f"{usual[step] / ours[step]:.0f}×")
            for step, name in enumerate((f"fit on {train}", f"predict {count - train}"))
        ],
    )
    print(f"The scores differ by at most {np.abs(usual[2] - ours[2]).max():.0e}.\n")


def at_the_papers_size():
    bags, y = synthetic(np.diff(np.linspace(0, 104_626, 4002 + 1).astype(int)))
    return timed(lambda: SetKernelSVC().fit(bags, y).predict(bags))


def memory():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        worker, peak = psutil.Process(pool.submit(os.getpid).result()), 0
        job = pool.submit(at_the_papers_size)
        while not job.done():
            peak = max(peak, worker.memory_info().rss)
            time.sleep(0.005)
    print_table(
        ("4,002 synthetic bags, 104,626 regions", "Seconds", "Peak MB of the process"),
        [("fit on all, then predict all", job.result(), round(peak / 1e6))],
    )


def accuracies(folder):
    for name in ("musk1", "musk2", "elephant", "fox", "tiger"):
        table = read_bag_table(folder / f"{name}.csv.gz")
        bags = standardised(table.bags)
        folds = RepeatedStratifiedKFold(n_splits=10, n_repeats=10, random_state=0)
        models = [SetKernelSVC(gamma=1 / bags.vectors.shape[1], C=C, xi=xi) for C, xi in ((10, 0), (1e6, 4))]
        scores = [cross_val_score(model, list(bags), table.labels, cv=folds).mean() for model in models]
        yield name, *(f"{100 * score:.1f}" for score in scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("mil", nargs="?", type=Path)
    parser.add_argument("--only", choices=("speed", "memory", "accuracy"))
    parser.add_argument("--bags", type=int, default=1000)
    arguments = parser.parse_args()
    if arguments.only in (None, "speed"):
        speed(arguments.bags)
    if arguments.only in (None, "memory"):
        memory()
    if arguments.only in (None, "accuracy") and arguments.mil:
        print_table(("10 × 10-fold accuracy, %", "C = 10", "ξ = 4, C = 10⁶"), accuracies(arguments.mil))
