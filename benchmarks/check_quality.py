"""How well `check` finds planted faults, beside cleanlab and SigLIP similarity on the same vectors.

    python benchmarks/check_quality.py WORK DATA... [--seeds 3] [--only peers|evidence|honesty]

Each DATA is a folder with images/ and tags.csv; indexes are kept in WORK. Figures are average precision.
The peers need `pip install cleanlab torch`. cleanlab gets five-fold probabilities from one logistic
regression per word, all fitted at once, with the C that does best on the first planted faults.
"""

import argparse
from collections import defaultdict
from unittest.mock import patch

import numpy as np
from common import opened, print_table
from sklearn.metrics import average_precision_score

from bagwise.checking.classifier import Head
from bagwise.core.arrays import unit
from bagwise.evaluation.faults import FAULTS, plant, recovery
from bagwise.project.evaluate import checked_with
from bagwise.project.texts import look_vectors

EVIDENCE = {
    "text": ("text/", "likeness", "similar words"),
    "region detectors": ("detector",),
    "neighbours' votes": ("vote", "nearest"),
    "rival words": ("rival",),
    "the other tags": ("cooccurrence",),
}
"""Parts of the names of each kind of evidence."""


def held_out_probabilities(vectors, tags, c):
    import torch

    x, y, folds = torch.tensor(vectors), torch.tensor(tags), torch.arange(len(tags)) % 5
    probabilities = torch.empty_like(y)
    for fold in range(5):
        seen, known = x[folds != fold], y[folds != fold]
        weights = torch.zeros(x.shape[1], y.shape[1], requires_grad=True)
        bias = torch.logit((known.sum(0) + 0.5) / (len(known) + 1)).requires_grad_()
        optimiser = torch.optim.LBFGS(
            [weights, bias], max_iter=40, history_size=8, line_search_fn="strong_wolfe"
        )

        def loss(seen=seen, known=known, weights=weights, bias=bias, optimiser=optimiser):
            optimiser.zero_grad()
            fit = torch.nn.functional.binary_cross_entropy_with_logits(
                seen @ weights + bias, known, reduction="sum"
            )
            (total := fit + weights.square().sum() / (2 * c)).backward()
            return total

        optimiser.step(loss)
        probabilities[folds == fold] = torch.sigmoid(x[folds == fold] @ weights + bias).detach()
    return probabilities.numpy().astype(float)


def cleanlab_doubts(vectors, tags, c):
    """Its doubt of each (image, word), and of each image's whole tag set."""
    from cleanlab.multilabel_classification.rank import (
        get_label_quality_scores,
        get_label_quality_scores_per_class,
    )

    labels, probabilities = (
        [np.flatnonzero(row).tolist() for row in tags],
        held_out_probabilities(vectors, tags, c),
    )
    by_word = 1 - get_label_quality_scores_per_class(labels, probabilities)
    return by_word, -get_label_quality_scores(labels, probabilities)


def peer_precision(planted, names, words, tags, doubts):
    by_word, by_image = doubts
    if planted.fault == "mismatch":
        # A peer gets the better of its own score and the mean doubt of the tags.
        hit, mean = [(name, "") in planted.faults for name in names], (by_word * tags).sum(1) / tags.sum(1)
        return max(average_precision_score(hit, score) for score in (by_image, mean))
    image, word = np.nonzero(tags)
    if planted.fault == "missing":
        word = np.argsort(np.where(tags > 0, np.inf, -by_word))[:, :3].ravel()
        image = np.arange(len(tags)).repeat(len(word) // len(tags))
        image, word = image[tags[image, word] == 0], word[tags[image, word] == 0]
    hit = [(names[i], words[w]) in planted.faults for i, w in zip(image, word, strict=True)]
    return (
        average_precision_score(hit, by_word[image, word]) * sum(hit) / len(planted.faults)
        if any(hit)
        else 0.0
    )


def plantings(tagged, seeds, faults=FAULTS, share=0.1):
    truth = tagged.tagging.tag_sets
    planted = (plant(truth, fault, share=share, seed=seed) for fault in faults for seed in range(seeds))
    return [each for each in planted if len(each.faults) >= 10]


def ours(checker, tagged, planted):
    return recovery(planted, checked_with(checker, tagged, planted.tag_sets))


def peers(checker, tagged, seeds):
    names, words, stored = tagged.collection.names, tagged.claims.words, tagged.collection.vectors[:]
    vectors, fits = (
        unit(stored - stored.mean(0)),
        stored[:, -tagged.collection.encoder.text_width :] @ look_vectors(words).T,
    )
    fits = (fits - fits.mean(0)) / fits.std(0)
    results, tuned = defaultdict(list), None
    for planted in plantings(tagged, seeds):
        tags = np.float32(
            [[word in own for word in words] for own in map(set, map(planted.tag_sets.get, names))]
        )
        tries = {c: cleanlab_doubts(vectors, tags, c) for c in ([tuned] if tuned else [3, 30, 300])}
        cleanlab = {c: peer_precision(planted, names, words, tags, doubts) for c, doubts in tries.items()}
        tuned = max(cleanlab, key=cleanlab.get)
        siglip = peer_precision(
            planted, names, words, tags, (np.where(tags, -fits, fits), -(fits * tags).sum(1))
        )
        results[planted.fault].append(
            (ours(checker, tagged, planted).average_precision, cleanlab[tuned], siglip)
        )
    return [(fault, *np.mean(figures, axis=0).tolist(), tuned) for fault, figures in results.items()]


def evidence(checker, tagged, seeds):
    """What is lost where one kind of evidence is held at its usual value, and the weights adapt."""
    planted, table, usual = plantings(tagged, seeds, ("wrong", "missing")), Head.table, {}

    def precision():
        return np.mean([ours(checker, tagged, each).average_precision for each in planted])

    whole, losses = precision(), []
    for parts in EVIDENCE.values():

        def without(prior, figures, parts=parts):
            held = {name: values for name, values in figures.items() if any(part in name for part in parts)}
            flat = {
                name: np.full_like(v, usual.setdefault(name, v.mean())) for name, v in held.items() if len(v)
            }
            return table(prior, figures | flat)

        with patch.object(Head, "table", without):
            losses.append(whole - precision())
    return [(whole, *(f"{loss:+.3f}" for loss in losses))]


def honesty(checker, tagged, seeds):
    rows = []
    for share in (0.05, 0.1, 0.3):
        found = [ours(checker, tagged, planted) for planted in plantings(tagged, seeds, ["wrong"], share)]
        if flagged := [
            (each.promised, each.precision, each.recall) for each in found if each.precision is not None
        ]:
            rows.append((share, *np.mean(flagged, axis=0).tolist()))
    return rows


PARTS = {
    "peers": (peers, ("fault", "bagwise", "cleanlab", "SigLIP", "cleanlab's C")),
    "evidence": (evidence, ("all", *EVIDENCE)),
    "honesty": (honesty, ("share", "promised", "precision", "recall")),
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("work")
    parser.add_argument("data", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    args = parser.parse_args()
    for measure, header in map(PARTS.get, args.only):
        checkers = (opened(data, args.work).checker for data in args.data)
        rows = (
            (checker.workspace.home.name, *row)
            for checker in checkers
            for row in measure(checker, checker.tagged(), args.seeds)
        )
        print_table(("set", *header), rows)


if __name__ == "__main__":
    main()
