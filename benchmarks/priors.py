"""Fit the weights that every collection starts from, and write src/bagwise/checking/priors.json.

    python benchmarks/priors.py WORK DATA...

Each DATA is a folder with images/ and tags.csv whose tags are mostly right; indexes are kept in WORK. No
fault is planted: the weights only tell real tags from the check's own decoys. Each set is heard whole, in
samples down to 25 images, and with its text off, so that the weights suit all of these.
"""

import argparse
import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
from common import opened

from bagwise.checking.judge import first_hearing, lesson
from bagwise.checking.lesson import Lesson
from bagwise.checking.weighing import Weighing
from bagwise.project.check.claims import Claims
from bagwise.project.check.wording import word_vectors

SAMPLES = [
    (None, 1, "both"),
    (400, 1, "meanings"),
    (150, 3, "both"),
    (150, 1, "none"),
    (25, 16, "both"),
    (25, 6, "none"),
]
"""How many images, how many draws of them, and which word vectors are on."""
CASES_PER_LESSON = 3000


def sample_lesson(dossier, size, text, rng):
    names = dossier.collection.names
    collection = dossier.collection.without(set(rng.permutation(names)[size or len(names) :].tolist()))
    claims = Claims.of(collection.names, dossier.tagging, dossier.corrections)
    words = word_vectors(claims, text_width=collection.text_width, with_meanings=True)
    words = replace(words, looks=words.looks * (text == "both"), meanings=words.meanings * (text != "none"))
    survey = replace(dossier, collection=collection, claims=claims).survey()
    return lesson(*first_hearing(collection, claims.matrix, claims.tagged, words, survey))


def fitted(lessons, kind, rng):
    names, sides = list(lessons[0].observed[kind]), ([], [])
    for each in lessons:
        tables = [np.float32([side[kind][name] for name in names]).T for side in (each.observed, each.decoys)]
        count = min(6 * min(map(len, tables)), CASES_PER_LESSON)
        for side, table in zip(sides, tables, strict=True):
            side.append(table[rng.choice(len(table), count, replace=count > len(table))])
    observed, decoys = map(np.concatenate, sides)
    weighing = Weighing(
        np.zeros(len(names), np.float32), 0.0, np.concatenate([observed, decoys]).std(axis=0) + 1e-3
    )
    for _ in range(3):
        weighing = replace(weighing, share=0.003, accidents=0.003).refitted(observed, decoys, stiffness=30)
    pairs = np.column_stack([weighing.weights, weighing.spreads]).astype(float).round(4).tolist()
    return {"bias": round(weighing.bias, 4), "evidence": dict(zip(names, pairs, strict=True))}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work")
    parser.add_argument("data", nargs="+")
    args, rng = parser.parse_args(), np.random.default_rng(0)
    lessons = [
        Lesson.joined([sample_lesson(dossier, size, text, rng) for _ in range(draws)])
        for dossier in (opened(data, args.work).checker.dossier() for data in args.data)
        for size, draws, text in SAMPLES
    ]
    text = json.dumps({kind: fitted(lessons, kind, rng) for kind in lessons[0].observed}, indent=1)
    one_line_pairs = text.replace("[\n    ", "[").replace(",\n    ", ", ").replace("\n   ]", "]")
    files("bagwise.checking").joinpath("priors.json").write_text(one_line_pairs + "\n")


if __name__ == "__main__":
    main()
