"""Fit the networks that every collection starts from, and write src/bagwise/checking/priors.json.

    python benchmarks/priors.py WORK DATA...

Each DATA is a folder with images/ and tags.csv whose tags are mostly right; indexes are kept in WORK. No
fault is planted: the networks only tell real tags from the check's own decoys. Each set is heard whole, in
samples down to 25 images, with few of its words, and with its text off, so that they suit all of these.
"""

import argparse
import json
import re
import warnings
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from common import opened
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from bagwise.checking import priors, word_cases
from bagwise.checking.judge import lesson, study
from bagwise.checking.lesson import Lesson
from bagwise.project.check.claims import Claims
from bagwise.project.check.wording import word_vectors

SAMPLES = [
    (None, None, 1, "both"),
    (1000, 40, 3, "both"),
    (600, 10, 6, "both"),
    (400, 20, 2, "meanings"),
    (400, None, 2, "none"),
    (150, None, 6, "both"),
    (25, None, 20, "both"),
    (25, None, 8, "none"),
]
"""At most how many images and how many words, how many draws of them, and which word vectors are on."""
CASES_PER_LESSON = 10_000
NETWORKS, UNITS = 3, 24
"""The mean of a few networks carries over to other collections better than one does."""


def studied(dossier, images, words, text, rng):
    everything, counts = dossier.claims.words, dossier.claims.matrix.sum(axis=0, dtype=float)
    kept = set(rng.choice(everything, min(words or len(counts), len(counts)), False, counts / counts.sum()))
    tag_sets = {name: sorted(kept.intersection(tags)) for name, tags in dossier.corrections.tag_sets.items()}
    names = rng.permutation([name for name, tags in tag_sets.items() if tags])[:images].tolist()
    collection = dossier.collection.without(set(dossier.collection.names) - set(names))
    claims = Claims.of(collection.names, dossier.tagging, replace(dossier.corrections, tag_sets=tag_sets))
    vectors = word_vectors(claims, text_width=collection.text_width, with_meanings=True)
    vectors = replace(
        vectors, looks=vectors.looks * (text == "both"), meanings=vectors.meanings * (text != "none")
    )
    survey = replace(dossier, collection=collection, claims=claims).survey()
    return study(collection, claims.matrix, claims.tagged, vectors, survey)


def fitted(lessons, kind, rng):
    names, sides = list(lessons[0].observed[kind]), ([], [])
    for each in lessons:
        tables = [np.float32([side[kind][name] for name in names]).T for side in (each.observed, each.decoys)]
        count = min(6 * min(map(len, tables)), CASES_PER_LESSON)
        for side, table in zip(sides, tables, strict=True):
            side.append(table[rng.choice(len(table), count, replace=count > len(table))])
    cases = np.concatenate([*sides[0], *sides[1]])
    centre, spreads, observed = (
        cases.mean(axis=0),
        cases.std(axis=0) + 1e-3,
        np.arange(len(cases)) < len(cases) / 2,
    )
    patterns, bias = [], 0.0
    for seed in range(NETWORKS):
        network = MLPClassifier(
            [UNITS], alpha=0.2, batch_size=512, learning_rate_init=0.004, max_iter=16, random_state=seed
        ).fit((cases - centre) / spreads, observed)
        (inner, worths), (biases, [own_bias]) = network.coefs_, network.intercepts_
        rows = np.column_stack([inner.T / spreads, biases - (centre / spreads) @ inner, worths / NETWORKS])
        patterns.extend(rows[np.linalg.norm(inner, axis=0) > 0.05])  # The penalty leaves some units unused.
        bias += own_bias / NETWORKS
    table = priors.Prior(names, np.array(patterns), None).table(dict(zip(names, cases.T, strict=True)))
    numbers = {"bias": bias, "spreads": table.std(axis=0) + 1e-3, "patterns": patterns}
    return {"evidence": names} | {
        name: np.float64(values).round(4).tolist() for name, values in numbers.items()
    }


def write(fits):
    text = re.sub(r"\[[^][]*\]", lambda row: json.dumps(json.loads(row[0])), json.dumps(fits, indent=1))
    priors.FILE.write_text(text + "\n")
    priors.priors.cache_clear()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work")
    parser.add_argument("data", nargs="+")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    warnings.simplefilter("ignore", ConvergenceWarning)
    samples = [
        [studied(dossier, images, words, text, rng) for _ in range(draws)]
        for dossier in (opened(data, args.work).checker.dossier() for data in args.data)
        for images, words, draws, text in SAMPLES
    ]

    def lessons():
        return [Lesson.joined([lesson(*draw) for draw in draws]) for draws in samples]

    # The other weighings see the beliefs that this one gives.
    with patch.object(word_cases, "_belief", lambda alone: np.zeros_like(alone["count"])):
        write(fits := {"applies": fitted(lessons(), "applies", rng)})
    taught = lessons()
    write(fits | {kind: fitted(taught, kind, rng) for kind in taught[0].observed if kind not in fits})


if __name__ == "__main__":
    main()
