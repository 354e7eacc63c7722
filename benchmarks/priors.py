"""Fit the networks that every collection starts from, and write src/bagwise/checking/priors.json.

    python benchmarks/priors.py WORK DATA...

Each DATA is a folder with images/ and tags.csv whose tags are mostly right; indexes are kept in WORK. No
fault is planted: the networks only tell real tags from the check's own decoys. Each set is used whole, in
samples down to 25 images, with few of its words, and with its text off, so that they suit all of these.
"""

import argparse
import json
import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import opened
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from bagwise.checking.checker import TagChecker
from bagwise.checking.classifier import PRIORS, Head, pretrained
from bagwise.checking.features import TrainingPairs
from bagwise.findings.claims import Claims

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
CASES_PER_SAMPLE = 10_000
NETWORKS, UNITS = 3, 24
"""The mean of a few networks carries over to other collections better than one does."""


class Listener(TagChecker):
    """Keeps the cases and decoys from which it learns."""

    def _fit_heads(self, pairs):
        self.pairs_ = pairs
        super()._fit_heads(pairs)


def sampled(tagged, images, words, text, rng):
    """The arguments of `TagChecker.fit` for a part of a collection."""
    everything, counts = tagged.claims.words, tagged.claims.matrix.sum(axis=0, dtype=float)
    kept = set(rng.choice(everything, min(words or len(counts), len(counts)), False, counts / counts.sum()))
    tag_sets = {name: sorted(kept.intersection(tags)) for name, tags in tagged.corrections.tag_sets.items()}
    names = rng.permutation([name for name, tags in tag_sets.items() if tags])[:images].tolist()
    collection = tagged.collection.without(set(tagged.collection.names) - set(names))
    claims = Claims.of(collection.names, tagged.tagging, replace(tagged.corrections, tag_sets=tag_sets))
    vectors = replace(tagged, claims=claims).words()
    vectors = replace(
        vectors, looks=vectors.looks * (text == "both"), meanings=vectors.meanings * (text != "none")
    )
    return {"X": collection, "Y": claims.matrix, "word_vectors": vectors}


def fitted(parts, kind, rng):
    names, sides = list(parts[0].cases[kind][0]), ([], [])
    for each in parts:
        tables = [np.float32([side[name] for name in names]).T for side in each.cases[kind]]
        count = min(6 * min(map(len, tables)), CASES_PER_SAMPLE)
        for side, table in zip(sides, tables, strict=True):
            side.append(table[rng.choice(len(table), count, replace=count > len(table))])
    cases = np.concatenate([*sides[0], *sides[1]])
    centre, spreads, observed = (
        cases.mean(axis=0),
        cases.std(axis=0) + 1e-3,
        np.arange(len(cases)) < len(cases) / 2,
    )
    units, bias = [], 0.0
    for seed in range(NETWORKS):
        network = MLPClassifier(
            [UNITS], alpha=0.2, batch_size=512, learning_rate_init=0.004, max_iter=16, random_state=seed
        ).fit((cases - centre) / spreads, observed)
        (inner, worths), (biases, [own_bias]) = network.coefs_, network.intercepts_
        rows = np.column_stack([inner.T / spreads, biases - (centre / spreads) @ inner, worths / NETWORKS])
        units.extend(rows[np.linalg.norm(inner, axis=0) > 0.05])  # The penalty leaves some units unused.
        bias += own_bias / NETWORKS
    table = Head(names, np.array(units), None).table(dict(zip(names, cases.T, strict=True)))
    numbers = {"bias": bias, "spreads": table.std(axis=0) + 1e-3, "units": units}
    return {"features": names} | {
        name: np.float64(values).round(4).tolist() for name, values in numbers.items()
    }


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work")
    parser.add_argument("data", nargs="+", type=Path)
    parser.add_argument("--out", type=Path, default=Path(str(PRIORS)))
    args, rng = parser.parse_args(), np.random.default_rng(0)
    warnings.simplefilter("ignore", ConvergenceWarning)
    sets = {data.name: opened(data, args.work).checker.tagged() for data in args.data}
    samples = [
        [sampled(tagged, images, words, text, rng) for _ in range(draws)]
        for tagged in sets.values()
        for images, words, draws, text in SAMPLES
    ]

    def parts(priors):
        return [
            TrainingPairs.joined([Listener(priors=priors).fit(**draw).pairs_ for draw in draws])
            for draws in samples
        ]

    # The other heads see the first probabilities that this one gives.
    fits = {"applies": fitted(parts(pretrained()), "applies", rng)}
    second = parts(pretrained() | {"applies": Head.of(fits["applies"])})
    fits |= {head: fitted(second, head, rng) for head in second[0].cases if head not in fits}
    sources = [f"{name} ({len(tagged.collection):,} images)" for name, tagged in sets.items()]
    text = json.dumps({"fitted on": sources, "networks": fits}, indent=1)
    draft = args.out.with_suffix(".draft")
    draft.write_text(re.sub(r"\[[^][]*\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n")
    draft.replace(args.out)


if __name__ == "__main__":
    main()
